"""Formulas of radio, energy and utility, and the decision problem. No SimPy, no I/O."""
