"""A table of hardware designs and the detection accuracy measured on each."""

import numpy as np

from vecsim.model.arrays import Floats
from vecsim.readers.files import Location
from vecsim.readers.numbers import complete, read_numbers, read_quantities
from vecsim.readers.spelling import key
from vecsim.readers.tables import Table, read_table

_COLUMNS = {
    "off-chip bandwidth": "bandwidth",
    "area efficiency": "efficiency",
    "throughput": "throughput",
    "accuracy": "accuracy",
}


def hardware_columns(table: Table) -> list[list[int]]:
    """The candidates for each of the four columns."""
    keys = [key(name) for name in table.names]
    return [
        [j for j, name in enumerate(keys) if key(whole) in name]
        or [j for j, name in enumerate(keys) if word in name]
        for whole, word in _COLUMNS.items()
    ]


def read_hardware(path: Location) -> tuple[Floats, Floats]:
    """Off-chip bandwidth, area efficiency and throughput [n, 3], in the file's units, and accuracy [n]."""
    table = read_table(path)
    candidates = hardware_columns(table)
    for name, found in zip(_COLUMNS, candidates, strict=True):
        if len(found) != 1:
            raise table.error(f"needs one column called '{name}', and has {', '.join(table.names[:30])}")
    *features, last = (found[0] for found in candidates)
    table.load([*features, last])
    percent = "%" in table.names[last] or key(table.names[last]).endswith(("pct", "percent"))
    accuracy = complete(table, last, read_quantities(table, last, {"%": 0.01}.get, 0.01 if percent else 1.0))
    if (wrong := (accuracy <= 0) | (accuracy > 1)).any():
        raise table.error(
            "must be above 0 and at most 1; for percentages, add (%) to the header", wrong.argmax(), last
        )
    return np.column_stack([complete(table, j, read_numbers(table, j)) for j in features]), accuracy
