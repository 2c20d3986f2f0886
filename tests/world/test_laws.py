"""What holds in every world, whichever features are on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.world.worlds import ROAD, prepared, simulate, tasks_of
from vecsim.model.outcome import OUTCOMES, STAGES
from vecsim.model.streams import Streams
from vecsim.schedulers import registry
from vecsim.world import workload
from vecsim.world.records import task_columns
from vecsim.world.state import FREE
from vecsim.world.world import World

FAILURES = {"up": {"exponential": "5 s"}, "down": {"exponential": "1 s"}}
COMPUTER = {"threads": 2, "frequency": "2 GHz", "quality": {"uniform": [0.2, 0.5]}}
STEPS = {
    "a": {},
    "b": {"after": {"a": "50%"}},
    "c": {"after": {"a": "1 kB"}},
    "d": {"after": {"b": "1%", "c": "1%"}},
}
FEATURES = {
    "schedulers": [["earliest-finish"], ["random"], ["nearest"], ["round-robin"], ["greedy"]],
    "guidance": ["qoc", "qos", "qoe"],
    "decisions.interval": ["0 s", "200 ms"],
    "decisions.scope": ["rsu", "region"],
    "decisions.time": ["0 s", "20 ms"],
    "decisions.state_age": ["0 s", "300 ms"],
    "decisions.reach": [10, 2],
    "warmup": ["0 s", "2 s"],
    "rsus.radius": ["300 m", "200 m"],
    "radio": [
        {"sharing": "fifo"},
        {"sharing": "equal", "threshold": "28 dB", "retransmissions": 1},
        {"sharing": "none", "handover": {"hysteresis": "3 dB", "interruption": "300 ms"}},
        {"model": "3gpp", "environment": "urban", "slices": {"period": "1 s"}},
        {"model": "fixed", "rate": "5 Mbit/s", "loss": 0.2},
        {"model": "ideal", "sharing": "equal"},
        {"handover": {"interruption": "100 ms"}},
    ],
    "servers.discipline": ["planned", "fifo", "edf", "priority", "sharing"],
    "servers.queue_limit": [None, 0, 2],
    "servers.drop_expired": [False, True],
    "servers.cache": [None, {"storage": "25 MB"}],
    "tasks.job.service": [None, {"size": "10 MB", "count": 5, "zipf": 1}],
    "tasks.job.burst": [1, {"uniform": [0.1, 4]}],
    "tasks.job.steps": [None, None, STEPS],
    "vehicles": [{}, {"computer": COMPUTER}, {"computer": COMPUTER, "v2v": {"range": "200 m"}}],
    "cloud": [None, {"threads": 4, "frequency": "3 GHz", "bandwidth": "20 Mbit/s"}],
    "backhaul": [{}, {"queue": True, "bandwidth": "30 Mbit/s"}, {"topology": "ring"}],
    "faults": [
        None,
        {"servers": FAILURES},
        {"rsus": FAILURES, "links": FAILURES},
        {"servers": FAILURES, "rsus": FAILURES, "links": FAILURES, "retries": 2},
    ],
}
worlds = st.fixed_dictionaries(
    {"seed": st.integers(0, 999), **{key: st.sampled_from(values) for key, values in FEATURES.items()}}
)


def made(world):
    blocks = workload.blocks(world.settings, world.layout, world.clips, Streams(world.settings.seed))
    return np.concatenate(list(blocks))


@settings(max_examples=120)
@given(worlds)
def test_tasks_are_conserved_and_their_records_add_up(changes):
    run, tasks = simulate(ROAD, changes)
    config = prepared(ROAD, changes)
    expected = made(World(config, Streams(config.seed)))
    assert tasks.task.tolist() == expected["number"][expected["created"] >= config.warmup].tolist()
    assert set(tasks.outcome) <= set(OUTCOMES)
    assert run.row["on_time_count"] + sum(run.row[name] for name in OUTCOMES[1:]) == len(tasks)

    stages = tasks[[f"{stage}_s" for stage in STAGES]]
    assert (stages >= -1e-12).all(axis=None)
    assert np.allclose(stages.sum(axis=1), tasks.latency_s, rtol=0, atol=1e-9)
    on_time, late = tasks[tasks.outcome == "on_time"], tasks[tasks.outcome == "late"]
    assert (on_time.latency_s <= on_time.deadline_s + 1e-8).all()
    assert (late.latency_s > late.deadline_s).all()
    assert (tasks.utility > 0).equals(tasks.outcome == "on_time")
    assert run.row["utility"] == pytest.approx(tasks.utility.mean())
    assert run.row["utility"] <= run.row["utility_bound"] + 1e-12

    if not changes["tasks.job.steps"] and changes["servers.discipline"] != "sharing":
        ran = tasks[tasks.compute_s > 0].sort_values("start_s")
        assert (ran.start_s >= ran.groupby(["server", "lane"]).finish_s.shift().fillna(0) - 1e-9).all()
    assert run.tables["timeline"]["utilisation"].max() <= 1 + 1e-9


@given(worlds)
def test_a_finished_world_holds_nothing_back(changes):
    config = prepared(ROAD, changes)
    world, scheduler = (
        World(config, Streams(config.seed)),
        registry.build(config.methods[0], np.random.default_rng(0)),
    )
    while (decision := world.next_decision()) is not None:
        if hasattr(decision, "value"):
            world.commit(scheduler.decide(decision))
    assert (world.state.tasks["status"] == FREE).all()
    assert np.isfinite(world.state.expected).all()
    assert world.state.pending.max() < 1e-9
    assert world.state.computers["backlog"].max() < 1e-9


@settings(max_examples=15)
@given(worlds)
def test_a_seed_gives_the_same_run_and_every_scheduler_the_same_tasks(changes):
    first, again = tasks_of(ROAD, changes), tasks_of(ROAD, changes)
    pd.testing.assert_frame_equal(first, again)
    given_to_all = ["task", "vehicle", "created_s", "size_bit", "cycles", "deadline_s", "importance"]
    other = tasks_of(ROAD, changes | {"schedulers": ["cloud"], "faults": None, "radio": {}})
    pd.testing.assert_frame_equal(first[given_to_all], other[given_to_all])
    assert not first.created_s.equals(tasks_of(ROAD, changes | {"seed": changes["seed"] + 1}).created_s)


@given(
    st.integers(0, 999),
    st.sampled_from(["greedy", "mcts", "random", "earliest-finish"]),
    st.sampled_from(["rsu", "region"]),
    st.sampled_from(["0 s", "30 ms"]),
)
def test_without_loss_or_sharing_the_world_does_what_the_plan_predicted(seed, name, scope, charge):
    changes = {
        "vehicles": {"mobility": {"model": "parked", "count": 9, "distance": {"uniform": ["0 m", "240 m"]}}},
        "vehicles.computer": COMPUTER,
        "rsus.count": 4,
        "radio": {"sharing": "none", "loss": False},
        "cloud": {"threads": 4, "frequency": "3 GHz"},
        "tasks.job.burst": 3,
        "decisions": {"scope": scope, "time": charge},
        "schedulers": [name],
    }
    config, records, predicted, worth = prepared(ROAD, changes), [], {}, 0.0
    world = World(config, Streams(seed), records.append)
    scheduler = registry.build(config.methods[0], np.random.default_rng(seed))
    while (problem := world.next_decision()) is not None:
        plan = np.asarray(scheduler.decide(problem))
        tasks = np.arange(len(plan))
        back_at = problem.now + problem.finish_times(plan) + problem.back[tasks, plan]
        predicted |= zip(problem.size, zip(back_at, problem.energy[tasks, plan], strict=True), strict=True)
        worth += problem.worth(plan)
        world.commit(plan)
    tasks = pd.DataFrame(task_columns(np.concatenate(records), world.state)).query("server >= 0")
    back_at, energy_j = np.array([predicted[size] for size in tasks.size_bit]).T
    assert np.allclose(tasks.created_s + tasks.latency_s, back_at, rtol=0, atol=1e-9)
    assert np.allclose(tasks.energy_j, energy_j)
    assert tasks.utility.sum() == pytest.approx(worth)


@pytest.mark.parametrize("discipline", FEATURES["servers.discipline"])
@pytest.mark.parametrize("scheduler", ["nearest", "earliest-finish", "random"])
def test_booking_ahead_gives_what_waiting_for_events_gives(scheduler, discipline):
    changes = {"schedulers": [scheduler], "servers.discipline": discipline}
    never = {"schedule": [{"server": 0, "start": "1 d"}]}
    pd.testing.assert_frame_equal(tasks_of(ROAD, changes), tasks_of(ROAD, changes | {"faults": never}))


@pytest.mark.parametrize("changes", [{}, {"servers.discipline": "edf"}, {"tasks.job.split": 2}])
def test_the_size_of_a_block_changes_nothing(monkeypatch, changes):
    changes = changes | {"tasks.other": ROAD["tasks"]["job"] | {"burst": 2}}
    whole = tasks_of(ROAD, changes)
    monkeypatch.setattr(workload, "BLOCK", 7)
    run, in_blocks = simulate(ROAD, changes)
    pd.testing.assert_frame_equal(whole, in_blocks)
    assert run.row["utility"] <= run.row["utility_bound"]


def test_a_longer_run_starts_as_the_shorter_one():
    short, long = tasks_of(ROAD), tasks_of(ROAD, {"duration": "30 s"})
    pd.testing.assert_frame_equal(short.query("created_s < 11.5"), long.query("created_s < 11.5"))
