import numpy as np
import pytest

import vecsim
from vecsim.model.problem import REJECT, Place, Problem
from vecsim.scenario.settings import Method
from vecsim.schedulers.registry import build
from vecsim.schedulers.synthetic import random_problem


def scheduler(name, **options):
    return build(Method(name=name, label=name, options=options), np.random.default_rng(0))


def one_task(now, free_s, value, deadline=1.0):
    zero = np.zeros((1, 1))
    problem = Problem.bare(
        np.array([deadline]), np.array([free_s]), np.zeros(1, np.int64), zero, zero + 0.1, zero, zero + value
    )
    problem.now = now
    return problem


def serve(planner, times, values, deadline=1.0):
    """One lane, and tasks of 0.1 s. Gives what each earned."""
    free, earned = 0.0, np.zeros(len(times))
    for index, (now, value) in enumerate(zip(times, values, strict=True)):
        if planner.decide(one_task(now, max(free - now, 0.0), value, deadline))[0] != REJECT:
            free, earned[index] = max(free, now) + 0.1, value
    return earned


def arrivals(*rates_and_seconds):
    rng, start, times = np.random.default_rng(1), 0.0, []
    for rate, seconds in rates_and_seconds:
        times += list(start + np.sort(rng.uniform(0, seconds, rng.poisson(rate * seconds))))
        start += seconds
    return np.array(times), rng.random(len(times))


def fluid_optimum(rate):
    """The lane serves ten tasks a second, at best the top 10 / rate of values uniform on [0, 1]."""
    return 10 * (1 - 5 / rate)


def test_under_overload_it_nears_the_fluid_optimum_and_follows_a_doubled_load():
    times, values = arrivals((20, 100), (40, 100))
    earned = serve(scheduler("priced"), times, values)
    assert earned[(times > 10) & (times < 100)].sum() / 90 > 0.95 * fluid_optimum(20)
    assert earned[times > 110].sum() / 90 > 0.96 * fluid_optimum(40)
    assert serve(scheduler("greedy"), times, values)[times > 110].sum() / 90 < 0.6 * fluid_optimum(40)


@pytest.mark.parametrize(("rate", "deadline"), [(2, 1.0), (40, np.inf)])
def test_lane_time_is_free_where_nothing_is_turned_away(rate, deadline):
    times, values = arrivals((rate, 1000 / rate))
    assert serve(scheduler("priced"), times, values, deadline).sum() > 0.999 * values.sum()


@pytest.mark.parametrize("name", ["mcts", "q-learning", "annealing"])
def test_a_first_batch_is_planned_as_without_foresight(name):
    problem = random_problem(np.random.default_rng(3), 30, 5)
    value = problem.value
    assert (scheduler(name).decide(problem) == scheduler(name, foresight=False).decide(problem)).all()
    assert problem.value is value


def test_a_convergence_trace_teaches_it_nothing():
    planner = scheduler("mcts", budget=5)
    serve(planner, *arrivals((30, 3)))
    before = planner.curves.copy()
    planner.convergence(random_problem(np.random.default_rng(3), 10, 1))
    assert before["earns"].any() and (planner.curves == before).all()


def test_thousands_of_vehicles_share_one_curve():
    planner = scheduler("priced")
    for vehicle in range(0, 5000, 50):
        problem = one_task(vehicle, 0.0, 1.0)
        problem.server, problem.place = np.array([vehicle]), np.array([Place.LOCAL.value])
        assert planner.decide(problem)[0] == 0
    assert len(planner.curves) == 1


@pytest.mark.parametrize("name", ["priced", "mcts"])
def test_changing_later_tasks_changes_no_earlier_decision(name, tmp_path):
    def tasks(later_rate):
        types = {
            "video": {"rate": "0.05/s", "burst": 4},
            "later": {"rate": later_rate, "profile": {"0 s": 0, "6 s": 1}},
        }
        work = {
            "size": "3 Mbit",
            "cycles_per_bit": 1000,
            "deadline": "2 s",
            "importance": {"uniform": [0.1, 1]},
        }
        scenario = {
            "duration": "12 s",
            "vehicles": {"mobility": {"model": "parked", "count": 60}},
            "tasks": {key: written | work for key, written in types.items()},
            "rsus": {"at": [["0 m", "0 m"], ["500 m", "0 m"]]},
            "servers": {"threads": 5, "threads_per_task": "all", "frequency": "2.5 GHz", "speeds": [0.5, 1]},
            "radio": {"sharing": "none"},
            "decisions": {"interval": "50 ms"},
            "schedulers": [name],
        }
        run = vecsim.run(scenario, out=tmp_path / later_rate[:-2], jobs=1, figures=False, quiet=True)
        video = run.tasks[run.tasks["type"] == "video"].sort_values(["created_s", "task"])
        early = video["created_s"] < 5.9
        decisions = video[["created_s", "server", "speed"]].astype(float).fillna(-1)
        return decisions[early].to_numpy().tolist(), decisions[~early].to_numpy().tolist()

    (early, late), (same_early, other_late) = tasks("0.01/s"), tasks("1/s")
    assert len(early) > 30 and early == same_early
    assert late != other_late
