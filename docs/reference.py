"""Writes docs/reference.md from the settings classes: `python docs/reference.py`."""

import inspect
import math
from collections.abc import Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BeforeValidator
from pydantic.fields import FieldInfo

from vecsim.model.units import parse
from vecsim.scenario.distributions import Distribution, Drawn
from vecsim.scenario.loading import KINDS, settings_class
from vecsim.scenario.schema import descriptions
from vecsim.scenario.settings import Method, Precision, Section, Settings, as_list
from vecsim.scenario.tasks import Data
from vecsim.scenario.units import Quantity

PAGE = Path(__file__).with_suffix(".md")
HEAD = """# Scenario reference

Every key of a scenario. [Scenario files](scenarios.md) explains units, distributions, `extends` and sweeps.
The options of each method are with [the schedulers](schedulers.md), [the forecasters](forecast.md) and
[the controllers](crowd.md).

A *drawn* key takes a value or a distribution. Where a computer's key takes *one or a list*, the list is
dealt out to the computers in turn. A key with no default may be left out, unless it is marked as required.

<!-- Written by `python docs/reference.py` from the docstrings in vecsim/scenario. Edit those. -->
"""
UNITS = {
    "time": "s ms", "size": "bit", "data rate": "Gbit/s Mbit/s", "frequency": "GHz MHz", "rate": "/s",
    "length": "m", "speed": "m/s", "power": "W dBm", "noise density": "dBm/Hz", "energy": "J", "level": "dB",
    "mass": "kg", "force": "N kN", "number": "",
}  # fmt: skip
PLAIN = {
    int: "whole number",
    bool: "`true` or `false`",
    str: "text",
    Path: "path",
    Data: "size or percentage",
}
SIGNS = {"ge": "from", "gt": "above", "le": "up to", "lt": "below"}


def page() -> str:
    shown: dict[type[Section], str] = {}
    parts = [HEAD, "## Every kind", *_table(Settings), *_sections(Precision, "precision", shown)]
    for kind in KINDS:
        parts += [f"## `kind: {kind}`", *_sections(settings_class(kind), "", shown)]
    return "\n".join(part.rstrip("\n") + "\n" for part in parts)


def _sections(section: type[Section], key: str, shown: dict[type[Section], str]) -> Iterator[str]:
    """A section's table, then those of the sections in it. One that was shown before is only named."""
    model = section.model_fields.get("model")
    names = get_args(model.annotation) if model else ()
    title = f"`{key}`" + (f" with `model: {names[0]}`" if len(names) == 1 else "")
    if key:
        yield f"### {title}"
    if section in shown:
        yield f"As {shown[section]}."
        return
    base = next((base for base in section.__mro__ if base in shown or base is Settings), None)
    about = " ".join((vars(section)["__doc__"] or "").split())
    if base in shown:
        about += f" Has the keys of {shown[base]}" + (", and these." if _own_fields(section, base) else ".")
    if about:
        yield about.strip()
    shown[section] = title
    yield from _table(section, base)
    for name, field in _own_fields(section, base).items():
        inner = list(_inner(field.annotation, f"{key}.{name}".lstrip(".")))
        if len(inner) > 1 and (shared := _shared_base([each for each, _ in inner])):
            inner.insert(0, (shared, inner[0][1]))
        for each, place in inner:
            yield from _sections(each, place, shown)


def _shared_base(models: list[type[Section]]) -> type[Section] | None:
    base = next(base for base in models[0].__mro__ if all(issubclass(model, base) for model in models))
    return base if base.model_fields else None


def _own_fields(section: type[Section], base: type[Section] | None) -> dict[str, FieldInfo]:
    """Without those of a base that has a table of its own, and without a `model` that the heading gives."""
    return {
        field.alias or name: field
        for name, field in section.model_fields.items()
        if not (base and name in base.model_fields)
        and not (name == "model" and len(get_args(field.annotation)) == 1)
    }


def _inner(hint: Any, key: str) -> Iterator[tuple[type[Section], str]]:
    if inspect.isclass(hint) and issubclass(hint, Section) and hint is not Method:
        yield hint, key
    for part in get_args(hint):
        yield from _inner(part, f"{key}.NAME" if get_origin(hint) is dict else key)


