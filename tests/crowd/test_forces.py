import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from matplotlib.path import Path
from scipy.integrate import solve_ivp
from scipy.spatial.distance import pdist

from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import DOWN, LEFT, RIGHT, STAY
from vecsim.model.streams import Streams

OPEN_SIDE = [{"at": [11.0, 5.5], "width": 11.0}]


def by_id(episode, *names):
    people = np.sort(episode.people, order="id")
    return np.column_stack([people[name] for name in names])


def test_a_lone_walker_approaches_the_desired_speed_exponentially(placed):
    episode = placed([(2, 5.5)], people__speed="1.34 m/s", room__exits=OPEN_SIDE)
    for _ in range(8):
        episode.step()
        lag = 1 - math.exp(-episode.time_s / 0.5)
        ((x, vx, vy),) = by_id(episode, "x", "vx", "vy")
        assert (vx, vy) == pytest.approx((1.34 * lag, 0), abs=1e-4)
        assert x == pytest.approx(2 + 1.34 * (episode.time_s - 0.5 * lag), abs=0.01)


def helbing(_, state):
    """Equations 1 to 3 of Helbing et al. over all pairs, for people who head east along the wall y = 0."""
    position, velocity = state.reshape(2, -1, 2)
    force = 80 * ([3, 0] - velocity) / 0.5
    for i, here in enumerate(position):
        others = [(there, velocity[j], 0.6) for j, there in enumerate(position) if j != i]
        for there, its_velocity, reach in [*others, (np.array([here[0], 0]), np.zeros(2), 0.3)]:
            distance = np.linalg.norm(here - there)
            normal = (here - there) / distance
            tangent, overlap = np.array([-normal[1], normal[0]]), max(reach - distance, 0)
            force[i] += (2000 * math.exp((reach - distance) / 0.08) + 1.2e5 * overlap) * normal
            force[i] += 2.4e5 * overlap * ((its_velocity - velocity[i]) @ tangent) * tangent
    return np.r_[velocity.ravel(), force.ravel() / 80]


def test_collisions_follow_the_published_equations(placed):
    points = [(4, 0.28), (4.2, 0.8), (4.75, 0.6), (3.6, 1.0), (4.3, 1.6), (5.6, 0.9)]
    velocities = [(2, -1), (0, -2), (-1, 0), (2, 0), (0, -3), (-3, 0)]
    changes = {"people__speed": "3 m/s", "time_step": "0.1 ms", "robot__period": "0.2 s"}
    episode = placed(points, room__exits=OPEN_SIDE, **changes)
    episode.people["vx"], episode.people["vy"] = zip(*velocities, strict=True)
    episode.step()
    truth = solve_ivp(helbing, (0, 0.2), np.ravel([points, velocities]), rtol=1e-6, atol=1e-8).y[:, -1]
    assert by_id(episode, "x", "y").ravel() == pytest.approx(truth[:12], abs=0.002)
    assert by_id(episode, "vx", "vy").ravel() == pytest.approx(truth[12:], abs=0.02)


def test_a_wall_cut_into_pieces_pushes_like_a_whole_one(placed):
    ends = []
    for extra in ([], [[x, 0.0] for x in (3.0, 4.0, 4.1, 5.0)]):
        outline = [[0.0, 0.0], *extra, [11.0, 0.0], [11.0, 11.0], [0.0, 11.0]]
        episode = placed([(3.9, 0.31)], room__outline=outline, room__exits=OPEN_SIDE)
        episode.step()
        ends.append(by_id(episode, "x", "y"))
    assert ends[0][0, 1] > 0.5
    assert ends[1] == pytest.approx(ends[0], abs=1e-5)


OUTLINE = [[0.0, 0.0], [11.0, 0.0], [11.0, 11.0], [4.0, 11.0], [4.0, 9.5], [0.0, 9.5]]
WALL = [[5.0, 0.0], [5.0, 4.0], [6.0, 5.0]]
OBSTACLE = [[5.0, 7.0], [6.5, 7.0], [6.0, 8.5]]


def crossed(before, after, start, end):
    def side(a, b, c):
        return (b - a)[..., 0] * (c - a)[..., 1] - (b - a)[..., 1] * (c - a)[..., 0]

    start, end = np.array(start), np.array(end)
    parted = side(start, end, before) * side(start, end, after) < 0
    return parted & (side(before, after, start) * side(before, after, end) < 0)


