"""A log of tasks, to be replayed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from vecsim.model.arrays import Floats
from vecsim.readers.files import Location
from vecsim.readers.numbers import complete, read_quantities
from vecsim.readers.scales import scale_of, seconds_in
from vecsim.readers.spelling import DateOrder, key, unit_after
from vecsim.readers.tables import Columns, Table, read_table
from vecsim.readers.times import find_time, read_time
from vecsim.readers.trace_tables import VEHICLE_NAMES

_MULTIPLES = {
    "": 1.0, "k": 1e3, "kilo": 1e3, "m": 1e6, "mega": 1e6, "million": 1e6, "millions": 1e6,
    "g": 1e9, "giga": 1e9,
}  # fmt: skip


@dataclass(frozen=True)
class TaskLog:
    """Tasks in order of time. A field is None where the file has no such column."""

    time_s: Floats  # from the first task
    start_s: float  # the file's own time of 0: seconds since 1970 if it has dates
    vehicle: list[str] | None = None
    size_bit: Floats | None = None
    cycles: Floats | None = None  # of the whole task
    deadline_s: Floats | None = None  # from the task's own time
    importance: Floats | None = None
    result_bit: Floats | None = None


@dataclass(frozen=True)
class _Field:
    stems: str
    scale_of: Callable[[str], float | None]
    needs_unit: bool


def _cycles_in(unit: str) -> float | None:
    return _MULTIPLES.get(key(unit).removesuffix("cycles"))


_bits_in = partial(scale_of, kind="size")
_FIELDS = {
    "size": _Field("size tasksize inputsize datasize uploadsize input upload payload data", _bits_in, True),
    "cycles": _Field("cycles cpucycles requiredcycles computecycles workload", _cycles_in, False),
    "cycles_per_bit": _Field("cyclesperbit cpucyclesperbit cyclesbit", {"": 1.0}.get, False),
    "deadline": _Field("deadline relativedeadline maxlatency maxdelay latencybudget", seconds_in, True),
    "importance": _Field("importance", {"%": 0.01}.get, False),
    "result": _Field("resultsize outputsize downloadsize result output download", _bits_in, True),
}
_VAGUE = ("data", "input", "upload", "payload", "result", "output", "download", "workload")
_NOT_UNITS = ("id", "type", "class", "rate", "met", "miss", "missed", "source", "code", "status")
_UNIT_AS_NAME = {"size": "bytes bits", "cycles": "kcycles mcycles gcycles megacycles gigacycles"}


def describes_tasks(table: Table) -> bool:
    """Whether a column is clearly about tasks: a meter may well have one called input or output."""
    found = _task_columns(table)
    telling = (found[role] for role in found.keys() - {"result", "importance"})
    return any(key(table.names[column]) not in _VAGUE for column in telling)


def _task_columns(table: Table) -> dict[str, int]:
    """A column with a faulty unit is found too, so that it is refused and not lost."""
    found: dict[str, int] = {}
    for role in ("cycles_per_bit", "size", "cycles", "deadline", "importance", "result"):
        field = _FIELDS[role]
        column = table.find(f"{field.stems} {_UNIT_AS_NAME.get(role, '')}", field.scale_of)
        if column is None:
            column = table.find(field.stems, lambda unit: len(unit) <= 8 and key(unit) not in _NOT_UNITS)
        if column is None or column in found.values():
            continue
        vague = re.split(r"[\W_]", table.names[column].casefold())[0] in _VAGUE
        if table.kinds[column] in ("number", "quantity") or not vague:
            found[role] = column
    return found


def read_task_log(path: Location, columns: Columns | None = None, dates: DateOrder = "auto") -> TaskLog:
    """`columns` has the roles time, vehicle, size, cycles, cycles_per_bit, deadline, importance, result."""
    table = read_table(path)
    chosen = table.by_hand(columns, ("time", "vehicle", *_FIELDS))
    if not table.has_header and len(table.names) > 1 and not columns:
        raise table.error("has no header; add one with units, such as time_s,vehicle,size_kB,deadline_ms")
    time = chosen.pop("time", None) or ([0] if len(table.names) == 1 else find_time(table))
    if not time:
        raise table.lacks("the time", "columns: {time: NAME}")
    vehicle = chosen.pop("vehicle", [table.find(VEHICLE_NAMES)])[0]
    by_hand = {role: column for role, (column,) in chosen.items()}
    found = {
        role: column for role, column in _task_columns(table).items() if column not in by_hand.values()
    } | by_hand
    table.load([*time, vehicle, *found.values()])
    time_s = complete(table, time[0], read_time(table, time, dates).seconds)
    order = np.argsort(time_s, kind="stable")
    fields = {role: _read_field(table, column, role)[order] for role, column in found.items()}
    if "cycles_per_bit" in fields and "cycles" not in fields:
        if "size" not in fields:
            raise table.error("needs a column of sizes beside it", column=found["cycles_per_bit"])
        fields["cycles"] = fields["cycles_per_bit"] * fields["size"]
    names = None
    if vehicle is not None:
        numbers, labels = table.labels(vehicle)
        complete(table, vehicle, np.where(numbers < 0, np.nan, 0.0))
        names = np.array(labels, object)[numbers[order]].tolist()
    start_s = float(time_s[order[0]])
    roles = ("size", "cycles", "deadline", "importance", "result")
    return TaskLog(time_s[order] - start_s, start_s, names, *map(fields.get, roles))


def _read_field(table: Table, column: int, role: str) -> Floats:
    field, name = _FIELDS[role], table.names[column]
    unit = name if key(name) in _UNIT_AS_NAME.get(role, "").split() else table.unit(column, field.stems)
    scale = field.scale_of(unit)
    ours = any(unit_after(name, stem) is not None for stem in field.stems.split())
    if scale is None and unit and (field.needs_unit or ours) and table.kinds[column] != "quantity":
        raise table.error(
            f"'{unit}' is not a unit of {role}, or is ambiguous; write the likes of size_kB, size_Mbit, "
            "deadline_ms or 'cycles (G)'",
            column=column,
        )
    if scale is None and not field.needs_unit:
        scale = 1.0
    values = complete(table, column, read_quantities(table, column, field.scale_of, scale))
    may_be_zero = role in ("result", "importance")
    if (wrong := (values < 0 if may_be_zero else values <= 0) | (values > 1e30)).any():
        raise table.error(
            f"must be {'at least' if may_be_zero else 'above'} 0, and not huge", wrong.argmax(), column
        )
    return values
