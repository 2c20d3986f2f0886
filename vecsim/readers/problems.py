"""Decision problems as JSON files."""

import json
import math
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.errors import InputError
from vecsim.model.problem import FORBIDDEN, Place, Problem
from vecsim.readers.files import MB, Location, open_text

FORMAT_VERSION = 1
MAX_BYTES = 200 * MB
MAX_CELLS = 5_000_000
"""Tasks times options, and tasks times lanes."""
LARGEST = 1e15
REQUIRED = ("deadline", "lane_free", "lane", "ready", "duration", "back", "value")
WHOLE_NUMBERS = {
    "server": ("option", 0, 10**7),
    "server_lanes": ("option", 1, 10**7),
    "place": ("option", 0, len(Place) - 1),
    "own": ("task", -1, 10**7),
    "nearest": ("task", -1, 10**7),
}
"""Optional keys: what each has one number for, and its range."""
AMOUNTS = {"speed": "option", "size": "task", "importance": "task"}


def read_problem(path: Location) -> Problem:
    """A problem with the seven required keys, and any of those that `write_problem` adds."""
    with open_text(path, MAX_BYTES) as stream:
        text = stream.read()
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    try:
        return _problem(json.loads(text, object_pairs_hook=_unique_keys, parse_int=float))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}"
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested far too deeply for a problem") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_problem(problem: Problem, path: Location) -> None:
    """All of a problem. A forbidden option's value and a missing deadline are null."""
    data: dict[str, Any] = {"format_version": FORMAT_VERSION}
    for field in fields(problem):
        numbers = np.asarray(getattr(problem, field.name))
        data[field.name] = np.where(np.isfinite(numbers), numbers.astype(object), np.array(None)).tolist()
    Path(path).write_text(json.dumps(data, separators=(",", ":")) + "\n", "utf-8")


def _unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for key, value in pairs:
        if key.casefold() in data:
            raise InputError(f"'{key}' is given twice")
        data[key.casefold()] = value
    return data


def _problem(data: Any) -> Problem:
    if not isinstance(data, dict):
        raise InputError(f"expected an object with the keys {', '.join(REQUIRED)}")
    if data.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"has format version {_shown(data['format_version'])}, and this vecsim reads 1")
    if missing := [key for key in REQUIRED if key not in data]:
        hint = "; this looks like a plan, not a problem" if "option" in data else ""
        raise InputError(f"lacks {', '.join(map(repr, missing))}{hint}")
    deadline = _numbers(data["deadline"], "deadline", null=math.inf)
    _within(np.where(deadline == math.inf, 0, deadline), "deadline", -LARGEST)
    lane_free = _within(_numbers(data["lane_free"], "lane_free"), "lane_free")
    lane = _whole(_numbers(data["lane"], "lane"), "lane", 0, len(lane_free) - 1)
    counts = {"task": len(deadline), "option": len(lane)}
    if len(deadline) * max(len(lane), len(lane_free)) > MAX_CELLS:
        raise InputError(f"has more than {MAX_CELLS:,} tasks times options or lanes, which is the limit")

    value = _table(data["value"], "value", counts, FORBIDDEN)
    allowed = value != FORBIDDEN
    _within(np.where(allowed, value, 0), "value", -LARGEST)

    def costs(key: str) -> np.ndarray:
        """What is said of a forbidden option need not be a number."""
        table = _table(data[key], key, counts, math.nan)
        return _within(np.where(allowed | np.isfinite(table), table, 0), key)

    problem = Problem.bare(deadline, lane_free, lane, costs("ready"), costs("duration"), costs("back"), value)
    more: dict[str, Any] = {"energy": costs("energy")} if "energy" in data else {}
    for key, (each, low, high) in WHOLE_NUMBERS.items():
        if key in data:
            more[key] = _whole(_numbers(data[key], key, (counts[each], each)), key, low, high)
    for key, each in AMOUNTS.items():
        if key in data:
            more[key] = _within(_numbers(data[key], key, (counts[each], each)), key)
    if "now" in data:
        more["now"] = float(_within(_numbers([data["now"]], "now"), "now")[0])
    return replace(problem, **more)


def _list(items: Any, key: str, length: tuple[int, str] | None) -> list[Any]:
    if not isinstance(items, list):
        raise InputError(f"{key} must be a list, not {_shown(items)}")
    if length and len(items) != length[0]:
        raise InputError(f"{key} has {len(items)} entries, and needs {length[0]}: one for each {length[1]}")
    return items


def _numbers(
    items: Any, key: str, length: tuple[int, str] | None = None, null: float | None = None
) -> np.ndarray:
    kinds = {float} if null is None else {float, type(None)}
    if not set(map(type, _list(items, key, length))) <= kinds:
        index = next(index for index, item in enumerate(items) if type(item) not in kinds)
        raise InputError(f"{key}[{index}] must be a number, not {_shown(items[index])}")
    return np.array([null if item is None else item for item in items], np.float64)


def _table(rows: Any, key: str, counts: dict[str, int], null: float) -> np.ndarray:
    rows = _list(rows, key, (counts["task"], "task"))
    table = [_numbers(row, f"{key}[{i}]", (counts["option"], "option"), null) for i, row in enumerate(rows)]
    return np.array(table).reshape(counts["task"], counts["option"])


def _within(numbers: np.ndarray, key: str, low: float = 0.0) -> np.ndarray:
    return _checked(
        numbers, key, (low <= numbers) & (numbers <= LARGEST), f"a number from {low:g} to {LARGEST:g}"
    )


def _whole(numbers: np.ndarray, key: str, low: int, high: int) -> np.ndarray:
    right = (low <= numbers) & (numbers <= high) & (numbers == np.floor(numbers))
    wanted = f"a whole number from {low} to {high}" if low <= high else "a lane, but lane_free lists none"
    return _checked(numbers, key, right, wanted).astype(np.int64)


def _checked(numbers: np.ndarray, key: str, right: np.ndarray, wanted: str) -> np.ndarray:
    if not right.all():
        where = np.unravel_index(right.argmin(), right.shape)
        found = "null or NaN" if np.isnan(numbers[where]) else f"{numbers[where]:g}"
        raise InputError(f"{key}{''.join(f'[{i}]' for i in where)} must be {wanted}, not {found}")
    return numbers


def _shown(item: Any) -> str:
    if isinstance(item, list | dict):
        return "a list" if isinstance(item, list) else "an object"
    return f"{item:g}" if isinstance(item, float) else json.dumps(item)[:40]
