"""A user's table, in delimited text or Parquet, and its columns by name."""

import os
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.errors import InputError, suggest
from vecsim.model.arrays import Ints
from vecsim.readers.delimited import Layout, find_layout, usual_kind
from vecsim.readers.files import MAX_EXPANSION, Location, beginning, expands_too_much
from vecsim.readers.formats import format_of
from vecsim.readers.spelling import MISSING, Kind, fold, key, kind_of, unit_after

MAX_PARQUET_ROWS = 100_000_000
_SAMPLE_ROWS = 100

Columns = Mapping[str, str | int]
"""Columns named by hand: a role, such as `latitude`, and the column's name or number (from 1)."""


@dataclass
class Table:
    """Columns are numbered from 0 and read only when they are asked for."""

    path: Location
    names: list[str]  # "column 1", "column 2"... where the file has none
    sample: list[list[str]]  # the first cells of each column
    layout: Layout | None  # None for Parquet
    _read: Callable[[Sequence[int]], list[pa.ChunkedArray]]
    _loaded: dict[int, pa.ChunkedArray] = field(default_factory=dict)

    @property
    def has_header(self) -> bool:
        return self.layout is None or self.layout.header is not None

    @cached_property
    def kinds(self) -> list[Kind]:
        return [usual_kind(map(kind_of, cells)) for cells in self.sample]

    def load(self, columns: Iterable[int | None]) -> None:
        """Read several columns in one pass over the file."""
        new = sorted({column for column in columns if column is not None} - self._loaded.keys())
        if new:
            self._loaded.update(zip(new, self._read(new), strict=True))

    def take(self, column: int) -> pa.ChunkedArray:
        """A column's cells, with nulls for the missing ones. The table lets go of them, to save memory."""
        self.load([column])
        cells = self._loaded.pop(column)
        return pa.chunked_array(map(_cleaned, cells.chunks), pa.string()) if _is_text(cells.type) else cells

    def labels(self, column: int) -> tuple[Ints, list[str]]:
        """A number for each row (-1 for an empty cell), and the labels in their order of appearance."""
        self.load([column])
        cells = self._loaded.pop(column).cast(pa.string()).fill_null("").dictionary_encode().combine_chunks()
        numbers: dict[str, int] = {"": -1}
        labels = (unicodedata.normalize("NFC", label.strip()) for label in cells.dictionary.to_pylist())
        renumbered = np.array([numbers.setdefault(label, len(numbers) - 1) for label in labels], np.int32)
        return renumbered[cells.indices.to_numpy()], list(numbers)[1:]

    def named(self, name: object) -> int:
        """The column that a user names, or numbers from 1."""
        text = str(name)
        for spelling in (str.strip, fold, key, lambda whole: key(re.split(r"[\[(]", whole)[0])):
            found = [j for j, other in enumerate(self.names) if spelling(other) == spelling(text)]
            if len(found) > 1:
                raise self.error(f"{len(found)} columns are called '{text}'; give the column's number")
            if found:
                return found[0]
        if text.isdecimal() and len(text) < 9 and 1 <= int(text) <= len(self.names):
            return int(text) - 1
        raise self.error(f"has no column '{text}'; {suggest(text, self.names)}")

    def by_hand(self, columns: Columns | None, roles: Collection[str]) -> dict[str, list[int]]:
        """The columns that a user gives to roles. `Date+Time` joins two for the role `time`."""
        chosen = {}
        for role, name in (columns or {}).items():
            if role not in roles:
                raise self.error(
                    f"'{role}' is not a role that a column can have here; {suggest(role, roles)}"
                )
            joined = role == "time" and str(name) not in self.names
            chosen[role] = [self.named(part) for part in (str(name).split("+") if joined else [name])]
        return chosen

    def find(self, stems: str, units: Callable[[str], object] | None = None) -> int | None:
        """The column with the earliest of the names in `stems`, alone or followed by a unit.

        Anything in brackets passes for a unit; without brackets, whatever `units` accepts.
        """
        for stem in stems.split():
            found = []
            for j, name in enumerate(self.names):
                if (unit := unit_after(name, stem)) is None:
                    continue
                if not unit or key(re.split(r"[\[(]", name)[0]) == stem or (units and units(unit)):
                    found.append(j)
            if len(found) > 1 and key(self.names[found[0]]) == key(self.names[found[1]]):
                raise self.error(f"two columns are called '{self.names[found[0]]}'; give the column's number")
            if found:
                return found[0]
        return None

    def unit(self, column: int, stems: str) -> str:
        """The unit in a column's name: in brackets, after one of `stems`, or else after the last `_`."""
        name = self.names[column]
        if bracketed := re.search(r"[\[(]([^\[(]*)[\])]$", name):
            return bracketed[1].strip()
        units = [unit for stem in stems.split() if (unit := unit_after(name, stem)) is not None]
        return min(units, key=len) if units else "".join(re.split(r"[_ ]", name)[1:][-1:])

    def error(
        self, problem: str, row: int | np.integer | None = None, column: int | None = None
    ) -> InputError:
        where = str(self.path)
        if row is not None and self.layout:
            where += f", line {next(islice(self.layout.rows(), int(row), None))[0]}"
        elif row is not None:
            where += f", row {row + 1}"
        if column is not None:
            where += f", '{self.names[column]}'"
        return InputError(f"{where}: {problem}")

    def lacks(self, what: str, example: str) -> InputError:
        """The error for a column that was not found."""
        names = ", ".join(name[:40] for name in self.names[:30])
        among = f"among {names}" if self.has_header else f"among its {len(self.names)} (there is no header)"
        return self.error(f"cannot tell which column holds {what} {among}; name it, as in {example}")


