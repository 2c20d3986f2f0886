"""How many replications a point needs: a fixed number, or enough for a stated precision."""

import math
from collections.abc import Sequence

import numpy as np

from vecsim.experiment.statistics import half_width
from vecsim.scenario.settings import Precision, Settings

PILOT = 5
"""With fewer, the spread is too often small by chance, and the experiment would stop on that luck."""


def first_round(settings: Settings) -> int:
    if settings.precision is None:
        return settings.replications
    return max(settings.replications, min(PILOT, settings.precision.max_replications))


def next_round(precision: Precision, count: int, samples: Sequence[Sequence[float]]) -> int:
    """The replications to have after `count`, given each method's first `count` values.

    It depends on those alone, so the number of workers and a resume do not change where a point stops.
    """
    excess = max((_excess(values, precision.within) for values in samples), default=0.0)
    if excess <= 1:
        return count
    wanted = math.ceil(min(max(excess**2, 1.2), 2) * count)
    return max(count, min(wanted, precision.max_replications))


def _excess(values: Sequence[float], within: float) -> float:
    """The half-width over the one that is asked for."""
    known = np.array([value for value in values if math.isfinite(value)])
    if len(known) < 2:
        return math.inf if len(known) else 0.0
    half, allowed = float(half_width(known.std(ddof=1), len(known))), within * abs(known.mean())
    return 0.0 if half <= allowed else min(half / allowed, 10) if allowed else 10
