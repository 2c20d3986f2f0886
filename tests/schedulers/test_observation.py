from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.model.problem import Problem
from vecsim.schedulers.checking import check_scheduler
from vecsim.schedulers.observation import COMPUTER, SPEED, TASK, Observer, Shape
from vecsim.schedulers.policy import Policy
from vecsim.schedulers.synthetic import random_problem

problems = st.builds(
    lambda seed, tasks, servers: random_problem(np.random.default_rng(seed), tasks, servers),
    st.integers(0, 10**6),
    st.integers(1, 12),
    st.integers(1, 5),
)


def two_servers(now=0.0):
    """One task. Server 0 has two lanes, and server 1 one lane with two speeds."""
    row = lambda *numbers: np.array([numbers], float)  # noqa: E731
    problem = Problem.bare(
        deadline=np.array([2.0]),
        lane_free=np.array([3.0, 1.0, 0.0]),
        lane=np.array([0, 1, 2, 2]),
        ready=row(0, 0, 0.5, 0.5),
        duration=row(0.5, 0.5, 1, 2),
        back=row(0, 0, 0, 0),
        value=row(0.3, 0.3, 0.5, 0.7),
    )
    return replace(problem, server=np.array([0, 0, 1, 1]), server_lanes=np.array([2, 2, 1, 1]), now=now)


def test_features_by_hand():
    observer = Observer(shape := Shape(3, 2, allow_late=True))
    assert observer.begin(two_servers()) == 2
    observation, mask = observer.observe()
    task, computers, speeds = shape.split(observation)
    assert mask.tolist() == [1, 1, 0, 1, 1, 0, 0] and observer.options.tolist() == [-1, 1, -1, 2, 3, -1, -1]
    assert dict(zip(TASK, task, strict=True)) == {"deadline": 0.5, "size": 0, "importance": 1, "left": 0}
    first = dict(zip(COMPUTER, computers[0], strict=True))
    wanted = {
        "backlog": 1 / 3,
        "one_lane": 0.5,
        "usual_duration": 0.2,
        "usual_value": 0.3,
        "usual_regret": 0.4,
    }
    assert {name: first[name] for name in wanted} == pytest.approx(wanted)
    assert speeds[0, 0] == pytest.approx([1, 0.3, 1.25 / 3.25, 1.5 / 3.5])
    assert speeds[1, 1] == pytest.approx([0, 0.7, 2.5 / 4.5, 2.5 / 4.5])
    assert not computers[2].any() and not speeds[2].any()


def test_load_is_the_work_offered_over_the_capacity():
    observer = Observer(shape := Shape(2, 2))
    for step in range(600):  # ten tasks a second, for servers that can do five
        observer.begin(two_servers(step / 10))
    load = shape.split(observer.observe()[0])[1][:, COMPUTER.index("load")]
    assert load / (1 - load) == pytest.approx([2, 2], rel=0.02)


@given(problems, st.integers(1, 25), st.integers(1, 6), st.booleans(), st.randoms())
def test_any_actions_make_an_allowed_plan_of_the_promised_worth(problem, computers, speeds, late, random):
    observer, worth = Observer(shape := Shape(computers, speeds, late)), 0.0
    observer.begin(problem)
    while observer.left:
        observation, mask = observer.observe()
        assert observation.min() >= 0 and observation.max() <= 1
        assert not shape.split(observation)[2][..., SPEED.index("on_time")].ravel()[mask[1:] == 0].any()
        worth += observer.take(random.randrange(shape.actions))
    placed = np.flatnonzero(observer.plan >= 0)
    assert problem.allowed[placed, observer.plan[placed]].all()
    assert worth == pytest.approx(problem.worth(observer.plan))


@given(problems)
def test_the_unit_of_time_makes_no_difference(problem):
    times = ("deadline", "lane_free", "ready", "duration", "back")
    slower = replace(problem, **{name: 64 * getattr(problem, name) for name in times})
    observers = Observer(Shape(20, 6)), Observer(Shape(20, 6))
    for observer, posed in zip(observers, (problem, slower), strict=True):
        observer.begin(posed)
    assert observers[0].observe()[0] == pytest.approx(observers[1].observe()[0], abs=1e-6)


def test_a_policy_passes_the_check():
    check_scheduler(Policy(lambda observation, mask: np.flatnonzero(mask)[-1], (4, 2)))
