"""Finding and reading the positions in a table of fixes or sites."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.model.arrays import Floats
from vecsim.readers.numbers import first_row, read_numbers
from vecsim.readers.projection import OpenCoordinatesError, on_earth
from vecsim.readers.spelling import fold, key, kind_of
from vecsim.readers.tables import Table

POSITION_ROLES = ("x", "y", "longitude", "latitude", "lon_lat", "lat_lon")
_LONGITUDE, _LATITUDE = "longitude lon lng long längengrad 经度", "latitude lat breitengrad 纬度"
_X, _Y = (f"vehicle{a} {a} pos{a} position{a} {a}pos {a}coord {a}coordinate coord{a} loc{a}" for a in "xy")
_X, _Y = f"{_X} easting", f"{_Y} northing"
_METRES = {
    "m": 1.0,
    "metres": 1.0,
    "meters": 1.0,
    "km": 1e3,
    "cm": 0.01,
    "mm": 1e-3,
    "ft": 0.3048,
    "feet": 0.3048,
}
_DEGREES = {"deg": 1.0, "degrees": 1.0, "°": 1.0, "dd": 1.0, "wgs84": 1.0, "e6": 1e-6, "e7": 1e-7}
_PAIR = r"(?i)^(?:point ?z? ?)?[(\[]? ?(?P<a>[-+.\de]+)(?:, ?| +)(?P<b>[-+.\de]+)(?: [-+.\de]+)? ?[)\]]?$"


@dataclass(frozen=True)
class Place:
    """Where a table keeps its positions."""

    columns: list[int]  # x and y, or one column that holds both
    degrees: bool | None = None  # None if the names do not say
    latitude_first: bool | None = False  # None if only the values can say


def find_place(table: Table, chosen: dict[str, list[int]], time: list[int]) -> Place | None:
    for role in ("lon_lat", "lat_lon"):
        if role in chosen:
            return Place(chosen[role], True, role == "lat_lon")
    found = {
        "longitude": lambda: _find_axis(table, _LONGITUDE),
        "latitude": lambda: _find_axis(table, _LATITUDE),
        "x": lambda: table.find(_X, _scale),
        "y": lambda: table.find(_Y, _scale),
    }
    pairs = [("longitude", "latitude"), ("x", "y")]
    for pair in [pair for pair in pairs if chosen.keys() & set(pair)] or pairs:
        x, y = (chosen[role][0] if role in chosen else found[role]() for role in pair)
        if x is not None and y is not None:
            if x == y:
                raise table.error(f"{pair[0]} and {pair[1]} are the same column", column=x)
            return Place([x, y], True if pair[0] == "longitude" else _unit_says_degrees(table, x))
    if chosen.keys() & set(POSITION_ROLES):
        return None
    if "point" in table.kinds:
        # Well-known text puts x first, but logs without a header are known to break that rule.
        return Place([table.kinds.index("point")], latitude_first=False if table.has_header else None)
    if table.has_header:
        both = table.find("latlon latlng latlong")
        return None if both is None else Place([both], True, True)
    return _guess_place(table, time + chosen.get("vehicle", []) + chosen.get("name", []))


def _scale(unit: str) -> float | None:
    return (_METRES | _DEGREES).get(fold(unit))


def _unit_says_degrees(table: Table, column: int) -> bool | None:
    unit = fold(table.unit(column, _X))
    return True if unit in _DEGREES else False if unit in _METRES else None


def _find_axis(table: Table, stems: str) -> int | None:
    """By its whole name, or else the only column with such a word in its name, as in gps_lat."""
    if (column := table.find(stems, _scale)) is not None:
        return column
    found = [
        j
        for j, name in enumerate(table.names)
        if set(map(key, re.split(r"[\W_]|(?<=[a-z])(?=[A-Z])", name))) & set(stems.split())
    ]
    return found[0] if len(found) == 1 else None


def _decimals(table: Table, column: int) -> int:
    """The usual number of digits after the decimal mark, up to the four that degrees have at least."""
    counts = [
        len(re.sub(r"^[^.,]*[.,]?", "", cell)) for cell in table.sample[column] if kind_of(cell) == "number"
    ]
    return min(4, int(np.median(counts).round()))


def _guess_place(table: Table, taken: list[int]) -> Place | None:
    """Without a header: the two neighbouring columns of numbers that have the most decimals."""
    free = [j for j, kind in enumerate(table.kinds) if kind == "number" and j not in taken]
    scores = {j: min(_decimals(table, j), _decimals(table, k)) for j, k in pairwise(free) if k == j + 1}
    most = max(scores.values(), default=0)
    best = [j for j, score in scores.items() if score == most]
    if not best:
        return None
    if len(best) > 1 and most < 4 and table.kinds[0] == "number" and 0 not in taken:
        # Plain seconds or a number come first, but is it time, id, x, y or time, x, y, speed?
        whole_id = len(table.names) == 4 and _decimals(table, 1) == 0
        best = best[-1:] if len(table.names) == 3 or whole_id else [j for j in best if j == 2]
    return Place([best[0], best[0] + 1], latitude_first=None) if best else None


def look_like_fixes(table: Table, place: Place) -> bool:
    """Whether columns without names hold positions rather than two measurements."""
    return len(place.columns) == 1 or all(_decimals(table, j) == 4 for j in place.columns)


def read_positions(table: Table, place: Place) -> tuple[Floats, Floats]:
    """The two coordinates in the order x, y if that is known, else in the file's. NaN where missing."""
    if len(place.columns) == 2:
        x, y = (_read_axis(table, column) for column in place.columns)
        if _has_hemispheres(table, place):
            for values, column in zip((x, y), place.columns, strict=True):
                negative = pc.is_in(pc.ascii_upper(table.take(column + 1)), pa.array(["S", "W"])).to_numpy()
                values[negative] = -np.abs(values[negative])
    else:
        column = place.columns[0]
        cells = table.take(column).cast(pa.string())
        pairs = pc.extract_regex(cells, _PAIR)
        if (row := first_row(pc.and_(pairs.is_null(), cells.is_valid()))) >= 0:
            raise table.error(f"'{cells[row].as_py()[:60]}' is not a pair of coordinates", row, column)
        x, y = (read_numbers(table, column, pc.struct_field(pairs, name)) for name in "ab")
    return (y, x) if place.latitude_first else (x, y)


