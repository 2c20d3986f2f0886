"""Finding the time of a table's rows, which may be spread over several columns, and reading it."""

import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.errors import InputError, suggest
from vecsim.model.arrays import Floats
from vecsim.readers.dates import DAY_S, Times, from_timestamps, parse_stamps
from vecsim.readers.delimited import usual_kind
from vecsim.readers.numbers import read_numbers, read_quantities
from vecsim.readers.scales import seconds_in
from vecsim.readers.spelling import DateOrder, key, kind_of
from vecsim.readers.tables import Table

TIME_NAMES = (
    "timesteptime timestamp datetime time ts gpstime fixtime recordedat recordedattime unixtime epoch utc "
    "simtime timestep arrivaltime arrival createdat created releasetime release submittime starttime start "
    "zeitstempel zeit seconds date datum"
)
_PERIOD_NAMES = "hour hr he hourending hourofday stunde period settlementperiod interval time"
_ELAPSED_NAMES = "elapsed elapsedtime timeelapsed simulationtime relativetime"
_HHMMSS = re.compile(r"[0-2]\d[0-5]\d[0-5]\d(\.\d+)?")
_SERIAL_1970 = 25569  # in the days that spreadsheets count


def find_time(table: Table) -> list[int]:
    """The columns that make up the time, or none."""
    kinds = table.kinds
    named = table.find(TIME_NAMES, lambda unit: seconds_in(unit) or key(unit) in ("utc", "local", "gmt"))
    stamp, date, clock = (
        named if named is not None and kinds[named] == kind else kinds.index(kind) if kind in kinds else None
        for kind in ("datetime", "date", "clock")
    )
    if date is None:
        date = table.find("date datum")
    if named is not None and named != date and kinds[named] in ("number", "quantity"):
        if date is not None and _are_date_and_digits(table, date, named):
            return [date, named]
        small = all(len(cell) <= 2 for cell in table.sample[named])
        if date is None or not small:
            return [named]
    if stamp is not None:
        midnights = all(cell.endswith((" 00:00:00", " 00:00", " 0:00")) for cell in table.sample[stamp])
        return [stamp, clock] if midnights and clock is not None else [stamp]
    if date is not None:
        within = clock if clock is not None else table.find(_PERIOD_NAMES)
        return [date] if within is None or within == date else [date, within]
    parts = [table.find(name) for name in ("year", "month", "day", "hour hr", "minute min", "second sec")]
    if None not in parts[:3]:
        return [part for part in parts[: [*parts, None].index(None)] if part is not None]
    # A plain T comes last, because it is as often a temperature.
    for column in (clock, named, table.find("t", seconds_in)):
        if column is not None:
            return [column]
    counted = [j for j, cells in enumerate(table.sample) if kinds[j] == "number" and _are_instants(cells)]
    if len(counted) == 1:
        return counted
    elapsed = table.find(_ELAPSED_NAMES, seconds_in)
    return [] if elapsed is None else [elapsed]


def _are_date_and_digits(table: Table, date: int, time: int) -> bool:
    """As in 20240131 and 134500."""
    dated = table.kinds[date] == "date" or all(len(cell) == 8 for cell in table.sample[date])
    return dated and all(map(_HHMMSS.fullmatch, table.sample[time]))


def _are_instants(cells: list[str]) -> bool:
    """Whether numbers look like seconds (or ms, us, ns) since 1970, or like a spreadsheet's days."""
    wholes = [re.split("[.,]", cell)[0] for cell in cells if cell]
    counts = all(len(whole) in (10, 13, 14, 16, 19) and whole[0] in "12" for whole in wholes)
    days = all(re.fullmatch(r"3[6-9]\d{3}|4\d{4}", whole) for whole in wholes)
    fine = any(re.search(r"[.,]\d{5}", cell) for cell in cells)
    return (counts or (days and fine)) and len(set(cells)) > min(len(cells) - 1, 1)


def read_time(table: Table, columns: list[int], order: DateOrder, *, dated: bool = False) -> Times:
    """The time of each row. With `dated`, bare numbers can only be dates."""
    if order not in get_args(DateOrder):
        raise InputError(f"dates: unknown order '{order}'; {suggest(order, get_args(DateOrder))}")
    table.load(columns)
    if len(columns) > 2:
        return _from_parts(table, columns, order)
    times = _read_column(table, columns[0], order, dated or len(columns) == 2)
    if len(columns) == 2:
        if table.kinds[columns[1]] == "number":
            return replace(times, seconds=times.seconds + _from_periods(table, columns[1]))
        clock = _read_column(table, columns[1], order, False)
        if clock.dated or not times.dated:
            raise table.error("expected a date and then a time of day in the two columns of the time")
        return Times(times.seconds + clock.seconds, zoned=clock.zoned)
    if table.kinds[columns[0]] == "clock":
        return replace(times, seconds=_across_midnight(times.seconds))
    return times


