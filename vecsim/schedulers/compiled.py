"""How the search is compiled, and its random numbers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from vecsim.model.compiled import OPTIONS, cached

kernel = cached(**OPTIONS)
"""For a function that Python calls."""
_INNER: dict[str, Any] = OPTIONS | {"no_cpython_wrapper": True, "forceinline": True}
inner: Callable[..., Callable[..., Any]] = njit(**_INNER)
"""For a function that only compiled code calls."""

Dice = NDArray[np.uint64]


def new_dice(rng: np.random.Generator) -> Dice:
    """The state of a generator that is cheap to hand to compiled code."""
    return rng.integers(2**63, size=1, dtype=np.uint64)


@inner
def uniform(dice: Dice) -> float:
    """A number in [0, 1): the top bits of Knuth's 64-bit congruential generator."""
    dice[0] = dice[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return np.int64(dice[0] >> np.uint64(11)) * 2.0**-53


@inner
def below(dice: Dice, count: int) -> int:
    return int(uniform(dice) * count)
