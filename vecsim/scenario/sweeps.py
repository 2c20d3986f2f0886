"""The points of a sweep: a grid of axes, of which `zip` is one whose keys move together."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from vecsim.errors import InputError, Key, SettingError
from vecsim.scenario.document import Keys, find, plain
from vecsim.scenario.merging import assign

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


def sections_first(choices: Iterable[Choice], replaces: Callable[[Choice], str | None]) -> list[Choice]:
    """Each choice that `replaces` a section goes before those inside it, which it would undo."""
    ordered: list[Choice] = []
    for choice in choices:
        section = replaces(choice)
        inside = (
            index
            for index, other in enumerate(ordered)
            if section and other.key.startswith(f"{section}.") and other.key != choice.key
        )
        ordered.insert(next(inside, len(ordered)), choice)
    return ordered


def section_of_model(choice: Choice) -> str | None:
    return choice.key.removesuffix(".model") if choice.key.endswith(".model") else None


def section_of_any(choice: Choice) -> str | None:
    """A null is left in its place, so that what it removes stays removed."""
    return None if choice.value is None else choice.key.removesuffix(".model")


def check_not_undone(keys: Keys, change: Choice) -> None:
    """Refuse a change that the sweep would replace at every point."""
    steps, sweep = change.key.split("."), keys.get("sweep")
    if not isinstance(sweep, Keys) or steps[0] == "sweep":
        return
    wanted = _value_at(keys, steps)
    for at, axes in (("sweep", sweep), ("sweep.zip", sweep.get("zip"))):
        if not isinstance(axes, Keys):
            continue
        for key, values in axes.items():
            if not isinstance(values, list) or not values or key.split(".")[0] != steps[0]:
                continue
            points = (assign(keys, key.split("."), value, axes.places[key]) for value in values)
            if not any(_holds(_value_at(point, steps), wanted, change.value) for point in points):
                raise InputError(
                    f"{change.place}: the sweep over {key} replaces this at every point; "
                    f"change the sweep instead, or end it with --set {at}.{key}=null"
                )


def _value_at(data: Any, steps: list[str]) -> Any:
    for step in steps:
        if isinstance(data, list):
            data = None if (index := find(data, step)) is None else data[index]
        else:
            data = data.get(step) if isinstance(data, Keys) else None
    return data


def _holds(now: Any, wanted: Any, written: Any) -> bool:
    """Of a section, only the keys that were written count. A list is there for a sweep to reach into."""
    if isinstance(written, Keys) and isinstance(now, Keys) and isinstance(wanted, Keys):
        return all(_holds(now.get(key), wanted.get(key), item) for key, item in written.items())
    moved_up = written is None and wanted is not None  # a list's next item, in the place of a removed one
    if isinstance(written, list) or moved_up:
        return now is not None
    return now == wanted or (isinstance(now, Keys) and now.get("name", now) == wanted)


def without(sweep: Any, key: str) -> Any:
    """The sweep less the axis of a key, which is now set to one value."""
    if not isinstance(sweep, Keys):
        return sweep
    rest = Keys(sweep)
    rest.pop(key, None)
    if "zip" in rest:
        rest["zip"] = without(rest["zip"], key)
    return rest
