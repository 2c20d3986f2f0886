import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.meters import read_meter


def hourly(header, cells):
    return "\n".join([header, *(f"2024-01-31 {hour:02}:00,{cell}" for hour, cell in enumerate(cells))])


def test_a_real_file_is_what_pandas_makes_of_it(data):
    path = data / "meters/DEOK_hourly.csv"
    series = pd.read_csv(path, index_col=0, parse_dates=True).DEOK_MW
    expected = series[~series.index.duplicated()].sort_index().asfreq("h")
    meter = read_meter(path)
    assert np.array_equal(meter.times, expected.index)
    assert np.array_equal(meter.values, expected, equal_nan=True)
    assert "4, first at 2014-11-02 02:00" in meter.repairs[1]
    assert "9, first at 2012-03-11 03:00" in meter.repairs[2]


def test_a_real_file_with_several_loads(data):
    path = data / "meters/smard_lu_2024_complete.csv"
    with pytest.raises(InputError, match=r"several columns could be the load.*Gesamtverbrauch"):
        read_meter(path)
    meter = read_meter(path, time="Datum+Uhrzeit", value="Gesamtverbrauch")
    assert (np.nanmin(meter.values), np.nanmax(meter.values), len(meter.extras)) == (17.25, 203.5, 7)
    assert np.isnan(meter.extras["Sonstige Konventionelle [MWh]"]).sum() == 6 + 4


@given(st.dictionaries(st.integers(3, 60), st.none() | st.integers(0, 999), max_size=8), st.randoms())
def test_readings_keep_their_times_and_nothing_is_filled_in(write, more, random):
    readings = dict.fromkeys(range(-9, 3), 5) | more
    start = np.datetime64("2024-01-31T00:00")
    rows = [f"{start + 15 * k},{'' if value is None else value}" for k, value in readings.items()]
    random.shuffle(rows)
    meter = read_meter(write("\n".join(["time,kW", *rows])))
    assert (meter.step_s, meter.readings, meter.times[9]) == (900, len(rows), start)
    expected = np.array([readings.get(k) for k in range(-9, max(readings) + 1)], float)
    assert np.array_equal(meter.values, expected, equal_nan=True)


def test_offsets_make_a_clock_change_regular(write):
    clocks = ["01:00+02:00", "02:00+02:00", "02:00+01:00", "03:00+01:00"]
    meter = read_meter(write("".join(f"2024-10-27T{clock},{k}\n" for k, clock in enumerate(clocks))))
    assert meter.values.tolist() == [0, 1, 2, 3]
    assert str(meter.times[0]) == "2024-10-26T23:00:00"


@pytest.mark.parametrize(
    ("minutes", "sorted_"), [((45, 30, 15, 0), True), ((0, 15, 30, 0, 15, 30, 45), False)]
)
def test_newest_first_is_a_repair_but_a_repeated_hour_is_no_disorder(write, minutes, sorted_):
    meter = read_meter(write("".join(f"2024-01-31 02:{minute:02},{minute}\n" for minute in minutes)))
    assert meter.values.tolist() == [0, 15, 30, 45]
    assert ("The rows were put in order of time." in meter.repairs) == sorted_


def test_a_logger_that_is_a_little_late(write):
    clocks = ["00:00:02", "00:15:00", "00:29:57", "00:45:04", "01:00:01"]
    meter = read_meter(write("".join(f"2024-01-31 {clock},1\n" for clock in clocks)))
    assert (meter.step_s, str(meter.times[0]), len(meter.times)) == (900, "2024-01-31T00:00:00", 5)


def test_daily_readings_in_a_column_called_time(write):
    assert read_meter(write("time,load\n2024-01-01,0.5\n2024-01-02,1\n")).step_s == 86400


def test_a_row_for_each_day(write):
    clocks = [f"{(k // 2) % 24}:{k % 2 * 30:02}" for k in range(1, 49)]
    days = [
        f"7,{day}/01/2024," + ",".join(str(48 * n + k) for k in range(48)) for n, day in enumerate((30, 31))
    ]
    meter = read_meter(write("\n".join(["Customer,date," + ",".join(clocks), *days])))
    assert meter.values.tolist() == list(range(96))
    assert [str(meter.times[k]) for k in (0, -1)] == ["2024-01-30T00:30:00", "2024-02-01T00:00:00"]


def test_a_bill_with_details_above_it(write):
    rows = [f"Electric usage,2024-01-31,0{h}:00,0{h}:59,0.{h + 1}5,kWh,$0.05," for h in range(3)]
    text = "Name,A CUSTOMER\nAccount Number,123456\n\nTYPE,DATE,START TIME,END TIME,USAGE,UNITS,COST,NOTES\n"
    meter = read_meter(write(text + "\n".join(rows)))
    assert (meter.name, meter.values.tolist()) == ("USAGE", [0.15, 0.25, 0.35])


def test_columns_that_cannot_be_the_load_are_extras(write):
    meter = read_meter(write(hourly("time,meter,Temperature,site A", ["9,4.5,10", "9,3,-9999", "9,2,30"])))
    assert meter.name == "site A"
    assert np.array_equal(meter.values, [10, np.nan, 30], equal_nan=True)
    assert meter.extras["Temperature"].tolist() == [4.5, 3, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (hourly("time,a,b", ["1,5", "4,3", "2,9"]), "several columns could be the load"),
        (hourly("time,a,b", ["1,5", "4,x", "2,9"]), "line 3, 'b': 'x' is not a number"),
        (hourly("time,a", [1]), "only one time"),
        (hourly("time,a", [1, 2, 3]) + "\n2204-01-31 00:00,4", "mistyped"),
        (hourly("time,a", [1, 2, 3]) + "\n,4", "line 5, 'time': the time is missing"),
        (hourly("time,a", [1, 2, 3]) + hourly("", [4, 5, 6]), "several meters"),
        (hourly("time,a", range(9)) + "\n2024-01-31 08:15,1\n2024-01-31 08:30,1", "not evenly spaced"),
        ("time,a\n2024-01-01,1\n2024-02-01,2\n2024-03-01,3\n", "monthly"),
        ("time,a\n0,1\n1,2\n", "has no dates"),
    ],
    ids=range(9),
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_meter(write(text))