def _is_text(kind: pa.DataType) -> bool:
    return any(test(kind) for test in (pa.types.is_string, pa.types.is_large_string, pa.types.is_dictionary))


def _cleaned(cells: pa.Array) -> pa.Array:
    cells = cells.cast(pa.string())
    if not pc.all(pc.string_is_ascii(cells)).as_py():
        cells = pc.replace_substring(pc.utf8_normalize(cells, "NFKC"), "\N{MINUS SIGN}", "-")
    cells = pc.ascii_trim_whitespace(cells)
    return pc.if_else(pc.is_in(pc.ascii_lower(cells), pa.array(MISSING)), None, cells)


def read_table(path: Location) -> Table:
    if (found := format_of(path)) != "table":
        raise InputError(f"{path}: expected a table (CSV or Parquet), but this is {found.upper()}")
    if beginning(path).startswith("PAR1"):
        return _read_parquet(path)
    layout = find_layout(path)
    header = layout.header or [""] * layout.width
    names = [" ".join(name[:500].split()) or f"column {j + 1}" for j, name in enumerate(header)]
    rows = [cells for _, cells in islice(layout.rows(), _SAMPLE_ROWS)]
    return Table(
        path, names, [[row[j].strip() for row in rows] for j in range(len(names))], layout, layout.read
    )


def _read_parquet(path: Location) -> Table:
    import pyarrow.parquet

    def read(columns: Sequence[int] | None) -> list[pa.ChunkedArray]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                if not 0 < file.metadata.num_rows <= MAX_PARQUET_ROWS:
                    raise InputError(f"{path}: must have from 1 to {MAX_PARQUET_ROWS:,} rows")
                cells = file.metadata.num_rows * file.metadata.num_columns
                if expands_too_much(os.path.getsize(path), 8 * cells):
                    raise InputError(f"{path}: expands more than {MAX_EXPANSION} times; save it as CSV")
                names[:] = file.schema_arrow.names
                if columns is None:
                    return next(file.iter_batches(_SAMPLE_ROWS)).columns
                table = file.read([names[column] for column in columns], use_threads=False)
                return [table[names[column]] for column in columns]
        except (pa.ArrowException, OSError, KeyError, UnicodeError) as error:
            raise InputError(f"{path}: the Parquet data is damaged or cut short ({error})") from None

    names: list[str] = []
    sample = [["" if cell is None else str(cell) for cell in cells.to_pylist()] for cells in read(None)]
    return Table(path, names, sample, None, read)
