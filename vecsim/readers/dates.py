"""Dates and times of day in their common spellings, as seconds since 1970."""

import datetime
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.errors import InputError
from vecsim.model.arrays import Floats
from vecsim.readers.numbers import first_row
from vecsim.readers.spelling import MONTHS, DateOrder

Fail = Callable[[str, int], InputError]
"""Makes the error for a problem in a row."""

DAY_S = 86400.0
# Abbreviations that name one offset only. CST, BST and IST each name several.
_ZONE_HOURS = {
    "z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2,
    "eest": 3, "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9, "aest": 10,
    "aedt": 11,
}  # fmt: skip
_STAMP = (
    r"^(?P<date>.*?)(?:(?:^|[ t,_]+)(?P<hour>\d{1,3}):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r" ?(?P<half>[ap]\.?m\.?)? ?\(?(?P<zone>[a-z]*(?:[-+]\d\d?(?::?\d\d)?)?)\)?(?: [a-z]{3,4})?"
    "(?: (?:-|to|\N{EN DASH}) .*)?)?$"  # of an interval, the start counts
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_EPOCH = datetime.date(1970, 1, 1)


@dataclass(frozen=True)
class Times:
    seconds: Floats  # NaN where the cell is empty
    dated: bool = True  # whether 0 is the start of 1970, not of a day or a run
    zoned: bool = False  # whether the file gave offsets, so that this is UTC


def from_timestamps(cells: pa.ChunkedArray) -> Times:
    zone = getattr(cells.type, "tz", None)
    micros = cells.cast(pa.timestamp("us", zone), safe=False).cast(pa.int64())
    return Times(micros.cast(pa.float64(), safe=False).to_numpy() / 1e6, zoned=zone is not None)


def parse_stamps(cells: pa.ChunkedArray, order: DateOrder, fail: Fail) -> Times:
    """Cells that hold a date, a time of day, or both."""
    for zone in (None, "UTC"):
        try:
            cells.slice(0, 100).cast(pa.timestamp("us", zone))  # fails early on other spellings
            return from_timestamps(cells.cast(pa.timestamp("us", zone)))
        except pa.ArrowInvalid:
            continue
    encoded = cells.dictionary_encode().combine_chunks()
    rows = encoded.indices.fill_null(len(encoded.dictionary)).to_numpy()

    def fail_at(problem: str, index: int) -> InputError:
        return fail(f"'{encoded.dictionary[index].as_py()[:60]}' {problem}", int(np.argmax(rows == index)))

    times = _parse_distinct(pc.utf8_lower(encoded.dictionary), order, fail_at)
    return Times(np.append(times.seconds, np.nan)[rows], times.dated, times.zoned)


def _parse_distinct(text: pa.Array, order: DateOrder, fail: Fail) -> Times:
    text = pc.replace_substring_regex(text, r"^(\d{8})t?(\d\d)(\d\d)(\d\d)", r"\1 \2:\3:\4")
    text = pc.replace_substring_regex(text, r"([a-z]/?\d{4}):", r"\1 ")  # as SAS and web servers write
    text = pc.replace_substring_regex(text, r"( \d\d?:\d\d:\d\d(?: \S+)?)( \d{4})$", r"\2\1")  # as C writes
    text = pc.replace_substring_regex(text, r" (\d\d?) ?([ap]m)$", r" \1:00 \2")
    text = pc.replace_substring_regex(text, r"^(\d\d?:\d\d)-\d\d?:\d\d$", r"\1")
    parts = pc.extract_regex(text, "(?s)" + _STAMP)
    hour, minute, second = (
        pc.utf8_lpad(pc.replace_substring(parts.field(name), ",", "."), 1, "0").cast(pa.float64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    am, pm = (pc.starts_with(parts.field("half"), half).to_numpy(zero_copy_only=False) for half in "ap")
    dated, zoned = (_all_or_none(parts.field(name), name, fail) for name in ("date", "zone"))
    impossible = ((am | pm) & (hour > 12)) | (dated & (hour > 24)) | (second >= 61)
    if impossible.any():
        raise fail("is not a time of day", int(impossible.argmax()))
    seconds = 3600 * np.where(am | pm, hour % 12 + 12 * pm, hour) + 60 * minute + second
    if dated:
        seconds += (
            _each_distinct(parts.field("date"), lambda dates, at: _days(dates, order, at), fail) * DAY_S
        )
    if zoned:
        seconds -= _each_distinct(parts.field("zone"), _offsets_s, fail)
    return Times(seconds, dated, zoned)


def _all_or_none(parts: pa.Array, what: str, fail: Fail) -> bool:
    absent = pc.equal(parts, "")
    count = pc.sum(absent).as_py()
    if 0 < count < len(parts):
        if 2 * count > len(parts):
            raise fail("is not a time like the others", first_row(pc.invert(absent)))
        raise fail(f"has no {what}, unlike the other times", first_row(absent))
    return count == 0


def _each_distinct(parts: pa.Array, read: Callable[[list[str], Fail], list[int]], fail: Fail) -> Floats:
    encoded = parts.dictionary_encode()
    indices = encoded.indices.to_numpy()
    values = read(
        encoded.dictionary.to_pylist(), lambda problem, k: fail(problem, int(np.argmax(indices == k)))
    )
    return np.array(values, float)[indices]


def _offsets_s(zones: list[str], fail: Fail) -> list[int]:
    offsets = []
    for k, zone in enumerate(zones):
        if written := re.fullmatch(r"(?:utc|gmt)?([-+])(\d\d?):?(\d\d)?", zone):
            offsets.append(int(written[1] + "1") * (3600 * int(written[2]) + 60 * int(written[3] or 0)))
        elif zone in _ZONE_HOURS:
            offsets.append(3600 * _ZONE_HOURS[zone])
        else:
            raise fail("has an unknown or ambiguous time zone; write an offset such as +01:00", k)
    return offsets


def _days(dates: list[str], order: DateOrder, fail: Fail) -> list[int]:
    fields: list[tuple[int, int, int]] = []
    undecided: dict[int, tuple[int, int, int]] = {}  # where day and month are both numbers before the year
    for k, date in enumerate(dates):
        date = _WEEKDAY.sub("", date)
        compact = re.fullmatch(r"(\d{4})(\d\d)(\d\d)", date)
        words = re.findall(r"\d{1,4}|[a-zä]+", re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", date))
        words = list(compact.groups()) if compact else words
        digits = [word for word in words if word.isdecimal()]
        months = [MONTHS[word[:3]] for word in words if word[:3] in MONTHS]
        if len(words) != 3 or len(digits) + len(months) != 3 or len(months) > 1 or ":" in date:
            raise fail("is not a date or time; write it as 2024-01-31 13:45:00", k)
        a, b, c = int(digits[0]), int(digits[1]), int(digits[-1])
        if len(digits[0]) == 4:
            fields.append((a, months[0] if months else b, c))
            continue
        year = c if len(digits[-1]) > 2 else c + (2000 if c < 69 else 1900)
        fields.append((year, months[0] if months else b, a))
        if not months:
            undecided[k] = (a, b, c)
    if undecided and _month_first(dates, undecided, order, fail):
        for k in undecided:
            fields[k] = (fields[k][0], fields[k][2], fields[k][1])
    days = []
    for k, (year, month, day) in enumerate(fields):
        try:
            days.append((datetime.date(year, month, day) - _EPOCH).days)
        except ValueError:
            raise fail(f"is not a date: {year} has no day {day} of month {month}", k) from None
    return days


def _month_first(
    dates: list[str], fields: dict[int, tuple[int, int, int]], order: DateOrder, fail: Fail
) -> bool:
    if order != "auto":
        return order == "month-first"
    first, second, last = (set(values) for values in zip(*fields.values(), strict=True))
    if max(last) <= 31 and len(last) > max(len(first), len(second)):
        raise fail("may start with the year; write years with four digits", next(iter(fields)))
    if max(first) > 12 or max(second) > 12:
        return max(first) <= 12
    doubtful = [k for k, (a, b, _) in fields.items() if a != b and "." not in dates[k]]  # 01.02. is day first
    if doubtful:
        raise fail(
            "is ambiguous: no date in the column shows whether the day or the month comes first; "
            "set dates: day-first or dates: month-first",
            doubtful[0],
        )
    return False
