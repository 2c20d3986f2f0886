"""Vehicles' movements from a file of any format that is known."""

from typing import TYPE_CHECKING

from vecsim.errors import InputError
from vecsim.readers.fcd import read_fcd
from vecsim.readers.files import Location
from vecsim.readers.formats import format_of
from vecsim.readers.ns2 import read_ns2
from vecsim.readers.projection import Coordinates, stated_degrees
from vecsim.readers.spelling import DateOrder
from vecsim.readers.sumo import cached_trace, referenced_files
from vecsim.readers.trips import Trace, make_trace

if TYPE_CHECKING:
    from vecsim.readers.tables import Columns

__all__ = ["Trace", "read_trace", "referenced_files"]


def read_trace(
    path: Location,
    columns: "Columns | None" = None,
    coordinates: Coordinates = "auto",
    max_gap_s: float | None = None,
    dates: DateOrder = "auto",
) -> Trace:
    """Read SUMO floating car data, a .sumocfg, an ns-2 script or a table of positions.

    `columns` has the roles vehicle, time, x, y, longitude and latitude, and lon_lat or lat_lon for a column
    that holds both. A silence longer than `max_gap_s` ends a trip; by default that follows the file's pace.
    """
    degrees, found = stated_degrees(coordinates), format_of(path)
    if max_gap_s is not None and not max_gap_s > 0:
        raise InputError(f"the longest gap must be above 0 s, not {max_gap_s}")
    if found in ("gml", "graphml", "json"):
        raise InputError(
            f"{path}: this is {found.upper()}, but a trace is FCD, a .sumocfg, ns-2, CSV or Parquet"
        )
    if found == "table":
        # Arrow is slow to import, and other formats do without it.
        from vecsim.readers.tables import read_table
        from vecsim.readers.trace_tables import read_samples

        return make_trace(path, read_samples(read_table(path), columns, dates), degrees, max_gap_s)
    if columns:
        raise InputError(f"{path}: is not a table, so it has no columns to name")
    if found != "ns-2":
        return make_trace(
            path, read_fcd(cached_trace(path) if found == "sumocfg" else path), degrees, max_gap_s
        )
    if degrees:
        raise InputError(f"{path}: ns-2 scripts are in metres, not degrees")
    read = read_ns2(path)
    return read if isinstance(read, Trace) else make_trace(path, read, False, max_gap_s)
