"""Traces in tables: SUMO's CSV and Parquet, and GPS logs."""

import re
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.model.arrays import Ints
from vecsim.readers.positions import POSITION_ROLES, Place, find_place, longitude_first, read_positions
from vecsim.readers.spelling import DateOrder, key
from vecsim.readers.tables import Columns, Table
from vecsim.readers.times import find_time, read_time
from vecsim.readers.trips import Samples

_OWNERS = "vehicle veh taxi cab car bus truck fahrzeug device unit node driver user agent object"
VEHICLE_NAMES = (
    " ".join(owner + end for owner in _OWNERS.split() for end in ("id", "ref", "no", "number", "name", ""))
    + " vid vin imei mmsi plate licenseplate"
)
_LOOSE_NAMES = "trackid track trajectoryid trajid trajectory tripid trip id name"
_PORTO_STEP_S = 15.0


def is_porto(table: Table) -> bool:
    return {"taxiid", "timestamp", "polyline"} <= set(map(key, table.names))


def read_samples(table: Table, columns: Columns | None, dates: DateOrder) -> Samples:
    chosen = table.by_hand(columns, ("vehicle", "time", *POSITION_ROLES))
    if is_porto(table):
        return _read_porto(table, dates)
    time = chosen.get("time") or find_time(table)
    place = find_place(table, chosen, time)
    if place is None:
        raise table.lacks("the position", "columns: {longitude: 3, latitude: 4} or columns: {x: 3, y: 4}")
    time = time or _guess_time(table, place, chosen.get("vehicle", []))
    if not time:
        raise table.lacks("the time", "columns: {time: 1, vehicle: 2}")
    vehicle = chosen["vehicle"][0] if "vehicle" in chosen else _find_vehicle(table, place.columns + time)
    table.load([*place.columns, *time, vehicle])
    time_s = np.require(read_time(table, time, dates).seconds, requirements="W")
    numbers, names = _read_vehicles(table, vehicle, len(time_s), "vehicle" in chosen)
    samples = Samples(
        names,
        numbers,
        time_s,
        *read_positions(table, place),
        degrees=place.degrees,
        stepped=key(table.names[time[0]]) == "timesteptime",
        in_order=partial(longitude_first, table, place),
    )
    pa.default_memory_pool().release_unused()
    if vehicle is None:
        samples.repairs.append("No column names vehicles, so all rows were read as one vehicle.")
    placed = ~np.isnan(samples.x) & ~np.isnan(samples.y)
    for column, empty in ((time[0], np.isnan(time_s)), (vehicle, numbers < 0)):
        if (empty & placed).any():
            raise table.error("the value is missing", (empty & placed).argmax(), column)
    # SUMO writes a row without a vehicle for an empty step, and for a person.
    samples.drop(~placed & (numbers >= 0), "they have no position")
    if (samples.vehicle < 0).any():
        samples.select(samples.vehicle >= 0)
    return samples


def _guess_time(table: Table, place: Place, taken: list[int]) -> list[int]:
    """Without a header, plain seconds come before the position; beside a vehicle's number, with decimals."""
    before = [j for j in range(min(place.columns)) if table.kinds[j] == "number" and j not in taken]
    if len(before) > 1:
        before = [j for j in before if re.search("[.,]", "".join(table.sample[j]))]
    return before if len(before) == 1 and not table.has_header else []


def _find_vehicle(table: Table, taken: list[int]) -> int | None:
    free = [
        j
        for j, kind in enumerate(table.kinds)
        if j not in taken and kind not in ("date", "datetime", "clock")
    ]
    if table.has_header:
        for names in (VEHICLE_NAMES, _LOOSE_NAMES):
            if (column := table.find(names)) is not None:
                return column
        found = [j for j in free if re.search(r"(?i:[\W_]id)$|[a-z]I[dD]$", table.names[j])]
    else:
        # What follows the position is a speed, a heading or a flag, unless it is a word.
        found = [j for j in free if j < max(taken[:2]) and table.kinds[j] != "missing"]
        found = found or [j for j in free if table.kinds[j] == "text"]
    if len(found) > 1:
        raise table.lacks("the vehicle", f"columns: {{vehicle: {found[0] + 1}}}")
    return found[0] if found else None


def _read_vehicles(table: Table, column: int | None, rows: int, by_hand: bool) -> tuple[Ints, list[str]]:
    if column is None:
        return np.zeros(rows, np.int64), ["0"]
    numbers, names = table.labels(column)
    if len(names) == rows > 3 and not by_hand and column != table.find(VEHICLE_NAMES):
        # This column numbers the rows. Another may name vehicles, and must not be missed.
        others = [j for j, name in enumerate(table.names) if j != column and key(name).endswith("id")]
        if others:
            raise table.lacks("the vehicle", f"columns: {{vehicle: {table.names[others[0]]}}}")
        return np.zeros(rows, np.int64), ["0"]
    return numbers, names


def _read_porto(table: Table, dates: DateOrder) -> Samples:
    """The Porto taxi data: a row is a trip, with a list of [longitude, latitude] every 15 seconds."""
    taxi, start, polyline = (table.named(name) for name in ("taxi_id", "timestamp", "polyline"))
    table.load([taxi, start, polyline])
    text = pc.utf8_trim(pc.replace_substring_regex(table.take(polyline), r"[\[\] ]", ""), ",")
    lists = pc.split_pattern(pc.if_else(pc.equal(text, ""), None, text), ",")
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    numbers, names = table.labels(taxi)
    start_s = read_time(table, [start], dates).seconds
    if (faulty := (lengths % 2 == 1) | (numbers < 0) | np.isnan(start_s)).any():
        raise table.error("a trip needs a taxi, a time and pairs of coordinates", faulty.argmax())
    try:
        x, y = pc.list_flatten(lists).cast(pa.float64()).to_numpy().reshape(-1, 2).T.copy()
    except pa.ArrowInvalid as error:
        raise table.error(str(error), column=polyline) from None
    counts = lengths // 2
    step = np.arange(len(x)) - np.repeat(np.cumsum(counts) - counts, counts)
    time_s = np.repeat(start_s, counts) + _PORTO_STEP_S * step
    return Samples(names, np.repeat(numbers, counts), time_s, x, y, degrees=True, stepped=True)
