"""From a scenario's `series` to a Series: a meter file or a simulated site, and the files beside it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from vecsim.errors import SettingError, suggest
from vecsim.forecast.series import Series, far_out
from vecsim.model.arrays import Floats
from vecsim.readers.meters import read_meter
from vecsim.readers.simulated import read_site_load
from vecsim.scenario.forecast import MeterFile, Source

SIMULATED_START = np.datetime64("2024-01-01", "ms")  # a Monday
HELD_STEPS = 24  # for which an extra column's reading stands in for missing ones


def read_series(source: Source) -> Series:
    if source.results:
        site = read_site_load(source.results, source.quantity, source.rsu, source.scheduler, source.point)
        start = SIMULATED_START + np.timedelta64(round(site.start_s * 1e3), "ms")
        series = Series(site.name, start, site.step_s, site.values)
    else:
        series = _read_file(source)
    notes = [*series.notes, *_far_readings(series)]
    if source.results or source.simulated:
        notes.append("The series is simulated, not measured.")

    extras = {}
    for name in series.extras if source.columns is None else map(str.casefold, source.columns):
        if name not in series.extras:
            raise SettingError(
                ("series", "columns"), f"no other column '{name}'; {suggest(name, series.extras)}"
            )
        extras[name] = _known_at(series, replace(series, values=series.extras[name]))
    for index, file in enumerate(source.extras):
        other = _read_file(file)
        known = extras[extra_file(index)] = _known_at(series, other)
        if np.isnan(known).all():
            spans = (f"{each.stamp(0)} to {each.stamp(len(each) - 1)}" for each in (other, series))
            problem = "{} runs from {}, and the series from {}".format(file.file.name, *spans)
            raise SettingError(("series", "extras", index), problem)
        notes += other.notes
    return _trimmed(replace(series, extras=extras, notes=tuple(notes)))


def _far_readings(series: Series) -> Iterator[str]:
    far = np.flatnonzero(far_out(series.values))
    if far.size:
        yield (
            f"Readings far outside the usual range: {far.size:,}, first {series.values[far[0]]:g} at "
            f"{series.stamp(far[0])}. Nothing is learned from them, but those in the test part are scored."
        )


def _trimmed(series: Series) -> Series:
    """An export of a whole year has empty rows for the months to come, which must not count in the split."""
    first, last, notes = int(np.isfinite(series.values).argmax()), series.last, series.notes
    if last < len(series) - 1:
        notes += (f"There is no reading after {series.stamp(last)}, so the series ends there.",)
    kept = slice(first, last + 1)
    extras = {name: extra[kept] for name, extra in series.extras.items()}
    start = series.time(np.array([first]))[0]
    return replace(series, start=start, values=series.values[kept], extras=extras, notes=notes)


def extra_file(index: int) -> str:
    """The feature made of a further file. It goes by position, since next week's file has another name."""
    return f"extra file {index + 1}"


def _read_file(source: Source | MeterFile) -> Series:
    assert source.file is not None
    time, value = (None if column is None else str(column) for column in (source.time, source.value))
    meter = read_meter(source.file, time, value, source.dates)
    notes = tuple(f"{source.file.name}: {repair}" for repair in meter.repairs)
    # A model finds its columns by name, and the next export may write them in another case.
    extras = {name.casefold(): column for name, column in meter.extras.items()}
    return Series(meter.name, meter.times[0], meter.step_s, meter.values, extras, notes)


def _known_at(series: Series, other: Series) -> Floats:
    """At each time of the series, the other's latest reading, unless it is stale. Never a later one."""
    real = np.flatnonzero(np.isfinite(other.values))
    if not real.size:
        return np.full(len(series), np.nan)
    times, now = other.time(real), series.time(np.arange(len(series)))
    latest = np.searchsorted(times, now, side="right") - 1
    age_s = (now - times[latest]) / np.timedelta64(1, "s")
    fresh = (latest >= 0) & (age_s <= max(HELD_STEPS * series.step_s, 2 * other.step_s))
    return np.where(fresh, other.values[real[latest]], np.nan)
