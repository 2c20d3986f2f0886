"""The layout of delimited text as people save it: the separator, the header and the rows that hold data."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from vecsim.errors import InputError
from vecsim.model.units import UNITS
from vecsim.readers.files import MB, Location, lines, open_bytes
from vecsim.readers.spelling import MISSING, Kind, fold, key, kind_of

MAX_BYTES = 4000 * MB
MAX_COLUMNS = 2000
_SAMPLE_LINES = 200
_DATES = ("datetime", "date")
_REMARK, _TOTAL = r"#(?:\s|#|$)|//|```", r"(?:(?:grand )?totals?|sum|summe|gesamt):?$"
_IS_REMARK, _IS_TOTAL = re.compile(_REMARK).match, re.compile(_TOTAL, re.IGNORECASE).match
_UNIT_WORDS = {fold(unit) for units in UNITS.values() for unit in units} | {
    *MISSING, "unit", "units", "deg", "degrees", "°", "°c", "°f", "utc", "cycles",
}  # fmt: skip

Row = tuple[int, list[str]]
"""The line on which a row starts, and its cells."""


@dataclass(frozen=True)
class Layout:
    path: Location
    separator: str
    header: list[str] | None
    width: int
    first_line: int
    spaced: bool  # whether spaces follow separators
    full: bool  # whether rows write out the empty cells at their end

    def rows(self) -> Iterator[Row]:
        """The rows of data, all of one width. Remarks, repeated headers and last totals are left out."""
        width, header = self.width, self.header and self.header[: self.width]
        totals: list[Row] = []
        for line, cells in _split(self.path, lines(self.path, MAX_BYTES), self.separator, self.first_line):
            if _IS_REMARK(cells[0].strip()) or cells[:width] == header:
                continue
            if len(cells) != width:
                if len(cells) == 1 and kind_of(cells[0]) == "text" and not re.search(r"\d[,;\t]", cells[0]):
                    continue
                if "".join(cells[width:]).strip():
                    raise InputError(
                        f"{self.path}, line {line}: has {len(cells)} cells, but the table has {width} "
                        f"columns; put quotes around a cell that contains {self.separator!r}"
                    )
                # A cell lost from the middle would shift the rest, and nothing tells which one it was.
                if 2 < len(cells) < width and self.full and not _IS_TOTAL(cells[0].strip()):
                    raise InputError(
                        f"{self.path}, line {line}: has {len(cells)} cells, but the table has {width} columns"
                    )
                cells = (cells + [""] * width)[:width]
            if _IS_TOTAL(cells[0].strip()):  # unless more data follows: it may be the name of a site
                totals.append((line, cells))
                continue
            if totals:
                yield from totals
                totals = []
            yield line, cells

    def read(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        """Some columns as text, in one pass."""
        return self._read_regular(columns) or self._read_any(columns)

    def _read_any(self, columns: Sequence[int]) -> list[pa.ChunkedArray]:
        chunks: list[list[pa.Array]] = [[] for _ in columns]
        rows = self.rows()
        while block := list(islice(rows, 2000)):
            for column, arrays in zip(columns, chunks, strict=True):
                arrays.append(pa.array([cells[column] for _, cells in block], pa.string()))
        return [pa.chunked_array(arrays, pa.string()) for arrays in chunks]

    def _read_regular(self, columns: Sequence[int]) -> list[pa.ChunkedArray] | None:
        """Arrow's far faster reading, which is right if every row is a full row of data."""
        if self.spaced or self.width == 1:
            return None
        wanted = [str(column) for column in {0, *columns}]
        reading = pa.csv.ReadOptions(
            use_threads=False, skip_rows=self.first_line - 1, column_names=list(map(str, range(self.width)))
        )
        parsing = pa.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True)
        typing = pa.csv.ConvertOptions(
            include_columns=wanted, column_types=dict.fromkeys(wanted, pa.string())
        )
        try:
            with open_bytes(self.path, MAX_BYTES) as stream:
                table = pa.csv.read_csv(stream, reading, parsing, typing)
        except pa.ArrowInvalid:
            return None
        for chunk in table["0"].chunks:
            first = pc.utf8_trim_whitespace(pc.unique(chunk))
            if pc.any(pc.match_substring_regex(first, f"(?i)^(?:$|{_REMARK}|{_TOTAL})")).as_py():
                return None
            if self.header and pc.any(pc.equal(first, self.header[0].strip())).as_py():
                return None
        # A stray quote swallows the lines after it, which only the other reader notices.
        with open_bytes(self.path, MAX_BYTES) as stream:
            breaks = sum(block.count(b"\n") for block in iter(lambda: stream.read(MB), b""))
        if not 0 <= table.num_rows + self.first_line - 1 - breaks <= 1:
            return None
        return [table[str(column)] for column in columns]


