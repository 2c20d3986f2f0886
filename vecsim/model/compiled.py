"""How formulas are compiled."""

from numba.extending import register_jitable

# Nothing on a task's path allocates, so it does without reference counts, which would double its cost.
formula = register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True)
"""A plain Python function that compiled code can call too."""
