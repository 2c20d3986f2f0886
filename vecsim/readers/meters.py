"""Meter readings as utilities export them, put on an even grid of times."""

import re
from dataclasses import dataclass

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats, Ints
from vecsim.readers.dates import DAY_S, Times
from vecsim.readers.files import Location
from vecsim.readers.numbers import read_numbers
from vecsim.readers.spelling import DateOrder, distinct, fold, kind_of
from vecsim.readers.tables import Table, read_table
from vecsim.readers.times import find_time, read_time

MAX_STEPS = 20_000_000
MAX_CELLS = 200_000_000
_USUAL_STEPS_S = np.array(
    [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 86400]
)
_JITTER = 0.1  # of a step
_NO_READING = (-999, -9999, -99999, -999.9, -9999.9)
_LOAD = re.compile(r"load|demand|consum|usage|verbrauch")
_ELECTRIC = re.compile(r"(?<![a-z])[kmg]?wh?(?![a-z])|power|energy")
_NOT_LOAD = re.compile(
    r"temp|humid|dew|pressure|rain|precip|cloud|wind ?_?speed|irradia|price|cost|tariff|holiday|week"
    r"|flag|status|quality|voltage|(?<![a-z])(?:id|no|index|year|month|day|hour|°[cf])(?![a-z])"
)


@dataclass(frozen=True)
class Meter:
    times: np.ndarray  # datetime64[s], evenly spaced; UTC if the file gives offsets, else its own clock
    step_s: float
    values: Floats  # NaN where there is no real reading
    name: str
    extras: dict[str, Floats]  # the other columns of numbers, on the same grid
    readings: int  # in the file, with the repeated and the empty ones
    repairs: list[str]


class SeveralLoadsError(InputError):
    """More than one column could be the load."""

    number: str  # of the first of them, from 1


def read_meter(
    path: Location, time: str | int | None = None, value: str | int | None = None, dates: DateOrder = "auto"
) -> Meter:
    """`time` and `value` name columns, or number them from 1. `Date+Time` joins two."""
    table = read_table(path)
    chosen = table.by_hand({"time": time} if time is not None else None, ["time"])
    clocks = [j for j, name in enumerate(table.names) if kind_of(name) == "clock"]
    by_day = len(clocks) >= 24 and value is None
    time_columns = chosen.get("time") or find_time(table)
    if not time_columns and not table.has_header and table.kinds[0] == "number":
        time_columns = [0]
    if not time_columns:
        raise table.lacks("the time", "time: NAME")
    repairs: list[str] = []
    numeric = [
        j for j, kind in enumerate(table.kinds) if kind in ("number", "missing") and j not in time_columns
    ]
    load = None if value is None else table.named(value)
    if load in time_columns:
        raise table.error("is the time, so it cannot be the load", column=load)
    table.load([*time_columns, *numeric, load])
    times = read_time(table, time_columns, dates, dated=True)
    if not times.dated or np.nanmin(times.seconds) < -3e9 or np.nanmax(times.seconds) > 1e10:
        raise table.error("has no dates; write times as 2024-01-31 13:45", column=time_columns[0])
    columns = _read_columns(table, clocks if by_day else numeric, load, repairs, strict=by_day)
    undated = np.isnan(times.seconds)
    if (lost := undated & ~np.isnan(list(columns.values())).all(axis=0)).any():
        raise table.error("the time is missing", lost.argmax(), time_columns[0])
    if by_day:
        times, values = _unfold_days(table, times, columns)
        name, series = "load", {"load": values}
    else:
        names = distinct(table.names)
        name = names[_choose_load(table, columns) if load is None else load]
        series = {names[j]: values for j, values in columns.items()}
    if times.zoned:
        repairs.append("Times with offsets were converted to UTC.")
    known = ~np.isnan(times.seconds)
    return _on_grid(table, times.seconds[known], {k: v[known] for k, v in series.items()}, name, repairs)


def _read_columns(
    table: Table, numeric: list[int], load: int | None, repairs: list[str], strict: bool
) -> dict[int, Floats]:
    columns = {}
    for j in numeric if load is None or load in numeric else [*numeric, load]:
        try:
            values = read_numbers(table, j)
        except InputError as error:
            # A fault in a column that may be the load must not hand the choice to another column.
            could_be_load = j == load or (load is None and not _NOT_LOAD.search(fold(table.names[j])))
            if strict or (could_be_load and (j == load or table.kinds[j] == "number")):
                raise
            if table.kinds[j] == "number":
                repairs.append(f"Left out a column: {error}.")
            continue
        marked = np.isin(values, _NO_READING)
        if marked.any() and not (values[~marked] < -500).any():
            repairs.append(
                f"Values of {values[marked][0]:g} in '{table.names[j]}' count as missing: {marked.sum():,}."
            )
            values[marked] = np.nan
        if j == load or strict or not np.isnan(values).all():
            columns[j] = values
    if not columns:
        raise table.error(f"has no column of numbers beside the time, among {', '.join(table.names[:30])}")
    return columns


def _unfold_days(table: Table, days: Times, columns: dict[int, Floats]) -> tuple[Times, Floats]:
    """A row for each day, with a column for each time of day. The last may be midnight, written 0:00."""
    clocks = [re.findall(r"\d+", table.names[j])[:2] for j in columns]
    within_s = np.unwrap([3600.0 * int(hour) + 60 * int(minute) for hour, minute in clocks], period=DAY_S)
    return Times(np.add.outer(days.seconds, within_s).ravel()), np.transpose(list(columns.values())).ravel()


