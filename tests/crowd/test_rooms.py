import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import STAY
from vecsim.errors import InputError
from vecsim.model.streams import Streams


def test_the_way_out_goes_round_a_wall(scene):
    floor = scene(
        room__walls=[[[8.0, 0.0], [8.0, 9.0]]], room__exits=[{"at": [11.0, 1.0], "width": 0.6}]
    ).floor
    shortest = math.dist((5, 1), (8, 9.25)) + math.dist((8, 9.25), (11, 1))
    assert floor.way_out_m[floor.cell(5, 1)] == pytest.approx(shortest, rel=0.05)
    assert floor.headings[floor.cell(5, 1)] == pytest.approx(
        np.array([2.75, 8]) / math.hypot(2.75, 8), abs=0.05
    )


def test_everyone_finds_the_way_out_of_a_maze(scene):
    room = {
        "walls": [[[3.0, 0.0], [3.0, 9.0]], [[6.0, 11.0], [6.0, 2.0], [9.0, 2.0]]],
        "obstacles": [[[7.5, 6.0], [9.0, 6.0], [9.0, 8.0], [7.5, 8.0]]],
        "pillars": [{"at": [4.5, 5.5], "radius": 0.3}],
        "inlets": [],
    }
    maze = scene(room=room, people={"count": 40, "speed": "1.5 m/s"})
    assert Episode(maze, Streams(0), None).play(lambda _: STAY).evacuated == 40


@pytest.mark.parametrize("speed", [0.8, 1.34])
@pytest.mark.parametrize(
    "room",
    [
        {"exits": [{"at": [11.0, 5.5], "width": 0.8}]},
        {"walls": [[[6.0, 0.0], [6.0, 5.0]], [[6.0, 5.9], [6.0, 11.0]]]},
        {"walls": [[[6.0, 0.0], [6.0, 5.0]], [[6.0, 5.55], [6.0, 9.0]]]},  # a slit, and a way round
    ],
)
def test_the_last_walkers_do_not_stand_before_a_narrow_passage_for_ever(scene, room, speed):
    narrow = scene(
        room=room | {"inlets": []}, people={"count": 12, "speed": f"{speed} m/s"}, duration="5 min"
    )
    assert Episode(narrow, Streams(0), None).play(lambda _: STAY).evacuated == 12


def test_someone_who_pushed_through_a_door_walks_on_at_their_own_speed(placed):
    walls = [[[3.0, 0.0], [3.0, 5.1]], [[3.0, 5.9], [3.0, 11.0]]]
    episode = placed([(2, 5.5)], room__walls=walls, people__speed="0.5 m/s", duration="60 s")
    while not episode.over and episode.people["x"][0] < 9:
        episode.step()
    assert episode.people["vx"] == pytest.approx([0.5], abs=0.02)


@pytest.mark.parametrize("width", [0.8, 1.0, 1.2, 1.3])
def test_a_corridor_holds_a_file_of_people(scene, width):
    outline = [[0.0, 0.0], [30.0, 0.0], [30.0, width], [0.0, width]]
    room = {"outline": outline, "exits": [{"at": [30.0, width / 2], "width": width}], "inlets": []}
    episode = Episode(scene(room=room, people__count=25), Streams(0), None)
    assert abs(episode.people["y"] - width / 2).max() <= width / 2 - 0.3 + 1e-9
    assert episode.play(lambda _: STAY).evacuated == 25


def test_people_take_the_nearer_exit(placed):
    exits = [{"at": [11.0, 5.5], "width": 1.5}, {"at": [2.0, 0.0], "width": 1.5}]
    episode = placed([(9, 9), (2, 3), (8, 5)], room__exits=exits).play(lambda _: STAY)
    assert episode.left_by.tolist() == [0, 1, 0]


