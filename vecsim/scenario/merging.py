"""How `extends`, `--set` and sweeps change a scenario's data. Nothing is changed in place."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

from vecsim.errors import InputError
from vecsim.scenario.distributions import FORMS
from vecsim.scenario.document import Keys, find
from vecsim.scenario.settings import Section


def merge(base: Any, change: Any) -> Any:
    """Key by key; null removes; a list, a distribution or a section of another model is replaced whole."""
    if not isinstance(change, Keys):
        return change
    merged = Keys(base if isinstance(base, Keys) and not _replaces(base, change) else None)
    for key, value in change.items():
        if value is None:
            if merged.pop(key, None) is None:
                merged.idle[key] = change.places[key]
        else:
            merged.put(key, merge(merged.get(key), value), change.places[key])
    return merged


def values_given(keys: Keys) -> Iterator[str]:
    """The dotted keys of all values, those in sections included."""
    for key, value in keys.items():
        if isinstance(value, Keys) and not _is_distribution(value):
            yield from (f"{key}.{inner}" for inner in values_given(value))
        else:
            yield key


def _is_distribution(keys: Keys) -> bool:
    return any(key.casefold() in FORMS and not isinstance(value, Keys) for key, value in keys.items())


def _replaces(base: Keys, change: Keys) -> bool:
    if _is_distribution(change):
        return True
    return (
        "model" in base
        and str(change.get("model", base["model"])).casefold() != str(base["model"]).casefold()
    )


def assign(data: Any, steps: list[str], value: Any, place: str) -> Any:
    """The data with one value changed. A step into a list is a position or a method's label."""
    step, rest = steps[0], steps[1:]
    if isinstance(data, list):
        index = find(data, step)
        if index is None:
            raise InputError(f"{place}: the list has no item '{step}'")
        item = data[index]
        if rest and isinstance(item, str):  # a method given by its name alone gains options
            item = _one("name", item, place)
        changed = assign(item, rest, value, place) if rest else merge(item, value)
        return [*data[:index], *([] if changed is None else [changed]), *data[index + 1 :]]
    if not rest:
        return merge(data, _one(step, value, place))
    keys = Keys(data if isinstance(data, Keys) else None)
    if step in keys or value is not None:
        keys.put(step, assign(keys.get(step), rest, value, place), keys.places.get(step, place))
    else:
        keys.idle[step] = place
    return keys


def check_removals(data: Any, settings: Any) -> None:
    """Refuse a null that removed nothing because its key is misspelt, since the other key would stay.

    Any other idle null is harmless, and lets a sweep or an `extends` serve several bases.
    """
    if isinstance(data, list) and isinstance(settings, tuple):
        for item, read in zip(data, settings, strict=False):
            check_removals(item, read)
    if not isinstance(data, Keys):
        return
    known = settings if isinstance(settings, dict) else {}
    if isinstance(settings, Section):
        fields = type(settings).model_fields.items()
        known = {field.alias or name: getattr(settings, name) for name, field in fields}
    for key, place in data.idle.items():
        if key not in known and key not in data and (meant := get_close_matches(key.lower(), data, 1, 0.75)):
            raise InputError(f"{place}: there is no key '{key}' to remove; did you mean '{meant[0]}'?")
    for key, item in data.items():
        check_removals(item, known.get(key))


def _one(key: str, value: Any, place: str) -> Keys:
    keys = Keys()
    keys.put(key, value, place)
    return keys
