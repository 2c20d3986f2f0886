"""Units as they are written in the names of columns and attributes."""

from vecsim.model.units import parse

_WORDS = {
    "secs": "s", "second": "s", "msec": "ms", "millis": "ms", "milliseconds": "ms", "microseconds": "us",
    "nanoseconds": "ns", "mins": "min", "kbits": "kbit", "mbits": "Mbit", "gbits": "Gbit", "kilobits": "kbit",
    "megabits": "Mbit", "kbyte": "kB", "kbytes": "kB", "kilobytes": "kB", "mbyte": "MB", "mbytes": "MB",
    "megabytes": "MB", "gigabytes": "GB",
}  # fmt: skip
# Names are often all in lower case, where these mean bytes as often as bits.
_AMBIGUOUS = ("b", "kb", "mb", "gb")


def scale_of(unit: str, kind: str) -> float | None:
    """The SI value of one `unit` of a kind of quantity, or None if it is not clearly such a unit."""
    if not unit[:1].isalpha() or unit in _AMBIGUOUS:
        return None
    try:
        return parse(f"1 {_WORDS.get(unit.casefold(), unit)}", kind)
    except ValueError:
        return None


def seconds_in(unit: str) -> float | None:
    return scale_of(unit, "time")
