import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.delimited import find_layout
from vecsim.readers.numbers import read_numbers
from vecsim.readers.tables import read_table

CLEAN = "site,height,load\nA,12.5,1200.25\nB,-3,980\nC,0.75,1500\n"
SAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "title": "Sites, as of spring\n\n" + CLEAN,
    "details": "sep=,\n# Exported: 2024-01-31\nAccount,12345\n" + CLEAN,
    "details from a spreadsheet": "Account,12345,\n,,\n" + CLEAN,
    "group names": "Where,Values,\n" + CLEAN,
    "commented header": "# " + CLEAN,
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("B,", "\n  \n,,\nB,"),
    "total": CLEAN + "Total,10.25,3680.25\n",
    "repeated header": CLEAN.replace("B,", "site,height,load\nB,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "thousands commas": 'site, height, load\nA, 12.5, "1,200.25"\nB, -3, 980\nC, 0.75, "1,500"\n',
    "thousands points": "site;height;load\nA;12,5;1.200,25\nB;(3);980\nC;0,75;1.500\n",
    "thousands spaces": "site;height;load\nA;12,5;1\u00a0200,25\nB;\u22123;980\nC;0,75;1 500\n",
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "another code page": CLEAN.replace("A,", "Köln,").encode("cp1252"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(write, how):
    table = read_table(write(SAVED[how]))
    assert read_numbers(table, table.named("Height")).tolist() == [12.5, -3, 0.75]
    assert read_numbers(table, table.named("load")).tolist() == [1200.25, 980, 1500]


def test_without_a_header_no_row_is_lost(write):
    table = read_table(write("2024-01-31;00:00;3,5\n2024-01-31;00:15;4\n"))
    assert not table.has_header
    assert read_numbers(table, table.named(3)).tolist() == [3.5, 4]


def test_a_row_of_units_joins_the_names(write):
    assert read_table(write("time,size,wait_ms\ns,kB,ms\n1,2,3\n")).names == [
        "time (s)",
        "size (kB)",
        "wait_ms",
    ]


def test_other_columns_settle_whether_a_point_separates_thousands(write):
    assert read_numbers(read_table(write("a;b\n1.200;0,5\n2.400;1,25\n")), 0).tolist() == [1200, 2400]
    assert read_numbers(read_table(write("a;b\n1.200;0.5\n2.400;1.25\n")), 0).tolist() == [1.2, 2.4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3,about 4\n5,6\n", "line 4, 'b': 'about 4' is not a number"),
        ("a,b\n1,2\n3,inf\n", "line 3.*infinite"),
        ("a;b\n1;2,5\n3;4.5\n", "decimal commas .* mixed with decimal points"),
        ("a;b\n1;1.200\n3;980\n", "decimal mark or a thousands separator"),
        ('a,b\n1,"1,200"\n3,"2,400"\n', "decimal mark or a thousands separator"),
        ("a,b\n1,2,5\n3,4,5\n", "line 2: has 3 cells"),
        ("a,b,c,d\n1,2,3,4\n1,3,4\n1,2,3,4\n1,2,3,4\n", "line 3: has 3 cells"),
        ("a,b,c\n" + "1,2,x\n" * 300 + '1,2,"x\n3,4,y\n', "line 302: a quote is opened"),
        ("a,b\n", "no rows"),
        (" \n", "empty"),
        ("a,b\n1,2\n".encode("utf-16"), "save it as UTF-8"),
        (b"PK\x03\x04", "save the sheet as CSV"),
        (b"PAR1 and no more", "Parquet data is damaged"),
        ("1," * 3000, "more than 2,000 columns"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_numbers(read_table(write(text)), 1)


@pytest.mark.parametrize("text", ["# a  \n  \n" * 50, "1" * 900_000 + ",2", "a" * 2_000_000], ids=range(3))
def test_odd_files_are_refused(write, text):
    with pytest.raises(InputError, match=r"no rows|field limit|line of more than"):
        read_table(write(text))


def test_an_unknown_column_gets_a_suggestion(write):
    with pytest.raises(InputError, match="did you mean 'height'"):
        read_table(write(CLEAN)).named("heigth")


@given(
    st.lists(
        st.tuples(st.floats(-1e9, 1e9), st.text('ab ,;"é', max_size=6), st.integers(0, 999)), min_size=2
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back_by_both_readers(write, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("x", "note", "n"), *rows])
    path = write(text.getvalue())
    layout = find_layout(path)
    assert [column.to_pylist() for column in layout.read([0, 2])] == [
        column.to_pylist() for column in layout._read_any([0, 2])
    ]
    assert np.array_equal(read_numbers(read_table(path), 2), [n for _, _, n in rows])
