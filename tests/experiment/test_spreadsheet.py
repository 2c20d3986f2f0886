import csv
import io

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from vecsim.experiment.spreadsheet import csv_text


def cells(frame):
    return list(csv.reader(io.StringIO(csv_text(frame), newline="")))


def test_formulas_become_text_and_numbers_stay_numbers():
    written = ["=1+1", "+x", "-174 dBm", "@a", " =2", "\tb", "<b>x", "a_b%", -3, "-3", "-1.5e3"]
    found = cells(pd.DataFrame({"=head": written, "number": -3.5}))
    assert found[0] == ["'=head", "number"]
    assert [row[0] for row in found[1:]] == [f"'{text}" for text in written[:6]] + list(map(str, written[6:]))
    assert {row[1] for row in found[1:]} == {"-3.5"}


@given(st.text('=+-@\t\r\n,;" a', min_size=1))
def test_no_text_starts_a_formula_or_leaves_its_cell(text):
    _, (cell, number) = cells(pd.DataFrame({"label": [text], "n": [1]}))
    assert cell in (text, f"'{text}") and number == "1"
    assert not cell.lstrip().startswith(("=", "+", "-", "@"))