def _split(path: Location, text: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not empty."""
    text = islice(text, first_line - 1, None)
    if separator == " ":
        text = (line.replace("\t", " ").strip() for line in text)
    reader = csv.reader(text, delimiter=separator, skipinitialspace=True)
    line = first_line
    try:
        for cells in reader:
            end = first_line + reader.line_num
            if end - line > 1 and any(_holds_rows(cell, separator, len(cells)) for cell in cells):
                raise InputError(f"{path}, line {line}: a quote is opened here and not closed")
            if "".join(cells).strip():
                yield line, cells
            line = end
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}; is a quote left open?") from None


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    return any(line.count(separator) >= max(width - 1, 1) for line in cell.split("\n")[1:])


def find_layout(path: Location) -> Layout:
    text, size = [], 0
    for line in lines(path, MAX_BYTES):
        text.append(line)
        size += len(line)
        if len(text) >= _SAMPLE_LINES or size > MB:
            break
    separator = _separator(path, text)
    rows = list(_split(path, text, separator))
    if any(len(cells) > MAX_COLUMNS for _, cells in rows):
        raise InputError(f"{path}: has more than {MAX_COLUMNS:,} columns")
    kinds = [[kind_of(cell) for cell in cells] for _, cells in rows]
    data = [i for i, row in enumerate(kinds) if _values(row) and not _IS_REMARK(rows[i][1][0].strip())]
    while data and _IS_TOTAL(rows[data[-1]][1][0].strip()):
        data.pop()
    if not data:
        raise InputError(f"{path}: has no rows with numbers or times")
    # Titles come first, so the later rows show what data looks like.
    later = data[len(data) // 2 :]
    width = max(Counter(len(kinds[i]) for i in later).items(), key=lambda item: (item[1], item[0]))[0]
    usual = [usual_kind(kinds[i][j] for i in later if j < len(kinds[i])) for j in range(width)]
    starts = (
        i for i in data if _is_data(rows[i][1], kinds[i], usual) and not _is_detail(i, rows, kinds, usual)
    )
    start = next(starts, later[0])
    header = _header([cells for _, cells in rows[:start]], usual)
    if header:
        width = width if len(header) >= width >= _filled_width(header) else len(header)
    return Layout(
        path,
        separator,
        header and (header + [""] * width)[:width],
        width,
        first_line=rows[start][0],
        spaced=separator == " " or any(f'{separator} "' in line for line in text),
        full=sum(len(kinds[i]) >= width for i in later) > 0.9 * len(later),
    )


def usual_kind(kinds: Iterable[Kind]) -> Kind:
    counts = Counter(kind for kind in kinds if kind != "missing")
    if counts["datetime"] and counts["date"]:  # spreadsheets leave out the time at midnight
        return "datetime"
    return counts.most_common(1)[0][0] if counts else "missing"


def _values(kinds: Iterable[Kind]) -> int:
    return sum(kind not in ("text", "missing") for kind in kinds)


def _separator(path: Location, text: list[str]) -> str:
    """The separator that sets free the most numbers and times."""
    text = [line for line in text if line.strip() and not _IS_REMARK(line.strip())][-30:]

    def freed(separator: str) -> int:
        try:
            rows = [cells for line in text for _, cells in _split(path, [line], separator) if len(cells) > 1]
        except InputError:
            return 0
        if len(rows) < len(text) / 4:
            return 0
        return sum(_values(map(kind_of, cells[:50])) for cells in rows)

    # Commas come last, and so lose ties: 1,5;2,5 also splits at its commas.
    scores = {separator: freed(separator) for separator in "\t;|,"}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        return best
    one_column = all(kind_of(line) in _DATES for line in text[-2:])
    return " " if freed(" ") and not one_column else ","


def _is_data(cells: list[str], kinds: list[Kind], usual: list[Kind]) -> bool:
    """Whether a row is like the later ones. A row with one faulty cell is, so that the fault is reported."""
    columns = [j for j in range(min(len(kinds), len(usual))) if _values([usual[j]])]
    if 2 * len(kinds) < len(usual) or not columns:
        return False
    for j in columns:
        if usual[j] in _DATES and kinds[j] not in (*_DATES, "missing"):
            return len(kinds) == len(usual) and bool(re.match(r"\d+\D+\d+\D+\d", cells[j]))
    return kinds[columns[0]] == usual[columns[0]] or 2 * _values(kinds[j] for j in columns) > len(columns)


def _is_detail(i: int, rows: list[Row], kinds: list[list[Kind]], usual: list[Kind]) -> bool:
    """Whether a row such as `Account,12345` only looks like data, and the header is still to come."""
    if kinds[i][0] != "text" or _filled_width(rows[i][1]) > 2:
        return False
    above = [cells for _, cells in rows[:i]]
    return any(
        row.count("text") >= len(usual) - usual.count("missing") and cells not in above
        for (_, cells), row in zip(rows[i : i + 20], kinds[i:], strict=False)
    )


def _filled_width(cells: list[str]) -> int:
    return max((j + 1 for j, cell in enumerate(cells) if cell.strip()), default=0)


def _adds_to(name: str, unit: str) -> bool:
    return key(unit) not in ("", "unit", "units") and fold(unit) != re.split(r"[_ ]", fold(name))[-1]


def _header(above: list[list[str]], usual: list[Kind]) -> list[str] | None:
    """The nearest row of names above the data, with the units of a row between the two."""
    used = sum(kind != "missing" for kind in usual)
    units: list[str] = []
    for cells in reversed(above):
        names = [cells[0].lstrip("#/ "), *cells[1:]]
        if all(
            fold(name).strip("()[]") in _UNIT_WORDS or re.match(r"[\[(]|yyyy|dd\W", name) for name in names
        ):
            units = [name.strip("()[] ") for name in names]
        elif 2 * sum(bool(name.strip()) for name in names) >= used and len(names) >= min(used, 2):
            if cells[0].startswith("#") and len(names) != len(usual):
                continue
            if sum(kind_of(name) == "number" for name in names) > len(names) / 2 and len(names) != len(usual):
                continue
            units += [""] * len(names)
            return [
                f"{name} ({unit})" if _adds_to(name, unit) else name
                for name, unit in zip(names, units, strict=False)
            ]
    return units if len(units) == len(usual) else None
