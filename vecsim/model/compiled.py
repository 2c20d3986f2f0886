"""How formulas are compiled."""

import hashlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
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


def cached(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """Numba's `njit`, with a cache on disk that no edit or update leaves stale.

    Numba watches only a function's own file, but names its entries after the function. So the name is given
    a digest of all that the function may call: its own package, and this one.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        function.__qualname__ = f"{function.__name__}_{_digest(Path(inspect.getfile(function)).parent)}"
        return njit(function, cache=True, **options)

    return decorate


@cache
def _digest(package: Path) -> str:
    files = sorted({*package.glob("*.py"), *Path(__file__).parent.glob("*.py")})
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:16]
