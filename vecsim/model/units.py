"""Quantities with units, read into SI."""

import math
import re
from collections.abc import Callable

from vecsim.errors import suggest

Scale = float | Callable[[float], float]


def _prefixed(unit: str, prefixes: str, scale: float = 1.0) -> dict[str, Scale]:
    factors = {"n": 1e-9, "u": 1e-6, "m": 1e-3, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
    return {unit: scale, **{prefix + unit: factors[prefix] * scale for prefix in prefixes}}


def _from_dbm(level: float) -> float:
    return 10 ** (level / 10) / 1e3


_SIZES = (
    _prefixed("bit", "kMGT")
    | _prefixed("b", "kMGT")
    | _prefixed("B", "kMGT", 8)
    | {"KB": 8e3, "bits": 1.0, "byte": 8.0, "bytes": 8.0, "KiB": 2.0**13, "MiB": 2.0**23, "GiB": 2.0**33}
)
_TIMES = (
    _prefixed("s", "num")
    | {"\N{MICRO SIGN}s": 1e-6, "\N{GREEK SMALL LETTER MU}s": 1e-6, "sec": 1.0, "seconds": 1.0}
    | {"min": 60.0, "minutes": 60.0, "h": 3600.0, "hour": 3600.0, "hours": 3600.0}
    | {"d": 86400.0, "day": 86400.0, "days": 86400.0, "week": 604800.0, "weeks": 604800.0}
)
UNITS: dict[str, dict[str, Scale]] = {
    "time": _TIMES,
    "size": _SIZES,
    "data rate": {f"{unit}/s": scale for unit, scale in _SIZES.items()} | _prefixed("bps", "kMGT"),
    "frequency": _prefixed("Hz", "kMGT"),
    "rate": {"/s": 1.0, "/ms": 1e3, "/min": 1 / 60, "/h": 1 / 3600, "/d": 1 / 86400, "Hz": 1.0},
    "length": _prefixed("m", "mk") | {"cm": 0.01},
    "speed": {"m/s": 1.0, "km/h": 1 / 3.6, "kph": 1 / 3.6, "mph": 0.44704},
    "power": _prefixed("W", "umkM") | {"dBm": _from_dbm, "dBW": lambda level: _from_dbm(level + 30)},
    "noise density": {"dBm/Hz": _from_dbm, "W/Hz": 1.0},
    "energy": _prefixed("J", "umkM") | _prefixed("Wh", "mkM", 3600),
    "level": {"dB": 1.0},
    "mass": {"kg": 1.0},
    "force": _prefixed("N", "k"),
    "number": {"": 1.0, "%": 0.01},
}
USUAL_UNITS = {
    "time": "s", "size": "Mbit", "data rate": "Mbit/s", "frequency": "GHz", "rate": "/s", "length": "m",
    "speed": "km/h", "power": "W", "noise density": "dBm/Hz", "energy": "J", "level": "dB", "mass": "kg",
    "force": "N", "number": "",
}  # fmt: skip
_QUANTITY = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*)", re.ASCII | re.DOTALL)
LARGEST = 1e30


def parse(text: object, kind: str) -> float:
    """The SI value of a quantity such as `3 Mbit`. Raises ValueError with the likely fix."""
    usual = USUAL_UNITS[kind]
    plain = str(text).replace("\N{MINUS SIGN}", "-").strip()
    match = _QUANTITY.fullmatch(plain)
    if match is None:
        raise ValueError(f"expected a {kind} such as '{f'2 {usual}'.strip()}', not {text!r}")
    number, unit = match[1], "".join(match[2].split())
    if re.match(r"[,']?\d", unit):
        raise ValueError(f"write '{plain}' with a decimal point and no thousands separator")
    if not unit and kind != "number":
        raise ValueError(f"{number} needs a unit, for example '{number} {usual}'")
    scale = _scale(unit, kind)
    try:
        value = scale(float(number)) if callable(scale) else float(number) * scale
    except OverflowError:
        value = math.inf
    if not abs(value) <= LARGEST:
        raise ValueError(f"'{plain}' is too large")
    return value


def _scale(unit: str, kind: str) -> Scale:
    units = UNITS[kind]
    if unit in units:
        return units[unit]
    for other, others in UNITS.items():
        if unit in others:
            raise ValueError(f"'{unit}' is a unit of {other}, but this is a {kind}" + _such_as(kind))
    # Letter case is forgiven unless it carries the meaning, as in mW and MW, or b and B.
    alike = [name for name in units if name.casefold() == unit.casefold()]
    if len({units[name] for name in alike}) == 1 and "Bps" not in unit:
        return units[alike[0]]
    if len(alike) > 1:
        raise ValueError(f"'{unit}' is ambiguous: write {' or '.join(alike)}")
    if kind == "number":
        raise ValueError(f"expected a plain number, without '{unit}'")
    raise ValueError(f"unknown unit '{unit}' for a {kind}; {suggest(unit.replace('Bps', 'B/s'), units)}")


def _such_as(kind: str) -> str:
    return "" if kind == "number" else f" (for example {USUAL_UNITS[kind]})"


def to_si(text: object) -> tuple[float, str] | None:
    """The SI value and kind of a quantity of any kind, or None if it is not one."""
    match = _QUANTITY.fullmatch(str(text).strip())
    for kind, units in UNITS.items():
        if match and "".join(match[2].split()) in units:
            return parse(text, kind), kind
    return None
