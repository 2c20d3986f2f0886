"""The points of a sweep: a grid of axes, of which `zip` is one whose keys move together."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from vecsim.errors import Key, SettingError
from vecsim.scenario.document import Keys, plain

MAX_POINTS = 20_000
_NOT_SWEPT = ("kind", "extends", "sweep", "replications", "precision", "baseline")


class Choice(NamedTuple):
    key: str
    value: Any
    place: str


def expand(sweep: Any, methods_key: str) -> Iterator[list[Choice]]:
    """Each point's choices, the last axis changing fastest."""
    if not isinstance(sweep, Keys):
        raise SettingError("sweep", "expected keys with lists of values, such as 'guidance: [qoc, qos]'")
    axes = []
    for key in sweep:
        if key != "zip":
            axes.append(_axis(sweep, [key], ("sweep",), methods_key))
        elif not isinstance(sweep[key], Keys):
            raise SettingError("sweep.zip", "expected keys with lists of equal length")
        elif twice := set(sweep[key]) & set(sweep):
            raise SettingError(("sweep", "zip", twice.pop()), "is swept twice")
        elif sweep[key]:
            axes.append(_axis(sweep[key], list(sweep[key]), ("sweep", key), methods_key))
    if (count := math.prod(map(len, axes))) > MAX_POINTS:
        raise SettingError("sweep", f"has {count:,} points; the limit is {MAX_POINTS:,}")
    for point in itertools.product(*axes):
        yield [choice for step in point for choice in step]


def _axis(lists: Keys, keys: list[str], at: Key, methods_key: str) -> list[list[Choice]]:
    for key in keys:
        if key.split(".")[0] in _NOT_SWEPT or key == methods_key:
            raise SettingError((*at, key), "cannot be swept")
        if not isinstance(lists[key], list) or not lists[key]:
            raise SettingError((*at, key), "expected a dotted key with a list of values: 'a.b: [1, 2]'")
        if len(lists[key]) != len(lists[keys[0]]):
            raise SettingError((*at, key), f"needs {len(lists[keys[0]])} values, as {keys[0]} has")
    rows = list(zip(*(lists[key] for key in keys), strict=True))
    if len({repr(plain(list(row))) for row in rows}) < len(rows):
        raise SettingError((*at, keys[0]), "lists the same value twice")
    return [
        [Choice(key, value, lists.places[key]) for key, value in zip(keys, row, strict=True)] for row in rows
    ]


def without(sweep: Any, key: str) -> Any:
    """The sweep less the axis of a key, which is now set to one value."""
    if not isinstance(sweep, Keys):
        return sweep
    rest = Keys(sweep)
    rest.pop(key, None)
    if "zip" in rest:
        rest["zip"] = without(rest["zip"], key)
    return rest
