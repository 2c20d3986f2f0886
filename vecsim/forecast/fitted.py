"""What a forecaster is: a function that fits plain arrays, and one that makes a predictor of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.forecast.series import Series
from vecsim.model.arrays import Floats, Ints, Table

Predictor = Callable[[Series, Ints, int], Floats]
"""The forecasts made at some origins, which are real readings, for the reading `lead` steps after each."""
Progress = Callable[[float], None]
UNSAVED = Path("a model in memory")
SHOWN_SAMPLES = 1000


@dataclass(frozen=True)
class Fitted:
    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    choices: dict[str, float | str] = field(default_factory=dict)  # what validation decided
    look_back: int = 0  # steps before an origin that a forecast reads
    extras: tuple[str, ...] = ()  # other columns that it reads
    facts: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)  # for figures; not saved
    warnings: tuple[str, ...] = ()


def sample_table(real: Sequence[NDArray[Any]], generated: Sequence[NDArray[Any]]) -> Table:
    """Some samples of each pool, given as the last change of each and the change that follows it."""
    rng = np.random.default_rng(0)  # a fixed stride could meet the same few hours of every day
    pools = [rng.permutation(np.array(pool), axis=1)[:, :SHOWN_SAMPLES] for pool in (real, generated)]
    last, following = np.concatenate(pools, axis=1)
    source = np.repeat(["real", "generated"], [pool.shape[1] for pool in pools])
    return {"source": source, "last_change": last, "next_change": following}
