import pytest

from vecsim.errors import InputError
from vecsim.readers.task_logs import read_task_log
from vecsim.readers.traces import read_trace


@pytest.mark.parametrize(
    "text",
    [
        "time,vehicle,size_kB,cycles,deadline_ms\n7,b,250,2e9,1500\n5.5,a,125,1e9,100\n",
        "Arrival (ms);Vehicle ID;Size (Mbit);Cycles (G);Deadline [s]\n5500;a;1;1;0,1\n7000;b;2;2;1,5\n",
        "t,car,size,megacycles,deadline\n5.5,a,125 kB,1000,100ms\n7,b,2 Mbit,2000,1.5 s\n",
        "time,vehicle,bytes,cycles_per_bit,deadline\ns,,,,ms\n5.5,a,125000,1000,100\n7,b,250000,1000,1500\n",
    ],
    ids=range(4),
)
def test_units_come_from_the_header_or_the_cells(write, text):
    log = read_task_log(write(text))
    assert (log.start_s, log.time_s.tolist(), log.vehicle) == (5.5, [0, 1.5], ["a", "b"])
    assert (log.size_bit.tolist(), log.cycles.tolist()) == ([1e6, 2e6], [1e9, 2e9])
    assert log.deadline_s == pytest.approx([0.1, 1.5])
    assert log.importance is log.result_bit is None


def test_columns_by_hand(write):
    log = read_task_log(write("when,up_MB,down_kB\n1,2,3\n"), {"time": "when", "size": "up_MB", "result": 3})
    assert (log.size_bit[0], log.result_bit[0]) == (16e6, 24e3)


def test_clock_times_line_up_with_a_trace(write):
    log = read_task_log(write("time\n2024-01-31 11:00:30+01:00\n2024-01-31 11:00:40+01:00\n"))
    trace = read_trace(write("id,time,lat,lon\na,1706695200,47.3,8.5\n"))
    assert (log.time_s + log.start_s - trace.start_s).tolist() == [30, 40]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,size\n1,200\n", "line 2, 'size': 200 has no unit"),
        ("time,deadline\n1,2 s\n2,3 s\n3,4\n", "line 4, 'deadline': 4 has no unit"),
        ("time,size_mb\n1,200\n", "ambiguous"),
        ("time,size_ms\n1,200\n", "not a unit of size"),
        ("time,size_kB\n1,-2\n", "above 0"),
        ("time,size_kB\n1,2\n2,\n", "line 3, 'size_kB': the value is missing"),
        ("time,size_kB\n1,big\n", "'big' is not a number"),
        ("time,size_kB,deadline_in_frames\n1,2,3\n", "not a unit of deadline"),
        ("1,200\n2,300\n", "no header"),
    ],
)
def test_faults_are_named(write, text, message):
    with pytest.raises(InputError, match=message):
        read_task_log(write(text))
