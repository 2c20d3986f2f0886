"""CSV in which users' text stays text when a spreadsheet opens it."""

import re

import pandas as pd

_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def csv_text(frame: pd.DataFrame) -> str:
    """The table with an apostrophe before each cell that would be read as a formula."""
    safe = frame.copy()
    for column in frame.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"]):
        safe[column] = pd.Series([_as_text(cell) for cell in frame[column]], frame.index, dtype=object)
    # With this line ending a carriage return inside a cell is quoted too.
    return safe.rename(columns=_as_text).to_csv(index=False, lineterminator="\r\n")


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
