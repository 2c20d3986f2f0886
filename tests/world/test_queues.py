"""Against queueing theory, and against orders worked out by hand."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.world.worlds import QUEUE, at, row_of, simulate, tasks_of

LONG = {"duration": "200000 s", "warmup": "500 s"}
EXPONENTIAL = {"tasks.job.size": {"exponential": "1 Mbit"}}


def erlang_c_latency(lanes, load):
    waiting = load**lanes / math.factorial(lanes) / (1 - load / lanes)
    return 1 + waiting / (sum(load**k / math.factorial(k) for k in range(lanes)) + waiting) / (lanes - load)


@pytest.mark.parametrize(
    ("changes", "latency_s"),
    [
        (EXPONENTIAL, 2.0),
        ({}, 1.5),
        (
            EXPONENTIAL | {"servers.threads": 4, "tasks.job.rate": "2.8/s", "duration": "80000 s"},
            erlang_c_latency(4, 2.8),
        ),
        (
            EXPONENTIAL
            | {
                "servers.threads": 2,
                "tasks.job.rate": "1/s",
                "servers.discipline": "fifo",
                "duration": "80000 s",
            },
            4 / 3,
        ),
        ({"servers.discipline": "sharing"}, 2.0),
    ],
    ids=["M/M/1", "M/D/1", "M/M/4", "M/M/2 first come", "M/D/1 sharing"],
)
def test_mean_latency_is_within_two_percent_of_theory(changes, latency_s):
    assert row_of(QUEUE, LONG | changes)["latency_mean_s"] == pytest.approx(latency_s, rel=0.02)


@pytest.mark.parametrize("discipline", ["planned", "edf", "sharing"])
def test_percentiles_utilisation_and_queue_length(discipline):
    run, tasks = simulate(QUEUE, EXPONENTIAL | {"duration": "20000 s", "servers.discipline": discipline})
    for percent in (95, 99):
        assert run.row[f"latency_p{percent}_s"] == pytest.approx(
            np.percentile(tasks.latency_s, percent), rel=1e-3
        )
    assert run.row["utilisation"] == pytest.approx(tasks.compute_s.sum() / 20000, rel=1e-3)
    assert run.tables["timeline"]["queue"].mean() == pytest.approx(tasks.queue_s.sum() / 20000, rel=2e-3)
    assert run.tables["timeline"]["energy_j"].sum() == pytest.approx(tasks.energy_j.sum(), rel=1e-3)
    assert not run.warnings


@pytest.mark.parametrize("discipline", ["planned", "edf"])
def test_a_queue_limit_blocks_as_in_mm1k(discipline):
    changes = {
        "servers.queue_limit": 2,
        "tasks.job.rate": "1/s",
        "servers.discipline": discipline,
        "duration": "60000 s",
    }
    row = row_of(QUEUE, EXPONENTIAL | changes)
    assert row["rejected"] / row["tasks"] == pytest.approx(1 / 4, rel=0.03)


def test_an_overloaded_queue_is_said_to_grow():
    assert "growing" in simulate(QUEUE, {"tasks.job.rate": "1.3/s", "duration": "500 s"})[0].warnings[0]


def three_types(discipline, **keys):
    job = {"size": "1 Mbit", "cycles_per_bit": 1000}
    tasks = {
        "first": job | {"at": "0 s", "deadline": "9 s", "priority": 0},
        "valued": job | {"at": "0.25 s", "deadline": "8 s", "priority": 2},
        "urgent": job | {"at": "0.5 s", "deadline": "2 s", "priority": 1},
        "last": job | {"at": "0.75 s", "deadline": "7 s", "priority": 3},
    }
    return tasks_of(QUEUE | {"tasks": tasks}, {"servers.discipline": discipline, **keys})


@pytest.mark.parametrize(
    ("discipline", "finishes"),
    [
        ("planned", [1, 2, 3, 4]),
        ("fifo", [1, 2, 3, 4]),
        ("edf", [1, 4, 2, 3]),
        ("priority", [1, 3, 4, 2]),
        ("sharing", [35 / 12, 44 / 12, 47 / 12, 4]),
    ],
)
def test_each_discipline_gives_its_order(discipline, finishes):
    assert three_types(discipline).finish_s.tolist() == pytest.approx(finishes)


@pytest.mark.parametrize("discipline", ["planned", "fifo", "priority", "sharing"])
def test_an_expired_task_is_dropped_and_frees_the_lane(discipline):
    assert three_types(discipline).outcome[2] == "late"
    tasks = three_types(discipline, **{"servers.drop_expired": True})
    assert tasks.outcome.tolist() == ["on_time", "on_time", "expired", "on_time"]
    assert tasks.finish_s.max() == pytest.approx(3 + tasks.compute_s[2])
    assert tasks.energy_j[2] == pytest.approx(0.1 * tasks.compute_s[2])


def shared_by_hand(tasks, lanes, drops):
    """When each task finishes or expires, with every task's work counted down apart."""
    left, now, ends = (tasks.cycles / 1e9).to_numpy(copy=True), 0.0, np.full(len(tasks), np.inf)
    comes = tasks.created_s.to_numpy()
    expires = comes + tasks.deadline_s.to_numpy() if drops else ends.copy()
    while (undone := np.isinf(ends)).any():
        there = undone & (comes <= now)
        pace = min(1, lanes / max(1, there.sum()))
        then = min([*comes[comes > now], *expires[there], *(now + left[there] / pace)])
        left[there] -= (then - now) * pace
        ends[there & ((left < 1e-9) | (expires <= then))] = now = then
    return ends