def _has_hemispheres(table: Table, place: Place) -> bool:
    """Whether E or W follows the longitude and N or S the latitude. One alone may be a heading."""
    after = ("".join(table.sample[j + 1]) if j + 1 < len(table.names) else "" for j in place.columns)
    return bool(place.degrees and re.fullmatch("[EW]+ [NS]+", " ".join(after).upper()))


def _read_axis(table: Table, column: int) -> Floats:
    values = read_numbers(table, column)
    values *= _scale(table.unit(column, f"{_X} {_Y} {_LONGITUDE} {_LATITUDE}")) or 1.0
    return values


def longitude_first(table: Table, place: Place, a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """Put degrees from columns without names in order, if their values allow only one."""
    if place.latitude_first is not None:
        return a, b
    as_written, swapped = (np.mean(on_earth(x, y) & (y > -60) & (y < 79)) >= 0.9 for x, y in ((a, b), (b, a)))
    if not (as_written and swapped):
        return (b, a) if swapped else (a, b)
    numbers = [str(column + 1) for column in place.columns]
    if len(numbers) == 1 and abs(np.median(a) - 41.9) < 0.5 and abs(np.median(b) - 12.5) < 0.5:
        return b, a  # the Rome taxi traces, which write POINT(latitude longitude)
    roles = (
        [["lat_lon"], ["lon_lat"]]
        if len(numbers) == 1
        else [["latitude", "longitude"], ["longitude", "latitude"]]
    )
    ways = [dict(zip(names, numbers, strict=True)) for names in roles]
    options = " or ".join(f"columns: {way}".replace("'", "") for way in ways)
    raise OpenCoordinatesError(
        f"{table.path}: without a header, either of {a[0]:g} and {b[0]:g} may be the latitude; set {options}",
        "degrees",
        **ways[0],
    )
