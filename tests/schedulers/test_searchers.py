import itertools
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.model.problem import FORBIDDEN, REJECT, Problem
from vecsim.scenario.settings import Method
from vecsim.schedulers import tree
from vecsim.schedulers.choices import Batch
from vecsim.schedulers.exact import solve_programme
from vecsim.schedulers.greedy import greedy_plan
from vecsim.schedulers.registry import build
from vecsim.schedulers.solving import solve
from vecsim.schedulers.synthetic import random_problem, sample_problem

SEARCHERS = ["mcts", "mcts-plain", "mcts-paper", "q-learning", "annealing"]
BARE = {"prices": False, "polish": False}
seeds = st.integers(0, 10**6)


def scheduler(name, seed=0, **options):
    return build(Method(name=name, label=name, options=options), np.random.default_rng(seed), foresight=False)


def awkward(seed, tasks, options):
    """On a grid of tenths, so that ties and exact fits are common, with every odd kind of entry."""
    rng = np.random.default_rng(seed)

    def tenths(most, *shape):
        return rng.integers(0, most + 1, shape) / 10

    value = tenths(12, tasks, options) - 0.2
    value[rng.random(value.shape) < 0.15] = FORBIDDEN
    deadline = np.where(rng.random(tasks) < 0.15, np.inf, tenths(14, tasks))
    times = tenths(4, tasks, options), tenths(6, tasks, options), tenths(1, tasks, options)
    return Problem.bare(deadline, tenths(2, 3), rng.integers(0, 2, options), *times, value)


def brute_force(problem):
    choices = [[REJECT, *np.flatnonzero(row)] for row in problem.allowed]
    return max(problem.worth(np.array(plan)) for plan in itertools.product(*choices))


def assert_all_on_time(problem, plan):
    tasks = np.flatnonzero(plan != REJECT)
    assert (problem.value[tasks, plan[tasks]] >= 0).all()
    back = problem.finish_times(plan)[tasks] + problem.back[tasks, plan[tasks]]
    assert (back <= problem.deadline[tasks] + 1e-9).all()


@given(seeds, st.integers(1, 4), st.integers(1, 3))
def test_every_searcher_and_exact_find_the_optimum_of_a_tiny_problem(seed, tasks, options):
    problem = awkward(seed, tasks, options)
    best, batch = brute_force(problem), Batch.of(problem)
    for name in [*SEARCHERS, "exact"]:
        assert problem.worth(scheduler(name).decide(problem)) == pytest.approx(best, abs=1e-9), name
    # `decide` enumerates such a batch, so the searches and the programme are also tried by themselves.
    for name, switches in itertools.product(SEARCHERS, ({}, BARE)):
        plan = scheduler(name, budget=3000, **switches).search(Batch.of(problem))[0]
        assert problem.worth(batch.options(plan)) == pytest.approx(best, abs=1e-9), (name, switches)
    if len(batch.choices):
        plan, bound = solve_programme(batch, time_limit_s=10, gap=0)
        assert (problem.worth(batch.options(plan)), bound) == pytest.approx((best, best), abs=1e-6)


@given(seeds, st.integers(1, 40), st.integers(1, 8), st.booleans(), st.booleans(), st.integers(1, 40))
def test_plans_are_on_time_and_worth_what_the_search_thinks(seed, tasks, width, prices, polish, budget):
    rng = np.random.default_rng(seed)
    problem = awkward(seed, tasks, width) if seed % 2 else random_problem(rng, tasks, width)
    assert_all_on_time(problem, scheduler("greedy").decide(problem))
    for name in SEARCHERS:
        batch = Batch.of(problem)
        plan, worths = scheduler(name, prices=prices, polish=polish, budget=budget).search(batch)
        assert_all_on_time(problem, batch.options(plan))
        assert problem.worth(batch.options(plan)) == pytest.approx(worths.max(), abs=1e-8)


@given(seeds)
def test_greedy_follows_its_definition(seed):
    problem = random_problem(np.random.default_rng(seed), 8, 2)
    value = np.where(problem.latency <= problem.deadline[:, None], problem.value, FORBIDDEN)
    plan = np.full(8, REJECT)
    for task in np.argsort(-value.max(axis=1)):
        before = problem.worth(plan)
        for option in np.argsort(-value[task], kind="stable"):
            plan[task] = option
            if value[task, option] > 0 and np.isclose(problem.worth(plan), before + value[task, option]):
                break
        else:
            plan[task] = REJECT
    assert problem.worth(scheduler("greedy").decide(problem)) == pytest.approx(problem.worth(plan))


