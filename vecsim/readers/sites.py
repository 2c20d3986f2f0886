"""Sites of roadside units or base stations, from a table."""

from dataclasses import dataclass

import numpy as np

from vecsim.model.arrays import Floats
from vecsim.readers.files import Location
from vecsim.readers.numbers import complete
from vecsim.readers.positions import POSITION_ROLES, find_place, longitude_first, read_positions
from vecsim.readers.projection import Coordinates, are_degrees, check_degrees, on_earth, stated_degrees
from vecsim.readers.spelling import distinct
from vecsim.readers.tables import Columns, Table, read_table

_SITE_NAMES = "siteid rsuid stationid cellid towerid bsid rsu site station cell sitename"
_RADIOS = {"GSM", "UMTS", "CDMA", "LTE", "NR"}
# OpenCellID's exports by country come without their header.
_OPENCELLID = {"name": "5", "longitude": "7", "latitude": "8"}


@dataclass(frozen=True)
class Sites:
    x: Floats  # metres, or longitude
    y: Floats  # metres, or latitude
    degrees: bool
    names: list[str]  # all different


def is_opencellid(table: Table) -> bool:
    return not table.has_header and len(table.names) == 14 and set(table.sample[0]) <= _RADIOS


def has_site_names(table: Table, loosely: bool) -> bool:
    """Whether a column names sites, and mostly new ones, unlike the serving cell in a trace."""
    column = table.find(_SITE_NAMES)
    if column is None and loosely and (name := table.find("name")) is not None:
        return len(set(table.sample[name])) == len(table.sample[name]) > 1
    return column is not None and len(set(table.sample[column])) > len(table.sample[column]) / 2


def read_sites(path: Location, columns: Columns | None = None, coordinates: Coordinates = "auto") -> Sites:
    """`columns` has the roles name, x, y, longitude and latitude, and lon_lat or lat_lon for both in one."""
    degrees, table = stated_degrees(coordinates), read_table(path)
    chosen = table.by_hand(
        columns or (_OPENCELLID if is_opencellid(table) else None), ("name", *POSITION_ROLES)
    )
    place = find_place(table, chosen, [])
    if place is None:
        raise table.lacks("the position", "columns: {longitude: 2, latitude: 3} or columns: {x: 2, y: 3}")
    name = chosen["name"][0] if "name" in chosen else table.find(f"{_SITE_NAMES} id name label")
    if name is None and not table.has_header and 0 not in place.columns:
        name = 0
    table.load([*place.columns, name])
    x, y = read_positions(table, place)
    complete(table, place.columns[0], x)
    complete(table, place.columns[-1], y)
    if degrees is None:
        degrees = are_degrees(path, x, y) if place.degrees is None else place.degrees
    if degrees:
        x, y = longitude_first(table, place, x, y)
        check_degrees(path, x, y)
        if (astray := ~on_earth(x, y) | ((x == 0) & (y == 0) & (np.hypot(x, y).mean() > 1))).any():
            row = astray.argmax()
            cause = "; are the two swapped?" if abs(y[row]) > 90 else ""
            raise table.error(f"no site can be at longitude {x[row]:g}, latitude {y[row]:g}{cause}", row)
    return Sites(x, y, degrees, _names(table, name, len(x)))


def _names(table: Table, column: int | None, count: int) -> list[str]:
    if column is None:
        return [str(k) for k in range(count)]
    numbers, labels = table.labels(column)
    return distinct([labels[number] if number >= 0 else str(k) for k, number in enumerate(numbers.tolist())])
