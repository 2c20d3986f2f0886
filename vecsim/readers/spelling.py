"""How people spell cells and column names."""

import re
import unicodedata
from collections import Counter
from functools import lru_cache
from typing import Literal

Kind = Literal["missing", "number", "datetime", "date", "clock", "point", "quantity", "text"]
DateOrder = Literal["auto", "day-first", "month-first"]

MISSING = (
    "", "nan", "-nan", "na", "n/a", "n.a.", "n/e", "nat", "null", "none", "<na>", "\\n", "-", "--", "?",
    "missing", "\N{EN DASH}", "\N{EM DASH}", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?",
)  # fmt: skip
_MONTH_NAMES = "jan|feb|mar mär mrz|apr|may mai|jun|jul|aug|sep|oct okt|nov|dec dez"
MONTHS = {name: month + 1 for month, names in enumerate(_MONTH_NAMES.split("|")) for name in names.split()}
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DATE = (
    r"(?:[a-z]{2,9}\.?,? )?(?:\d{1,4}[-/.年] ?\d{1,2}[-/.月] ?\d{1,4}日?"
    rf"|\d{{1,4}}(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*\d{{1,4}}"
    rf"|{_MONTH}[-/ ]\d{{1,2}}[a-z]{{0,2}}[-/, ]+\d{{2,4}})"
)
_CLOCK = r"\d{1,3}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:[ a-z+\-\N{EN DASH}(][^,;\t|]*)?"
_NUMBER = r"\(?[-+\N{MINUS SIGN}]?(?:\d[\d.,' ]*|[.,]\d+)(?:e[-+]?\d+)?[-)°]?"
_KINDS: dict[Kind, re.Pattern[str]] = {
    "datetime": re.compile(rf"(?:{_DATE}|\d{{8}})[ t,_:]+(?:{_CLOCK}|\d\d? ?[ap]m)|\d{{8}}t\d{{4,6}}z?"),
    "date": re.compile(_DATE),
    "clock": re.compile(_CLOCK),
    "number": re.compile(_NUMBER),
    "point": re.compile(r"point ?z? ?\(.*\)"),
    "quantity": re.compile(r"[-+]?\d[\d.,]* ?(?:[kmgt]i?)?(?:b|bits?|bytes?|[mu]?s|wh?|cycles|%)"),
}


@lru_cache(maxsize=1 << 12)
def kind_of(cell: str) -> Kind:
    """What a cell looks like. Reading it is stricter."""
    text = fold(cell[:100])
    if text in MISSING:
        return "missing"
    return next((kind for kind, pattern in _KINDS.items() if pattern.fullmatch(text)), "text")


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().casefold()


@lru_cache(maxsize=1 << 12)
def key(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", fold(name))


def unit_after(name: str, stem: str) -> str | None:
    """What follows `stem` in a name: 'kB' for size_kB, sizeKB or 'Size (kB)'. None for another name."""
    if not key(name).startswith(stem):
        return None
    letters = r"[\W_]*+".join(stem)
    plain = unicodedata.normalize("NFKC", name).strip()
    match = re.fullmatch(rf"[\W_]*+{letters}(?:[ _]in[ _])?(.*)", plain, re.IGNORECASE | re.DOTALL)
    return match[1].strip(" _-/,.:()[]") if match else None


def distinct(names: list[str]) -> list[str]:
    """The names, with its place in the list added to each that occurs twice."""
    counts = Counter(names)
    return [name if counts[name] == 1 else f"{name} #{k}" for k, name in enumerate(names)]
