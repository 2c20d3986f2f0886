"""A series on a regular grid of times, with the other columns that may help to forecast it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints

DAY_S = 86_400
FAR_RANGES = 10


@dataclass(frozen=True)
class Series:
    """Values are NaN where there is no real reading. `notes` say what the user should know of it."""

    name: str
    start: np.datetime64
    step_s: float
    values: Floats
    extras: dict[str, Floats] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @property
    def last(self) -> int:
        """The index of the last real reading."""
        return int(np.flatnonzero(np.isfinite(self.values))[-1])

    def time(self, index: Ints | int) -> NDArray[np.datetime64]:
        """The times of grid points, which may lie past the last reading."""
        return self.start + np.round(np.asarray(index) * self.step_s * 1e3).astype("timedelta64[ms]")

    def stamp(self, index: int) -> str:
        """A time for a message."""
        return str(self.time(index).astype("datetime64[s]")).replace("T", " ").removesuffix(":00")

    def seconds_of_day(self, index: Ints) -> Floats:
        times = self.time(index)
        return (times - times.astype("datetime64[D]")) / np.timedelta64(1, "s")

    def hours(self, index: Ints) -> Ints:
        return (self.seconds_of_day(index) // 3600).astype(np.int64)

    def origins(self, first: int, end: int, lead: int) -> Ints:
        """The real readings from `first` on that have another one `lead` steps later, before `end`."""
        origins = np.arange(max(first, 0), end - lead)
        return origins[np.isfinite(self.values[origins] + self.values[origins + lead])]


def far_out(values: Floats) -> NDArray[np.bool_]:
    """Which readings lie so many usual ranges outside that range that they may be faults of the meter."""
    real = values[np.isfinite(values)]
    low, high = np.quantile(real, (0.01, 0.99), method="nearest") if len(real) else (0, 0)
    return (np.abs(values - values.clip(low, high)) > FAR_RANGES * (high - low)) & (high > low)


def duration(seconds: float) -> str:
    """A time as a scenario would write it."""
    unit, size = next(
        (unit, size)
        for unit, size in (("d", DAY_S), ("h", 3600), ("min", 60), ("s", 1))
        if seconds % size == 0 or size == 1
    )
    return f"{seconds / size:.10g} {unit}"
