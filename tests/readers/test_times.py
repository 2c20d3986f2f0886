import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.tables import read_table
from vecsim.readers.times import find_time, read_time

AFTERNOON = datetime.datetime(2024, 1, 31, 13, 45, tzinfo=datetime.UTC).timestamp()


def seconds(write, cells, header="time", order="auto"):
    table = read_table(write(f"{header};load\n" + "".join(f"{cell};1\n" for cell in cells)))
    return read_time(table, find_time(table), order).seconds.tolist()


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31 13:45", "2024-01-31T13:45:00.000Z", "2024-01-31 14:45:00+01", "2024-01-31 08:45:00 -0500",
        "2024-01-31 14:45 CET", "2024-01-31 13:45:00 +0000 UTC", "2024/1/31 13:45", "31/01/2024 13:45:00",
        "1/31/24 1:45 PM", "31.01.2024, 13:45", "31-Jan-24 13:45", "January 31st, 2024 1:45 p.m.",
        "Wed, 31 Jan 2024 13:45:00 GMT", "31JAN2024:13:45:00", "2024年1月31日 13:45", "20240131T134500Z",
        "20240131134500", "202401311345", "31.01.2024 13:45 - 31.01.2024 14:00", "1706708700",
        "1706708700000", "1706708700000000000", "45322.5729166667", "Wed Jan 31 13:45:00 2024",
        "Wed Jan 31 14:45:00 CET 2024",
    ],
)  # fmt: skip
def test_spellings_of_one_moment(write, cell):
    assert seconds(write, [cell]) == [AFTERNOON]


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("Date;Time", "31/01/2024;13:45"),
        ("Date;Time", "20240131;134500"),
        ("Uhrzeit;Datum", "13:45;31.01.2024"),
        ("Date;Start;End", "2024-01-31;1:45 PM;2:00 PM"),
        ("Date;Time", "2024-01-31 00:00:00;13:45-14:00"),
        ("date;time", "20240131;13:45:00"),
        ("year;month;day;hour;minute", "2024;1;31;13;45"),
        ("T (degC);Date Time", "4.5;2024-01-31 13:45"),
    ],
)
def test_times_in_several_columns(write, header, cell):
    assert seconds(write, [cell], header) == [AFTERNOON]


def test_numbered_hours_and_periods(write):
    hours = seconds(write, [f"2024-01-31;{hour}" for hour in range(1, 25)], "Date;Hour")
    assert hours[-1] == seconds(write, ["2024-01-31 24:00"])[0] == seconds(write, ["2024-02-01 12:00 AM"])[0]
    periods = seconds(write, [f"2024-01-31;{period}" for period in range(1, 49)], "Date;Period")
    assert periods[27] == AFTERNOON - 900


@given(
    st.lists(
        st.datetimes(datetime.datetime(1990, 1, 1), datetime.datetime(2060, 1, 1)), min_size=1, max_size=5
    ),
    st.sampled_from(["%d/%m/%Y %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p", "%d %b %Y %H:%M:%S.%f"]),
)
def test_one_telling_date_settles_the_whole_column(write, moments, form):
    moments = [*moments, datetime.datetime(2024, 1, 31)]
    expected = [moment.replace(tzinfo=datetime.UTC).timestamp() for moment in moments]
    assert seconds(write, [moment.strftime(form) for moment in moments]) == pytest.approx(expected, abs=1e-5)


def test_ambiguous_dates_need_the_option(write):
    cells = ["01/02/2024 00:00", "02/02/2024 00:00"]
    with pytest.raises(InputError, match=r"line 2.*'01/02/2024 00:00' is ambiguous.*dates: day-first"):
        seconds(write, cells)
    for order, days in (("day-first", 1), ("month-first", 31)):
        first, second = seconds(write, cells, order=order)
        assert second - first == days * 86400


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["13/01/2024 00:00", "01/13/2024 00:00"], "line 3.*no day 1 of month 13"),
        (["2024-01-31 10:00", "2024-01-31 11:00Z", "2024-01-31 12:00Z"], "line 2.*no zone"),
        (["2024-01-31 10:00 CST"], "ambiguous time zone"),
        (["2024-01-31 10:00", "soon", "2024-01-31 11:00"], "line 3.*'soon' is not a date"),
        (["2024-01-31 1O:00", "2024-01-31 11:00", "2024-01-31 12:00"], "line 2.*is not a date"),
        (["2024-01-31 27:00"], "not a time of day"),
        (["24-01-05 10:00", "24-01-06 10:00"], "may start with the year"),
        (["1706708700", "0", "1706708760"], "line 3.*decades before"),
    ],
)
def test_faults_are_named(write, cells, message):
    with pytest.raises(InputError, match=message):
        seconds(write, cells)


def test_times_without_dates(write):
    assert seconds(write, ["28800.5", "28801"]) == [28800.5, 28801]  # not a spreadsheet's days
    assert seconds(write, ["1500", "2500"], "time_ms") == [1.5, 2.5]
    assert seconds(write, ["1500 ms", "2 s"]) == [1.5, 2]
    assert seconds(write, ["23:59:30", "00:00:30"]) == [86370, 86430]
    assert seconds(write, ["17:00", "01:00"]) == [17 * 3600, 25 * 3600]
    assert seconds(write, ["01:00", "17:00"]) == [3600, 17 * 3600]


def test_times_of_day_without_colons_are_told_from_plain_seconds(write):
    clock_s = range(23 * 3600 + 3500, 24 * 3600 + 100, 5)
    digits = [f"{s // 3600 % 24:02}{s // 60 % 60:02}{s % 60:02}" for s in clock_s]
    assert seconds(write, digits) == list(clock_s)
    for plain in (range(80000, 80200, 5), range(80000, 80050), range(80000, 82000, 50)):
        assert seconds(write, plain) == list(plain)
