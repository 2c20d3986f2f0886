"""A rate that changes in steps, and Poisson arrivals under it."""

import math
from dataclasses import dataclass

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats

MAX_CHANGES = 10_000_000


@dataclass(frozen=True)
class Profile:
    """From each step's time on, the factor is that step's. Before the first it is 1."""

    steps: tuple[tuple[float, float], ...] = ()
    period_s: float | None = None

    def until(self, end_s: float) -> tuple[Floats, Floats]:
        """The times in [0, end) at which the factor is set, and its values."""
        times, factors = np.array(sorted(({0.0: 1.0} | dict(self.steps)).items())).T
        if self.period_s:
            repeats = math.ceil(end_s / self.period_s)
            if repeats * len(times) > MAX_CHANGES:
                raise InputError(f"a profile may change its rate at most {MAX_CHANGES:,} times in a run")
            times = (times + self.period_s * np.arange(repeats)[:, None]).ravel()
            factors = np.tile(factors, repeats)
        return times[times < end_s], factors[times < end_s]

    def mean(self, end_s: float) -> float:
        times, factors = self.until(end_s)
        return float(np.diff(times, append=end_s) @ factors / end_s)


class Intensity:
    """A piecewise constant rate. Unit-rate Poisson points map through it to arrivals at that rate."""

    def __init__(self, times: Floats, rates: Floats, end_s: float) -> None:
        self.times, self.rates = times, rates
        self.expected = np.concatenate([[0.0], np.cumsum(np.diff(times, append=end_s) * rates)])

    @property
    def total(self) -> float:
        """The expected number of arrivals."""
        return float(self.expected[-1])

    def times_of(self, points: Floats) -> Floats:
        """The arrival times of those rising unit-rate points that fall before the end."""
        points = points[points < self.total]
        piece = np.searchsorted(self.expected, points, side="right") - 1
        return self.times[piece] + (points - self.expected[piece]) / self.rates[piece]