def _choose_load(table: Table, columns: dict[int, Floats]) -> int:
    names = {j: fold(table.names[j]) for j in columns}
    informative = [j for j, values in columns.items() if _ELECTRIC.search(names[j]) or not _is_label(values)]
    candidates = [j for j in informative if not _NOT_LOAD.search(names[j])] or informative or list(columns)
    loads = [j for j in candidates if _LOAD.search(names[j])]
    if len(loads) == 1 and not any(_ELECTRIC.search(names[j]) for j in candidates if j not in loads):
        return loads[0]
    if len(candidates) == 1:
        return candidates[0]
    listed = [table.names[j] for j in candidates]
    example = table.names[[*loads, *candidates][0]]
    error = SeveralLoadsError(
        f'{table.path}: several columns could be the load; name one, as in value: "{example}". '
        f"They are: {', '.join(listed[:30])}"
    )
    error.number = str(candidates[0] + 1)
    raise error


def _is_label(values: Floats) -> bool:
    """Whether a column only numbers the rows or names the meter."""
    steps = np.diff(values)
    return bool((steps == 0).all() or (steps == 1).all())


def _step_s(table: Table, seconds: Ints) -> int:
    gaps_s = np.diff(np.sort(seconds))
    gaps_s = gaps_s[gaps_s > 0]
    if not len(gaps_s):
        raise table.error("has readings at only one time, and a series needs more")
    lengths_s, counts = np.unique(gaps_s, return_counts=True)
    step_s = lengths_s[counts.argmax()]
    if 28 * DAY_S <= step_s <= 31 * DAY_S:
        raise table.error("has monthly readings, which are not evenly spaced; or are day and month swapped?")
    usual_s = _USUAL_STEPS_S[np.abs(np.log(_USUAL_STEPS_S / step_s)).argmin()]
    jittery = counts.max() < 0.9 * len(gaps_s) and abs(usual_s - step_s) <= _JITTER * usual_s
    return int(usual_s if jittery else step_s)


def _on_grid(table: Table, time_s: Floats, series: dict[str, Floats], name: str, repairs: list[str]) -> Meter:
    seconds, load = time_s.round().astype(np.int64), series[name]
    if np.isnan(load).all():
        raise table.error(f"'{name}' has no readings")
    # Times that come again, as when clocks go back, are no disorder.
    if (np.diff(np.unique(seconds, return_index=True)[1]) < 0).any():
        repairs.append("The rows were put in order of time.")
    step_s = _step_s(table, seconds)
    phases_s, counts = np.unique(seconds % step_s, return_counts=True)
    phase_s = phases_s[counts.argmax()]
    if counts.max() < len(seconds) / 2 and min(phase_s, step_s - phase_s) <= _JITTER * step_s:
        phase_s = 0
    slots = np.round((seconds - phase_s) / step_s).astype(np.int64)
    off_s = np.abs(seconds - phase_s - slots * step_s)
    between = off_s > _JITTER * step_s
    if between.mean() > 0.05:
        raise table.error(
            f"the readings are not evenly spaced: most are {step_s:,} s apart, but {between.sum():,} "
            f"fall between, first at {_written(seconds[between].min())}; resample them to one step"
        )
    _note(repairs, seconds[between], "Readings between the regular steps were left out")
    _note(repairs, seconds[(off_s > 0) & ~between], "Times were rounded to the nearest step")
    rows = _one_row_each(table, seconds, slots, step_s, np.flatnonzero(~between), load, repairs)
    first, length = slots[rows[0]], slots[rows[-1]] - slots[rows[0]] + 1
    if length > min(MAX_STEPS, MAX_CELLS // len(series), 1000 + 50 * len(rows)):
        raise table.error(
            f"{len(rows):,} readings from {_written(seconds.min())} to {_written(seconds.max())} make "
            f"{length:,} steps of {step_s:,} s, which is too many; is a date mistyped?"
        )
    grid_s = (first + np.arange(length)) * step_s + phase_s
    gridded = {column: np.full(length, np.nan) for column in series}
    for column, values in series.items():
        gridded[column][slots[rows] - first] = values[rows]
    _note(repairs, np.delete(grid_s, slots[rows] - first), "Times that have no row are left empty")
    _note(repairs, seconds[rows][np.isnan(load[rows])], "Rows that have no value are left empty")
    return Meter(
        grid_s.astype("datetime64[s]"), float(step_s), gridded.pop(name), name, gridded, len(load), repairs
    )


def _one_row_each(
    table: Table, seconds: Ints, slots: Ints, step_s: int, rows: Ints, load: Floats, repairs: list[str]
) -> Ints:
    """The first row that has a value for each step, in order of time. A mean would be no real reading."""
    rows = rows[np.lexsort((np.isnan(load[rows]), slots[rows]))]
    repeated = np.append(False, np.diff(slots[rows]) == 0)
    clashing = repeated & np.append(False, np.abs(np.diff(load[rows])) > 0)
    if clashing.sum() > max(3600 / step_s, len(rows) / 20):
        raise table.error(
            f"{clashing.sum():,} readings differ from another at the same time, first at "
            f"{_written(seconds[rows[clashing]][0])}; does the file hold several meters, or is the "
            "time of day in a column of its own (time: Date+Time)?"
        )
    _note(
        repairs,
        seconds[rows[repeated]],
        "Where a time repeats, as when clocks go back, the first reading is kept",
    )
    return rows[~repeated]


def _note(repairs: list[str], seconds: Ints, what: str) -> None:
    if len(seconds):
        repairs.append(f"{what}: {len(seconds):,}, first at {_written(seconds.min())}.")


def _written(seconds: int) -> str:
    return str(np.datetime64(int(seconds), "s")).replace("T", " ")
