"""Columns of numbers, with decimal points or commas."""

import re
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from vecsim.model.arrays import Floats
from vecsim.readers.tables import Table


def _pattern(decimal: str, group: str) -> str:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+"
    return rf"^[-+]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?$"


_POINT, _COMMA = _pattern(".", ","), _pattern(",", ".")


def read_numbers(table: Table, column: int, cells: pa.ChunkedArray | None = None) -> Floats:
    """A column as finite floats, with NaN for missing cells. `cells` stands in for the column's own."""
    cells = table.take(column) if cells is None else cells
    if cells.type == pa.string():
        cells = _parse(table, column, cells)
    try:
        values = np.require(cells.cast(pa.float64(), safe=False).to_numpy(), requirements="W")
    except pa.ArrowException:
        raise table.error(f"holds {cells.type}, not numbers", column=column) from None
    if np.isinf(values).any():
        raise table.error("the number is infinite", np.isinf(values).argmax(), column)
    return values


def read_complete(table: Table, column: int) -> Floats:
    return complete(table, column, read_numbers(table, column))


def complete(table: Table, column: int, values: Floats) -> Floats:
    if np.isnan(values).any():
        raise table.error("the value is missing", np.isnan(values).argmax(), column)
    return values


def first_row(mask: pa.ChunkedArray) -> int:
    """The first row at which a mask is true, or -1."""
    return pc.index(mask, True).as_py()


def _parse(table: Table, column: int, cells: pa.ChunkedArray) -> pa.ChunkedArray:
    present = cells.slice(0, 1000).drop_null().to_pylist()
    semicolons = table.layout is not None and table.layout.separator == ";"
    fit_commas = all(re.match(_COMMA, cell) for cell in present)
    # Most columns need only a cast, or a comma replaced; a failure leads to the close look below.
    with suppress(pa.ArrowInvalid):
        if not fit_commas or not any(mark in "".join(present) for mark in (".," if semicolons else ",")):
            return cells.cast(pa.float64())
        if (
            not all(re.match(_POINT, cell) for cell in present)
            and first_row(pc.match_substring(cells, ".")) < 0
        ):
            return pc.replace_substring(cells, ",", ".").cast(pa.float64())
    written = cells
    cells = pc.replace_substring_regex(cells, r"^\((.*)\)$|^(.*\d)-$", r"-\1\2")  # as accountants write
    cells = pc.utf8_rtrim(cells, "°")
    not_point, not_comma = (pc.invert(pc.match_substring_regex(cells, form)) for form in (_POINT, _COMMA))
    if (row := first_row(pc.and_(not_point, not_comma))) >= 0:
        raise table.error(f"'{written[row].as_py()[:60]}' is not a number", row, column)
    comma_row, point_row = first_row(not_point), first_row(not_comma)
    if comma_row >= 0 and point_row >= 0:
        raise table.error(
            f"decimal commas ('{written[comma_row]}') are mixed with decimal points ('{written[point_row]}')",
            max(comma_row, point_row),
            column,
        )
    comma = comma_row >= 0 or (point_row < 0 and _has_decimal_commas(table, column, cells, semicolons))
    cells = pc.replace_substring_regex(cells, "[.' ]" if comma else "[,' ]", "")
    return pc.replace_substring(cells, ",", ".").cast(pa.float64())


def _has_decimal_commas(table: Table, column: int, cells: pa.ChunkedArray, semicolons: bool) -> bool:
    """Settle a column in which every cell, like 1,234, can be read both ways."""
    row = first_row(pc.match_substring_regex(cells, "[.,]"))
    if row < 0:
        return False
    others = [cell for sample in table.sample for cell in sample]
    shown = {
        bool(re.match(_COMMA, cell))
        for cell in others
        if bool(re.match(_COMMA, cell)) != bool(re.match(_POINT, cell))
    }
    if len(shown) == 1:
        return shown.pop()
    comma = "," in cells[row].as_py()
    # Plain hundreds among such cells suggest that the mark separates thousands.
    hundreds = first_row(pc.match_substring_regex(cells, r"^-?\d{3}$")) >= 0
    if semicolons and not hundreds:
        return comma
    if comma and hundreds and not semicolons:
        return False
    raise table.error(
        f"'{cells[row]}' may have a decimal mark or a thousands separator; "
        "save the numbers with decimal points and no thousands separators",
        row,
        column,
    )


def read_quantities(
    table: Table,
    column: int,
    scale_of: Callable[[str], float | None],
    bare_scale: float | None,
    cells: pa.ChunkedArray | None = None,
) -> Floats:
    """A column whose cells may carry units. `bare_scale` is for those that do not; None refuses them."""
    cells = table.take(column) if cells is None else cells
    units, rows = [""], np.zeros(len(cells), int)
    if cells.type == pa.string() and first_row(pc.match_substring_regex(cells, r"[\pL%]$")) >= 0:
        parts = pc.extract_regex(cells, r"(?s)^(?P<number>.*?) ?(?P<unit>[\pL%/]*)$").combine_chunks()
        encoded = parts.field("unit").dictionary_encode()
        units, rows = encoded.dictionary.to_pylist(), encoded.indices.fill_null(0).to_numpy()
        number = parts.field("number")
        cells = pc.if_else(pc.equal(number, ""), cells, pc.if_else(cells.is_null(), None, number))
    values = read_numbers(table, column, cells)
    scales = np.array([scale_of(unit) if unit else bare_scale for unit in units], float)[rows]
    unknown = np.isnan(scales) & ~np.isnan(values)
    if unknown.any():
        row = int(unknown.argmax())
        if unit := units[rows[row]]:
            raise table.error(f"'{unit}' is not a unit that fits this column, or is ambiguous", row, column)
        raise table.error(
            f"{values[row]:g} has no unit; put one in the header, as in size_kB or 'deadline (ms)', "
            "or in the cells",
            row,
            column,
        )
    return values * scales
