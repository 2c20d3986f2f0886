"""The state: what is known at an origin about the reading some steps later.

Every reading is fetched through `_History`, which hides whatever comes after the origin.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vecsim.forecast.series import DAY_S, Series
from vecsim.model.arrays import Floats, Ints

RECENT = 24
LAG_DAYS = (1, 2, 7, 14)
PROFILE_DAYS = 28
LAST_CHANGE = 0  # its column in a state


def _mean(rows: Floats) -> Floats:
    """The mean over the first axis of what is known; NaN where nothing is."""
    count = np.isfinite(rows).sum(axis=0)
    return np.nansum(rows, axis=0) / np.where(count, count, np.nan)


def _by_day(rows: Floats) -> list[Floats]:
    """From a row for each earlier day: their mean, single days, the last week, and the same weekday."""
    usual = _mean(rows)
    groups = [rows[days - 1 : days] for days in LAG_DAYS] + [rows[:7], rows[6::7]]
    means = (_mean(group) for group in groups if len(group))
    return [usual, *(np.where(np.isnan(mean), usual, mean) for mean in means)]


class _History:
    def __init__(self, values: Floats, origins: Ints) -> None:
        self.values, self.origins = values, origins

    def at(self, index: Ints) -> Floats:
        known = (index >= 0) & (index <= self.origins)
        return np.where(known, self.values[np.where(known, index, 0)], np.nan)

    def change(self, start: Ints, end: Ints) -> Floats:
        return self.at(end) - self.at(start)

    def extremes(self, steps: int) -> tuple[Floats, Floats]:
        """The lowest and the highest reading from so many steps before each origin up to it."""
        first = max(self.origins.min() - steps, 0)
        window = pd.Series(self.values[first : self.origins.max() + 1]).rolling(steps + 1, min_periods=1)
        return window.min().to_numpy()[self.origins - first], window.max().to_numpy()[self.origins - first]


@dataclass(frozen=True)
class Layout:
    """Which features there are. A lag or a calendar cycle is used only if training sees enough of it."""

    recent: int
    day: int  # in steps; 0 if the step does not divide a day
    days: int  # whole days of training
    extras: tuple[str, ...]

    @classmethod
    def of(cls, series: Series, training: int) -> Self:
        """The layout for a series whose first `training` points are learned from."""
        day = DAY_S / series.step_s
        extras = [name for name, extra in series.extras.items() if np.isfinite(extra[:training]).any()]
        return cls(
            recent=min(RECENT, max(2, training // 25)),
            day=int(day) if day.is_integer() else 0,
            days=int(training / day),
            extras=tuple(extras),
        )

    @property
    def look_back(self) -> int:
        """How many steps before an origin the features reach."""
        return max(self.recent, 4, self.day * self._profile_days + 1)

    @property
    def _profile_days(self) -> int:
        return min(PROFILE_DAYS, self.days // 2) if self.day else 0

    def states(self, series: Series, origins: Ints, leads: Ints) -> tuple[Floats, Floats]:
        """Two tables with a row for each origin and lead: changes and the calendar, then levels.

        They are in the series' units, and NaN stands for unknown.
        """
        history, targets = _History(series.values, origins), origins + leads
        readings = history.at(origins - np.arange(self.recent + 1)[:, None])
        changes = readings[:-1] - readings[1:]
        moves = [*changes, np.log(leads), *self._calendar(series, targets)]
        moves += [readings[0] - _mean(readings[: span + 1]) for span in (2, 4, 8)]
        moves += [_mean(np.abs(changes[:span])) for span in (4, RECENT)]
        # The reading itself is no feature: measured from its recent range, it survives a change of level.
        lowest, highest = history.extremes(max(self.recent, self.day * min(self._profile_days, 7)))
        levels = [readings[0] - each for each in (lowest, highest, _mean(readings))]

        if self._profile_days:
            back = self.day * np.arange(1, self._profile_days + 1)[:, None]
            then = history.at(origins - back)
            # On each earlier day: what followed this time, what came next, and how today differs from it.
            moves += _by_day(history.at(targets - back) - then)
            moves += _by_day(history.change(targets - back, targets - back + 1))
            moves += _by_day(changes[0] - history.change(origins - back - 1, origins - back))
            levels += _by_day(readings[0] - then)

        for name in self.extras:
            extra = _History(series.extras[name], origins)
            levels.append(extra.at(origins))
            moves += [extra.change(origins - steps, origins) for steps in (1, 4)]
            if self._profile_days:
                levels.append(extra.change(origins - self.day, origins))
                moves.append(extra.change(origins - self.day, targets - self.day))
        return np.array(moves, dtype=float).T, np.array(levels).T

    def _calendar(self, series: Series, targets: Ints) -> Iterator[NDArray[Any]]:
        days = (series.time(targets) - np.datetime64(0, "s")) / np.timedelta64(1, "D")
        seconds = series.seconds_of_day(targets)
        cycles: list[float] = []
        if series.step_s < 3600 and 3600 % series.step_s == 0:
            yield from (seconds % 3600 // 900 == quarter for quarter in range(4))
        if series.step_s < DAY_S and self.days >= 2:
            yield seconds
            cycles += [1, 1 / 2, 1 / 3]
            if self.days >= 14:
                yield from (seconds // 3600 == hour for hour in range(24))
        if series.step_s <= DAY_S and self.days >= 7:
            weekday = (days // 1 + 3) % 7  # 1970 began on a Thursday
            yield weekday >= 5
            yield from (weekday == day for day in range(7))
        if self.days >= 365:
            cycles += [365.2425, 365.2425 / 2]
        for period in cycles:
            yield np.sin(2 * np.pi * days / period)
            yield np.cos(2 * np.pi * days / period)