@given(seeds, st.integers(1, 8))
def test_one_task_gets_the_option_that_it_would_in_a_batch(seed, options):
    problem = awkward(seed, 1, options)
    problem.value = problem.value.round(0)  # many ties
    batch = Batch.of(problem)
    plan, listed = scheduler("greedy").decide(problem), batch.options(greedy_plan(batch)[0])
    assert problem.worth(plan) == brute_force(problem)
    assert (plan == REJECT) == (listed == REJECT) and problem.lane[plan] == problem.lane[listed]


def test_default_searchers_come_near_proven_optima(capfd):
    rng = np.random.default_rng(11)
    problems = [random_problem(rng, 10, 2) for _ in range(5)]
    proofs = [solve(problem, Method(name="exact", label="exact")) for problem in problems]
    assert max(proof["gap"] for proof in proofs) < 1e-6
    assert capfd.readouterr().out == ""
    for name in ("mcts", "q-learning", "annealing"):
        found = sum(problem.worth(scheduler(name).decide(problem)) for problem in problems)
        assert 0.995 <= found / sum(proof["value"] for proof in proofs) <= 1 + 1e-9


def test_exact_out_of_time_gives_a_plan_and_a_true_bound():
    problem = random_problem(np.random.default_rng(4), 60, 6)
    answer = solve(problem, Method(name="exact", label="exact", options={"time_limit": "1 ms"}))
    assert answer["value"] >= problem.worth(scheduler("greedy").decide(problem))
    assert answer["bound"] >= problem.worth(scheduler("mcts").decide(problem))
    assert answer["gap"] == pytest.approx(1 - answer["value"] / answer["bound"])


@pytest.mark.parametrize("name", SEARCHERS)
def test_a_seed_fixes_the_plan_and_warming_up_changes_nothing(name):
    problem = random_problem(np.random.default_rng(2), 40, 5)
    warm = scheduler(name, budget=20)
    warm.warm_up()
    assert warm.decide(problem).tolist() == scheduler(name, budget=20).decide(problem).tolist()


def test_convergence_rises_to_the_worth_of_the_plan():
    problem = random_problem(np.random.default_rng(2), 40, 5)
    evaluations, worth = scheduler("annealing", budget=50, **BARE).convergence(problem)
    assert (evaluations[0], evaluations[-1]) == (1, 50)
    assert (np.diff(worth) >= 0).all() and worth[0] < worth[-1]
    assert worth[-1] == pytest.approx(
        problem.worth(scheduler("annealing", budget=50, **BARE).decide(problem))
    )


def test_a_tree_that_runs_out_of_room_still_gives_its_best_plan(monkeypatch):
    monkeypatch.setattr(tree, "MOST_NODES", 10)
    problem = random_problem(np.random.default_rng(2), 40, 5)
    batch = Batch.of(problem)
    plan, worths = scheduler("mcts", budget=200, polish=False).search(batch)
    assert problem.worth(batch.options(plan)) == pytest.approx(worths.max())


@pytest.mark.parametrize("prices", [False, True])
def test_the_prior_halves_the_evaluations_on_new_problems(prices):
    rng = np.random.default_rng(12)
    problems = [random_problem(rng, rng.integers(30, 90), rng.integers(4, 12)) for _ in range(30)]

    def worth(name, budget):
        searcher = scheduler(name, budget=budget, prices=prices, polish=False)
        return sum(problem.worth(searcher.decide(problem)) for problem in problems)

    assert worth("mcts", 40) >= worth("mcts-plain", 80)


def test_warming_up_compiles_for_the_arrays_that_the_world_poses():
    problem = sample_problem()
    for name in problem.__slots__[:-1]:
        array = getattr(problem, name)
        assert array.flags.c_contiguous and array.dtype in (np.float64, np.int64), name


def test_nothing_is_compiled_or_loaded_after_warming_up():
    code = """
import numpy as np
from numba.core import event
from vecsim.scenario.settings import Method
from vecsim.schedulers import registry, synthetic
for name in "greedy", "priced", "annealing", "q-learning", "mcts", "dqn":
    scheduler = registry.build(Method(name=name, label=name), np.random.default_rng(0))
    with event.install_recorder("numba:compiler_lock") as warming:
        scheduler.warm_up()
    with event.install_recorder("numba:compiler_lock") as deciding:
        for tasks in 1, 5, 70:
            scheduler.decide(synthetic.random_problem(np.random.default_rng(0), tasks, 12))
    assert warming.buffer and not deciding.buffer, name"""
    subprocess.run([sys.executable, "-c", code], check=True)