@settings(max_examples=15)
@given(turn=st.floats(0, math.tau), shift=st.sampled_from([0, -40, 5e5]), backwards=st.booleans())
def test_a_room_empties_alike_however_it_is_turned_moved_or_listed(scene, turn, shift, backwards):
    def moved(x, y):
        point = complex(x, y) * complex(math.cos(turn), math.sin(turn))
        return [round(point.real + shift, 4), round(point.imag + shift, 4)]

    outline = [moved(0, 0), moved(8, 0), moved(8, 6), moved(0, 6)][:: -1 if backwards else 1]
    room = {"outline": outline, "exits": [{"at": moved(8, 3), "width": 2.0}], "inlets": []}
    turned = scene(room=room, people={"count": 30, "speed": "1.5 m/s"}, robot__starts=[])
    episode = Episode(turned, Streams(0), None).play(lambda _: STAY)
    assert episode.evacuated == 30
    assert 7 < episode.time_s < 15
    assert turned.grid.free.sum() > 100


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"room__exits": []}, "room.exits: the room has no way out"),
        ({"room__exits": [{"at": [11.0, 5.5], "width": 0.5}]}, "0.5 m is no way out for people 0.6 m wide"),
        ({"room__exits": [{"at": [9.0, 5.5], "width": 1.0}]}, "on the outline; this is 2 m off"),
        ({"room__exits": [{"at": [11.0, 0.5], "width": 2.0}]}, "past a corner: at most 1 m"),
        ({"room__exits": [{"at": [11.0, y], "width": 2.0} for y in (4.0, 5.0)]}, "overlaps an earlier exit"),
        ({"room__walls": [[[5.0, 0.0], [5.0, 11.0]]]}, "no way out from the inlet"),
        ({"room": {"walls": [[[5.0, 0.4], [5.0, 11.0]]], "inlets": []}}, r"no way out from \(\d"),
        ({"room__walls": [[[5.0, 0.0], [5.0, 5.0]], [[5.0, 5.55], [5.0, 11.0]]]}, "no way out from"),
        (
            {"robot": {"size": 10.0, "centre": [9.0, 5.0]}},
            "a square of 10 m fits nowhere .* lower robot.size",
        ),
        ({"room": {"pillars": [{"at": [11.0, 5.5], "radius": 1.0}], "inlets": []}}, "no way out from"),
        ({"room__inlets": [{"at": [-3.0, 5.0]}]}, "outside the room"),
        ({"room__outline": [[0.0, 0.0], [11.0, 11.0], [11.0, 0.0], [0.0, 11.0]]}, "crosses itself"),
        ({"room__outline": [[-2e3, 0.0], [11.0, 0.0], [11.0, 2e3]]}, "the limit is 100,000 m2"),
        ({"people__count": 500}, r"500 people of radius 0.3 m do not fit in the room: 3\d\d do"),
        ({"people__area": [[0.0, 0.0], [2.0, 2.0]]}, "do not fit in people.area"),
        ({"people__area": [[20.0, 20.0], [30.0, 30.0]]}, "do not fit in people.area: 0 do"),
        ({"people__count": 0, "room__inlets": []}, "nobody is in the room"),
        ({"robot__starts": [[2.0, 2.0]]}, "off the robot's grid"),
        ({"robot__starts": [[2.0]]}, r"expected two values such as \[2 m, 3.5 m\]"),
        ({"room__pillars": [{"at": [7.5, 3.5], "radius": 0.3}]}, "the robot does not fit at"),
        ({"robot__centre": [50.0, 50.0]}, "fits nowhere"),
        ({"duration": "1000 h"}, "at most 100,000 periods"),
    ],
)
def test_an_impossible_set_up_is_refused_with_the_cause(scene, changes, message):
    with pytest.raises(InputError, match=message):
        _ = scene(**changes).grid


def test_a_robot_that_moves_its_own_size_does_not_step_through_a_thin_wall(scene):
    robot = {"size": 0.5, "speed": "1 m/s", "starts": []}
    grid = scene(room__walls=[[[9.0, 3.0], [9.0, 8.0]]], robot=robot).grid
    west, east = grid.nearest(8.75, 5.25), grid.nearest(9.25, 5.25)
    assert grid.allowed[west].tolist() == [True, True, True, False, True]
    assert grid.allowed[east].tolist() == [True, True, False, True, True]


def test_the_robot_is_kept_clear_of_walls_and_pillars(scene):
    room = {"walls": [[[7.0, 7.0], [9.0, 9.0]]], "pillars": [{"at": [9.0, 4.0], "radius": 0.25}]}
    grid = scene(room=room, robot__starts=[]).grid
    angles, shares = np.linspace(0, math.tau, 720), np.linspace(0, 2, 2000)
    solid = np.r_[np.c_[9 + np.cos(angles) / 4, 4 + np.sin(angles) / 4], np.c_[7 + shares, 7 + shares]]
    for node in np.ndindex(grid.free.shape):
        gap = abs(solid - grid.position(node)).max(axis=1).min() - 0.5
        assert grid.free[node] == (gap > 0) or abs(gap) < 1e-3