@settings(max_examples=12)
@example(
    seed=75, speed="1 m/s", forces={"stiffness": 0, "repulsion": "0 N"}, step="0.1 s"
)  # long robot steps
@example(seed=224, speed="12 m/s", forces={"range": 0.02}, step="0.1 s")  # robot and person close in at once
@given(
    seed=st.integers(0, 1000),
    speed=st.sampled_from(["1 m/s", "6 m/s", "12 m/s"]),
    forces=st.sampled_from([{}, {"stiffness": 0, "repulsion": "0 N"}, {"range": 0.02}, {"range": 0.5}]),
    step=st.sampled_from(["10 ms", "0.1 s"]),
)
def test_people_are_conserved_and_leave_by_exits_alone(scene, seed, speed, forces, step):
    exits = [{"at": [11.0, 5.5], "width": 1.0}, {"at": [8.0, 11.0], "width": 0.9}]
    room = scene(
        room={"outline": OUTLINE, "exits": exits, "walls": [WALL], "obstacles": [OBSTACLE]},
        room__pillars=[{"at": [3.0, 6.0], "radius": 0.4}],
        people={"count": 90, "speed": speed, "radius": {"uniform": [0.2, 0.35]}},
        robot={"period": "0.05 s", "speed": "3 m/s", "grid": [20, 30], "starts": []},
        forces=forces,
        time_step=step,
        duration="8 s",
    )
    episode, rng = Episode(room, Streams(seed), room.start(seed)), np.random.default_rng(seed)
    where = np.full((len(episode.left_s), 2), np.nan)
    where[episode.people["id"]] = np.c_[episode.people["x"], episode.people["y"]]
    while not episode.over:
        episode.step(rng.integers(5))
        ids, now = episode.people["id"], np.c_[episode.people["x"], episode.people["y"]]
        gone = np.flatnonzero(episode.left_by >= 0)
        assert len({*ids, *gone}) == len(ids) + episode.evacuated == 90 + 24 - episode.waiting
        assert Path(OUTLINE).contains_points(now).all()
        assert not Path(OBSTACLE).contains_points(now).any()
        assert np.hypot(*(now - (3, 6)).T).min() > 0.4
        assert abs(now - episode.position).max(axis=1).min() > 0.5
        assert not crossed(where[ids], now, *WALL[:2]).any()
        where[ids] = now
    doors = np.array([door["at"] for door in exits])[episode.left_by[gone]]
    assert len(gone)
    assert np.hypot(*(where[gone] - doors).T).max() < 0.5 + 26 * 0.05


def test_nobody_starts_or_enters_on_top_of_another(scene):
    room = scene(people__radius=0.47, duration="20 s", room__inlets=[{"at": [0.0, 5.5], "rate": "20/s"}])
    episode = Episode(room, Streams(3), room.start(0))
    assert pdist(by_id(episode, "x", "y")).min() >= 0.94 - 1e-9
    assert abs(by_id(episode, "x", "y") - 5.5).max() <= 5.5 - 0.47
    assert episode.play(lambda _: STAY).waiting > 200


@pytest.mark.parametrize(
    ("limit_m", "move", "moved_m"), [(0.03, LEFT, (0, 0)), (0.1, LEFT, (-0.3, 0)), (0.03, RIGHT, (0.3, 0))]
)
def test_the_robot_halts_while_it_presses_on_someone_in_its_way(placed, limit_m, move, moved_m):
    # Someone heavy leans on its left side with 12 kN, which is 0.06 m of overlap.
    robot = {"halt_overlap": limit_m, "centre": [5.0, 5.5], "grid": [3, 1], "starts": []}
    heavy = {"people__mass": "500 kg", "people__speed": "12 m/s", "room__exits": OPEN_SIDE}
    episode = placed([(4.26, 5.5)], start=(5, 5.5), robot=robot, **heavy)
    episode.step(move)
    assert np.subtract(episode.position, (5, 5.5)) == pytest.approx(moved_m, abs=1e-6)


def test_the_robot_does_not_crush_someone_against_a_wall(placed):
    robot = {"centre": [5.0, 2.0], "grid": [1, 11], "starts": []}
    episode = placed([(5, 0.4)], start=(5, 2), robot=robot, people__speed="0.1 m/s", duration="3 s")
    episode.play(lambda _: DOWN)
    assert episode.robot["halted_s"] > 1
    assert 0.27 < episode.people["y"][0] < episode.position[1] - 0.5 - 0.27


def evacuated(room, seeds):
    return np.array([Episode(room, Streams(seed), None).play(lambda _: STAY).evacuated for seed in seeds])


def test_halving_the_time_step_moves_the_mean_by_less_than_its_interval(scene):
    whole, half = (evacuated(scene(time_step=step, duration="40 s"), range(16)) for step in ("10 ms", "5 ms"))
    # Each mean is a sample, so this is the interval of their difference; wide, as chaos differs by processor.
    assert abs(whole.mean() - half.mean()) < 3.5 * math.sqrt((whole.var() + half.var()) / 15)


def test_faster_is_slower_at_a_narrow_door(scene):
    room = {"exits": [{"at": [11.0, 5.5], "width": 1.0}], "inlets": []}
    people = {"count": 150, "radius": {"uniform": [0.25, 0.35]}}
    slow, brisk, rushing = (
        evacuated(
            scene(room=room, people=people | {"speed": f"{speed} m/s"}, duration="60 s"), range(4)
        ).mean()
        for speed in (0.6, 1.5, 8)
    )
    assert brisk > 1.15 * max(slow, rushing)