def _read_column(table: Table, column: int, order: DateOrder, dated: bool) -> Times:
    cells = table.take(column)
    if cells.null_count == len(cells):
        raise table.error("has no times", column=column)
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return from_timestamps(cells)
    if pa.types.is_duration(cells.type):
        return Times(cells.cast(pa.duration("ns")).cast(pa.int64()).to_numpy() / 1e9, dated=False)
    if pa.types.is_time(cells.type):
        cells = cells.cast(pa.string())
    if cells.type == pa.string():
        kind = usual_kind(map(kind_of, cells.drop_null().slice(0, 100).to_pylist()))
        if kind == "quantity":
            return Times(read_quantities(table, column, seconds_in, None, cells), dated=False)
        if kind != "number":
            return parse_stamps(cells, order, lambda problem, row: table.error(problem, row, column))
    values = read_numbers(table, column, cells)
    if np.isnan(values).all():
        raise table.error("has no times", column=column)
    return _from_numbers(table, column, values, dated)


def _from_numbers(table: Table, column: int, values: Floats, dated: bool) -> Times:
    low, high = np.nanmin(values), np.nanmax(values)
    if low < 1e6 and np.nanmedian(values) > 1e9:
        raise table.error(f"{low:g} is decades before the other times", np.nanargmin(values), column)
    if (scale := seconds_in(table.unit(column, f"{TIME_NAMES} t"))) and high * scale < 1e11:
        return Times(values * scale, dated=bool(low * scale > 1e8))
    for digits in (8, 10, 12, 14):  # 20240131, up to 20240131134500
        if 1970 <= low / 10 ** (digits - 4) <= high / 10 ** (digits - 4) < 2100 and (dated or digits > 8):
            whole = pa.chunked_array([pa.array(np.round(values * 10 ** (14 - digits)), from_pandas=True)])
            text = whole.cast(pa.int64(), safe=False).cast(pa.string())
            return parse_stamps(text, "auto", lambda problem, row: table.error(problem, row, column))
    if high > 3e8:  # since 1970, in the unit that puts it within living memory
        return Times(values / 1e3 ** np.floor(np.log10(np.nanmedian(values).clip(3e8) / 3e7) / 3))
    if low > _SERIAL_1970 and high < 3 * _SERIAL_1970:
        seconds = (values - _SERIAL_1970) * DAY_S
        on_seconds = np.nanmax(np.abs(seconds - seconds.round())) < 0.05
        finer_than_ms = np.nanmax(np.abs(values - values.round(3))) > 1e-7
        if dated or (finer_than_ms and (on_seconds or high - low < 2)):
            return Times(seconds.round(0 if dated or on_seconds else 3))
    if high >= 1e4 and (clock := _from_digits(values)) is not None:
        # Plain seconds would not all skip 60 to 99, unless they were few, or round, or within a minute.
        whole = np.unique(np.floor(values[~np.isnan(values)]))
        if len(whole) >= 20 and len(np.unique(whole % 100)) > 2 and high - low > 60:
            return Times(_across_midnight(clock), dated=False)
    return Times(values, dated=False)


def _from_digits(values: Floats) -> Floats | None:
    """Seconds into the day, if every value can be a time of day without its colons, such as 134500."""
    if np.nanmin(values) < 0 or np.nanmax(values) > 240000 or (values % 100 >= 60).any():
        return None
    minute = values // 100 % 100
    return None if (minute >= 60).any() else values // 1e4 * 3600 + minute * 60 + values % 100


def _from_periods(table: Table, column: int) -> Floats:
    """Seconds into the day, from its hours, its numbered half or quarter hours, or digits such as 134500."""
    number = read_numbers(table, column)
    if all(map(_HHMMSS.fullmatch, table.sample[column])) and (clock := _from_digits(number)) is not None:
        return clock
    last = np.nanmax(number, initial=0)
    if last <= 25 and not any(word in key(table.names[column]) for word in ("period", "interval")):
        return number * 3600
    for count in (24, 48, 96, 288):
        if abs(last - count) <= count / 24:  # a day with a clock change has an hour more or less
            return (number - np.nanmin(number).clip(0, 1)) * DAY_S / count
    raise table.error("cannot be read as the time of day; write it as 13:45", column=column)


def _from_parts(table: Table, columns: list[int], order: DateOrder) -> Times:
    """Year, month, day and perhaps hour, minute and second, each in a column."""
    date = pc.binary_join_element_wise(*(table.take(column).cast(pa.string()) for column in columns[:3]), "-")
    seconds = parse_stamps(date, order, lambda problem, row: table.error(problem, row)).seconds
    for column, scale in zip(columns[3:], (3600, 60, 1), strict=False):
        seconds = seconds + scale * read_numbers(table, column)
    return Times(seconds)


def _across_midnight(seconds: Floats) -> Floats:
    """Times of day that step back, and leave more than half of the day empty between them, are one night."""
    ordered = np.sort(seconds[~np.isnan(seconds)])
    holes = np.flatnonzero(np.diff(ordered) > DAY_S / 2)
    if len(holes) and ordered[-1] <= DAY_S and (np.diff(seconds) < -DAY_S / 2).any():
        return seconds + DAY_S * (seconds <= ordered[holes[0]])
    return seconds
