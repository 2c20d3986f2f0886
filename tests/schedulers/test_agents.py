"""The shipped `dqn`, and the controllers of shares and caches."""

import subprocess
import sys

import numpy as np
import pytest

import vecsim
from tests.envs.roads import BUSY, SLICED
from vecsim.errors import InputError, RunError
from vecsim.model.control import Demand
from vecsim.scenario.settings import Method
from vecsim.schedulers import ddpg, registry
from vecsim.schedulers.synthetic import random_problem

pytestmark = pytest.mark.usefixtures("own_folder")


def build(name, **options):
    return registry.build(Method(name=name, label=name, options=options), np.random.default_rng(0))


def utilities(scenario, changes, schedulers):
    return vecsim.run(scenario, changes, schedulers=schedulers, jobs=1).summary["utility"].tolist()


def demand(offered_s, backlog_s=(0, 0)):
    zeros = np.zeros((1, 2))
    return Demand(1.0, 1.0, zeros, np.array([offered_s]), np.array([backlog_s]), zeros, zeros, zeros, zeros)


@pytest.mark.parametrize("changes", [{}, {"vehicles.mobility.length": "4 km"}])
def test_shipped_dqn_beats_greedy_with_ten_servers_and_with_four(changes):
    changes = changes | {"seed": 31, "replications": 2, "duration": "50 s"}
    greedy, dqn = utilities("overload", changes, ["greedy", "dqn"])
    assert dqn > 1.15 * greedy


def test_shipped_dqn_does_not_hoard_idle_servers():
    light = {"seed": 31, "replications": 2, "tasks.video.rate": "0.02/s", "tasks.video.burst": 1}
    greedy, dqn = utilities("highway", light, ["greedy", "dqn"])
    assert dqn > 0.98 * greedy


def test_dqn_places_only_tasks_that_will_be_on_time():
    rng, scheduler, placed = np.random.default_rng(0), build("dqn"), 0
    for servers in (1, 30, 3, 8):
        problem = random_problem(rng, 20, servers)
        plan = scheduler.decide(problem)
        tasks = np.flatnonzero(plan >= 0)
        assert problem.worth(plan) == pytest.approx(problem.value[tasks, plan[tasks]].sum())
        placed += len(tasks)
    assert placed > 10


def test_dqn_takes_no_loss_even_where_it_costs_no_time():
    problem = random_problem(np.random.default_rng(0), 5, 2)
    problem.value[:], problem.duration[:], problem.ready[:] = -1, 0, 0
    assert (build("dqn").decide(problem) == -1).all()


def test_shipped_agents_need_neither_torch_nor_gymnasium():
    code = """
import sys
from vecsim.scenario.settings import Method
from vecsim.schedulers import registry
for name in "dqn", "ddpg":
    registry.build(Method(name=name, label=name), None)
sys.exit("torch" in sys.modules or "gymnasium" in sys.modules)"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_shipped_ddpg_and_load_shares_beat_equal_shares():
    changes = {"seed": 31, "replications": 1, "duration": "90 s"}
    equal, load, learnt = utilities("shifting", changes, ["equal-shares", "load-shares", "ddpg"])
    assert min(load, learnt) > 1.05 * equal


def test_equal_shares_is_its_placement_alone():
    controlled, alone = utilities(SLICED, {}, [{"name": "equal-shares", "placement": "Nearest"}, "nearest"])
    assert controlled == pytest.approx(alone)


def test_load_shares_follow_recent_airtime_and_the_backlog():
    controller = build("load-shares", memory=f"{1 / np.log(2)} s")  # the past halves each second
    controller.control(demand([0.9, 0.0]))
    assert controller.control(demand([0.0, 0.3], [0.1, 0.0])).shares[0] == pytest.approx([0.4, 0.2])


@pytest.mark.parametrize(
    ("scenario", "scheduler", "message"),
    [
        (
            BUSY,
            "load-shares",
            "schedulers.load-shares: it controls slices of the band, and the scenario has none",
        ),
        (SLICED, "ddpg", "for the task types perception, mapping, assistant.*vecsim train"),
        (SLICED, {"name": "equal-shares", "placement": "gredy"}, "placement: .*did you mean 'greedy'"),
        (SLICED, {"name": "equal-shares", "placement": "load-shares"}, "a controller itself"),
        (BUSY, {"name": "dqn", "weights": str(ddpg.SHIPPED)}, "not for the dqn scheduler"),
    ],
)
def test_a_misfit_is_refused_before_any_run(scenario, scheduler, message):
    with pytest.raises(InputError, match=message):
        vecsim.run(scenario, schedulers=[scheduler], jobs=1)


OWN = """
from vecsim.model.control import Allocation
from vecsim.schedulers.rules import EarliestFinish

class Mine(EarliestFinish):
    def control(self, demand):
        return {}
"""


def own(folder, answer):
    (folder / "mine.py").write_text(OWN.format(answer))
    return f"{folder / 'mine.py'}:Mine"


def test_a_users_control_sets_the_shares(tmp_path):
    equal, mine = utilities(SLICED, {}, ["earliest-finish", own(tmp_path, "Allocation([1, 9])")])
    assert mine > 1.2 * equal
    with pytest.raises(InputError, match="it controls slices"):
        utilities(BUSY, {}, [own(tmp_path, "None")])


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ("1 / 0", r"mine.py, line 7: ZeroDivisionError"),
        ("[1, 9]", r"mine.py, line 6\) returned \[1, 9\]; control returns an Allocation"),
        ("Allocation([1, 2, 3])", r"arrays fit \(4, 2\)"),
        ("Allocation([1, -1])", "shares of at least 0"),
        ("Allocation([1, 1], float('nan'))", "all finite"),
    ],
)
def test_a_fault_in_a_users_control_is_named(answer, message, tmp_path):
    with pytest.raises(RunError, match=message):
        utilities(SLICED, {}, [own(tmp_path, answer)])