def _table(section: type[Section], base: type[Section] | None = None) -> Iterator[str]:
    described = descriptions(section)
    rows = [
        f"| `{key}` | {_value(field.annotation, field.metadata)} | {_default(field)} | "
        f"{described.get(key, '')} |"
        for key, field in _own_fields(section, base).items()
    ]
    if rows:
        yield "\n".join(["| Key | Value | Default | Meaning |", "|---|---|---|---|", *rows])


def _value(hint: Any, marks: list[Any]) -> str:
    origin, parts = get_origin(hint), [part for part in get_args(hint) if part is not NoneType]
    if origin is Annotated:
        extra = [mark for part in parts[1:] for mark in getattr(part, "metadata", [part])]
        return _value(parts[0], [*extra, *marks])
    if origin in (Union, UnionType):
        return " or ".join(dict.fromkeys(_value(part, marks) for part in parts))
    if origin is Literal:
        return ", ".join(f"`{part}`" for part in parts)
    if origin is dict:
        return "keys and values" if parts[1] is Any else f"{_value(parts[1], [])}, by name"
    if origin is tuple and parts[-1] is not ...:
        return f"[{', '.join(_value(part, []) for part in parts)}]"
    if origin is tuple:
        if parts[0] is Method or parts[0] == tuple[float, float]:
            return "list" if parts[0] is Method else "`{TIME: FACTOR, ...}`"
        single = any(isinstance(mark, BeforeValidator) and mark.func is as_list for mark in marks)
        return f"{_value(parts[0], [])}; one or a list" if single else f"list of {_value(parts[0], [])}"
    limits = {sign: getattr(mark, sign) for mark in marks for sign in SIGNS if hasattr(mark, sign)}
    if quantity := _quantity(hint, marks):
        if quantity.positive or quantity.low not in (0, -math.inf):
            limits["ge" if quantity.low else "gt"] = quantity.low
        if quantity.high < math.inf:
            limits["le"] = quantity.high
        name = f"{'drawn ' * isinstance(quantity, Drawn)}{quantity.kind}"
        texts = {sign: _with_unit(limit, quantity.kind) if limit else "0" for sign, limit in limits.items()}
    else:
        name, texts = (
            PLAIN.get(hint, "section"),
            {sign: f"{limit:,}" for sign, limit in limits.items() if limit},
        )
    return " ".join([name, *(f"{word} {texts[sign]}" for sign, word in SIGNS.items() if sign in texts)])


def _quantity(hint: Any, marks: list[Any]) -> Quantity | None:
    found = [mark for mark in marks if isinstance(mark, Quantity)]
    found += [_quantity(part, [part]) for part in get_args(hint)]
    return next(filter(None, found), None)


def _default(field: FieldInfo) -> str:
    """As a scenario would spell it."""
    if field.is_required():
        return "required"
    value, quantity = (
        field.get_default(call_default_factory=True),
        _quantity(field.annotation, field.metadata),
    )
    if isinstance(value, Section):
        value = {"model": value.model} if hasattr(value, "model") else None
    if value in (None, "", (), {}, math.inf):
        return ""
    return f"`{_written(value, quantity.kind if quantity else None)}`"


def _written(value: Any, kind: str | None) -> str:
    if isinstance(value, tuple | list):
        items = [_written(item, kind) for item in value]
        return items[0] if len(items) == 1 else f"[{', '.join(items)}]"
    if isinstance(value, dict):
        return f"{{model: {value['model']}}}"
    if isinstance(value, Method):
        return value.name
    if kind:
        return _with_unit(value.mean if isinstance(value, Distribution) else value, kind)
    return str(value).lower()


def _with_unit(value: float, kind: str) -> str:
    """In the unit that takes the fewest digits."""
    spellings = []
    for unit in UNITS[kind].split() or [""]:
        if not unit.startswith("dBm"):
            spellings.append((f"{value / parse(f'1 {unit}', kind):g}", unit))
        elif value > 0:
            spellings.append((f"{10 * math.log10(value) + 30:g}", unit))
    return " ".join(min(spellings, key=lambda spelling: len(spelling[0]))).strip().replace(" /", "/")


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
