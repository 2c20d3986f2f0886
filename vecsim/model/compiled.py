"""How formulas are compiled."""

from typing import Any

from numba.extending import register_jitable

# Nothing on a task's path allocates, so it does without reference counts, which would double its cost.
# It meets no NaN either, and saying so makes `max` one instruction without changing any result.
OPTIONS: dict[str, Any] = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"nnan", "nsz"},
    "no_cfunc_wrapper": True,
}

formula = register_jitable(**OPTIONS, no_cpython_wrapper=True)
"""A plain Python function that compiled code can call too."""