def ranked_by_hand(tasks, lanes, rank):
    free, ends, waiting = np.zeros(lanes), np.zeros(len(tasks)), list(tasks.index)
    while waiting:
        start = max(free.min(), tasks.created_s[waiting[0]])
        task = min((task for task in waiting if tasks.created_s[task] <= start), key=rank.__getitem__)
        free[free <= start] = start
        free[free.argmin()] = ends[task] = start + tasks.cycles[task] / 1e9
        waiting.remove(task)
    return ends


@given(
    st.integers(0, 999),
    st.integers(1, 3),
    st.sampled_from([("sharing", False), ("sharing", True), ("edf", False), ("priority", False)]),
)
def test_a_busy_station_agrees_with_a_plain_simulation(seed, lanes, order):
    discipline, drops = order
    job = {
        "rate": f"{1.3 * lanes}/s",
        "deadline": {"uniform": ["1 s", "9 s"]},
        "importance": {"choice": [0.3, 1]},
    }
    servers = {"threads": lanes, "discipline": discipline, "drop_expired": drops}
    tasks = tasks_of(
        QUEUE, EXPONENTIAL | {"seed": seed, "duration": "20 s", "servers": servers, "tasks.job": job}
    )
    rank = tasks.created_s + tasks.deadline_s if discipline == "edf" else -tasks.importance
    ends = (
        shared_by_hand(tasks, lanes, drops) if discipline == "sharing" else ranked_by_hand(tasks, lanes, rank)
    )
    assert (tasks.created_s + tasks.latency_s).tolist() == pytest.approx(ends)


def test_a_planned_lane_waits_for_a_late_upload_and_a_first_come_one_does_not():
    job = {"cycles": 1e9, "size": "1 Mbit"}
    tasks = {
        "large": job | {"at": "0 s", "size": "3 Mbit"},
        "small": job | {"at": "0.5 s", "size": "0.5 Mbit"},
    }
    world = QUEUE | {"tasks": tasks, "radio": {"model": "fixed", "rate": "1 Mbit/s", "sharing": "equal"}}
    assert tasks_of(world).finish_s.tolist() == pytest.approx([4.5, 5.5])
    assert tasks_of(world, {"servers.discipline": "fifo"}).finish_s.tolist() == pytest.approx([4.5, 2.5])


def test_threads_speed_and_background_load_set_duration_and_energy():
    servers = {
        "threads": 10,
        "threads_per_task": "all",
        "frequency": "2.5 GHz",
        "background_load": 0.2,
        "speeds": [0.5],
    }
    run, tasks = simulate(
        QUEUE, at(0, servers=servers | {"idle_power": "2 W"}) | {"tasks.job.size": "3 Mbit"}
    )
    assert tasks.compute_s[0] == pytest.approx(3e9 / (10 * 0.5 * 2.5e9 * 0.8))
    assert tasks.energy_infrastructure_j[0] == pytest.approx(1.875 / 4)
    assert run.row["idle_energy_j"] == pytest.approx(2 * (100 - 0.3))


def test_stale_state_sends_tasks_to_a_server_that_looks_idle():
    changes = at(0, 0.1, 0.2, 0.3, 0.8, schedulers=["earliest-finish"]) | {"rsus.count": 2}
    assert tasks_of(QUEUE, changes).server.tolist() == [0, 1, 0, 1, 0]
    assert tasks_of(QUEUE, changes | {"decisions.state_age": "0.45 s"}).server.tolist() == [0, 0, 0, 0, 1]
