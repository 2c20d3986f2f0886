import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vecsim.errors import InputError
from vecsim.readers.traces import read_trace

START = "$node_(0) set X_ 10\n$node_(0) set Y_ 20\n"


def at(time_s, command, node=0):
    return f'$ns_ at {time_s} "$node_({node}) {command}"\n'


def trips(path):
    tracks = read_trace(path).tracks
    points = np.column_stack([tracks.time_s, tracks.x_m, tracks.y_m])
    return [trip.tolist() for trip in np.split(points, tracks.first[1:-1])]


def test_a_node_waits_moves_is_turned_and_arrives(write):
    script = at(7, "setdest 60 60 20") + at(2, "setdest 110 20 10") + START + "$god_ set-dist 0 1 2\n"
    assert trips(write(script)) == [[[0, 10, 20], [2, 10, 20], [7, 60, 20], [9, 60, 60]]]


def test_one_move_lasts_until_its_arrival(write):
    assert read_trace(write(START + at(1, "setdest 110 20 10"))).duration_s == 11


def test_jumps_and_switches_split_trips(write):
    script = (
        at(0, "switch OFF") + at(0, "setdest 100 0 1e9") + at(1, "switch ON") + at(1, "setdest 200 0 10")
        + at(4, "set X_ 500") + at(4, "set Y_ 5") + at(6, "switch OFF") + at(7, "setdest 0 0 1e9")
    )  # fmt: skip
    assert trips(write(script)) == [[[1, 100, 0], [4, 130, 0]], [[4, 500, 5], [6, 500, 5]]]


def test_vehicles_of_sumos_exporter_exist_only_while_they_are_sampled(write):
    script = START + "".join(at(t, f"setdest {10 + 5 * t} 20 5") for t in range(12))
    script += (
        "$node_(1) set X_ 3\n$node_(1) set Y_ 4\n" + at(6, "setdest 3 4 0", 1) + at(7, "setdest 5 4 2", 1)
    )
    first, second = trips(write(script))
    assert first == [[t, 10 + 5 * t, 20] for t in range(12)]
    assert second == [[6, 3, 4], [7, 5, 4]]


def test_real_traffic_keeps_the_speeds_and_the_area_in_its_header(data):
    for trip in trips(data / "traces/low99-ct-unterstrass-1day.filt.7.adj.mob"):
        time_s, x_m, y_m = np.transpose(trip)
        assert (np.hypot(np.diff(x_m), np.diff(y_m)) <= 32.055 * np.diff(time_s) + 1e-6).all()
        assert 9.99 < x_m.min() <= x_m.max() < 4660.01


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 300), st.integers(0, 300), st.integers(0, 40))))
def test_positions_are_those_of_a_node_moved_second_by_second(write, moves):
    (trip,) = trips(write(START + "".join(at(t, f"setdest {x} {y} {speed}") for t, x, y, speed in moves)))
    time_s, x_m, y_m = np.transpose(trip)
    here, goal, speed = np.array([10.0, 20.0]), np.zeros(2), 0
    for now in range(60):
        assert [np.interp(now, time_s, x_m), np.interp(now, time_s, y_m)] == pytest.approx(here, abs=1e-6)
        for t, x, y, new_speed in moves:
            if t == now:
                goal, speed = np.array([x, y]), new_speed
        if distance := math.dist(here, goal):
            here = here + (goal - here) * min(1, speed / distance)


NUMBERS = (
    st.sampled_from(["0", "1", "2.5", "1e-320", "1e14", "1e9"])
    | st.floats().map(str)
    | st.floats(0, 99).map(str)
)
COMMANDS = st.one_of(
    st.builds("setdest {} {} {}".format, NUMBERS, NUMBERS, NUMBERS),
    st.builds("set {} {}".format, st.sampled_from(["X_", "Y_", "Z_"]), NUMBERS),
    st.sampled_from(["switch ON", "switch OFF", "start", "stop"]),
)
LINES = st.builds(at, NUMBERS, COMMANDS, st.integers(0, 2)) | st.text('$ns_ at"node(0);#{}\\\n', max_size=8)


@settings(max_examples=300)
@given(st.lists(LINES, max_size=8))
def test_any_script_gives_sound_trips_or_a_message(write, lines):
    try:
        found = trips(write(START + "".join(lines)))
    except InputError:
        return
    for trip in found:
        assert np.isfinite(trip).all()
        assert (np.diff(np.transpose(trip)[0]) > 0).all()


@pytest.mark.parametrize(
    "line",
    [
        at(1, "setdest 1,5 2 3"),
        at(1, "setdest 1 2"),
        at(1, "setdest 1 2 -3"),
        at("$t", "setdest 1 2 3"),
        at(1, "setdest 1 2 3", "$i"),
        '$ns_ at 1 "$node_(0) setd',
    ],
)
def test_a_movement_that_cannot_be_read_is_not_passed_over(write, line):
    with pytest.raises(InputError, match="line 3: cannot read"):
        read_trace(write(START + line))
