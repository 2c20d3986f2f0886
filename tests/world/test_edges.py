"""Where two features meet: bands, faults, limits and graphs, each against a figure worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.world.worlds import QUEUE, ROAD, at, row_of, simulate, tasks_of
from vecsim.model.ordering import by_deadline

SLOW = {"model": "fixed", "rate": "0.1 Mbit/s", "power": "1 W"}  # an upload takes 10 s
BANDS = [{}, {"slices": {}}, {"sharing": "equal"}]


@pytest.fixture
def driving(tmp_path):
    """A vehicle that leaves one cell after 1 s, enters the next after 4 s, and parks in it."""
    (tmp_path / "trace.csv").write_text("vehicle,time,x,y\na,0,0,0\na,5,500,0\na,10,500,0\n")
    return {
        "duration": "10 s",
        "vehicles.mobility": {"model": "trace", "file": str(tmp_path / "trace.csv"), "coordinates": "metres"},
        "rsus": {"count": None, "at": [["0 m", "0 m"], ["500 m", "0 m"]], "radius": "100 m"},
    }


@given(st.lists(st.sampled_from([1.0, 2.0, 3.0, np.inf]), max_size=60))
def test_a_batch_is_ordered_by_deadline_and_then_by_index(deadlines):
    order = np.empty(len(deadlines), np.int64)
    by_deadline(np.array(deadlines), order, len(order))
    assert order.tolist() == np.argsort(deadlines, kind="stable").tolist()


def test_instant_uploads_on_a_shared_band_keep_their_planned_order():
    changes = {"decisions.interval": "1 s", "servers.threads": 2, "tasks.job.burst": 2}
    shared = tasks_of(QUEUE, changes | {"radio.sharing": "equal"})
    assert shared.finish_s.tolist() == pytest.approx(tasks_of(QUEUE, changes).finish_s.tolist())


@pytest.mark.parametrize("topology", ["star", "full"])
def test_servers_that_are_equally_near_are_offered_by_their_place(topology):
    changes = {
        "rsus.count": 30,
        "vehicles.mobility.count": 30,
        "decisions.reach": 3,
        "schedulers": ["random"],
    }
    tasks = tasks_of(QUEUE, changes | {"backhaul.topology": topology})
    assert (tasks.server - tasks.rsu).abs().max() == 2


def test_a_short_first_step_has_time_for_its_upload_and_its_decision():
    steps = {"prepare": {"work": 1}, "detect": {"work": 20, "after": {"prepare": "20%"}}}
    job = {"rate": "0.01/s", "deadline": "2 s", "steps": steps}
    row = row_of(ROAD, {"duration": "300 s", "tasks.job": job, "servers.frequency": "4 GHz"})
    assert row["tasks"] > 40
    assert row["rejected"] == 0


def test_steps_on_servers_go_on_while_the_vehicle_is_out_of_coverage(driving):
    steps = {"a": {}, "b": {"after": {"a": "1 kB"}}}
    tasks = tasks_of(QUEUE, at(0.5) | driving | {"tasks.job.size": "4.5 Mbit", "tasks.job.steps": steps})
    assert (tasks.outcome[0], tasks.latency_s[0]) == ("on_time", pytest.approx(4.501))  # and a hop back


@pytest.mark.parametrize("discipline", ["fifo", "edf", "sharing"])
def test_one_long_task_does_not_hide_the_idle_lanes(discipline):
    long = {"at": ["0 s"], "size": "20 Mbit", "cycles_per_bit": 1000}
    servers = {"threads": 4, "discipline": discipline}
    changes = {"tasks.job.deadline": "1.1 s", "tasks.long": long, "servers": servers}
    tasks = tasks_of(QUEUE, at(1, 1.5, 3, schedulers=["earliest-finish"]) | changes)
    assert set(tasks.outcome) == {"on_time"}


def test_what_a_batch_has_no_room_for_is_decided_again():
    changes = {"rsus.count": 4, "tasks.job.burst": 5, "servers.queue_limit": 0, "decisions.interval": "0.5 s"}
    tasks = tasks_of(QUEUE, at(1) | changes)
    assert tasks.server.tolist() == [0, 1, 2, 3, -1]
    assert tasks.latency_s[:4].max() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("band", BANDS)
def test_no_band_carries_the_uploads_of_a_vehicle_that_has_left(driving, band):
    changes = {"tasks.job.burst": 20, "radio": {"model": "fixed", "rate": "1 Mbit/s", **band}}
    tasks = tasks_of(QUEUE, at(0.5) | driving | changes)
    assert (tasks.server >= 0).all()
    assert (tasks.backhaul_s + tasks.compute_s > 0).sum() == (0 if band.get("sharing") else 1)


def test_uploads_that_a_handover_held_up_still_take_turns():
    ring = {"model": "ring", "length": "200 m", "count": 30, "speed": "20 m/s"}
    radio = {"model": "fixed", "rate": "10 Mbit/s", "handover": {"interruption": "1 s"}}
    job = {"rate": "0.3/s", "cycles_per_bit": 1}
    tasks = tasks_of(QUEUE, {"vehicles.mobility": ring, "rsus.count": 2, "radio": radio, "tasks.job": job})
    assert tasks.uplink_s.max() > 0.9
    for _, uploaded_s in (tasks.created_s + tasks.uplink_s).groupby(tasks.rsu):
        assert np.diff(np.sort(uploaded_s)).min() >= 0.1 - 1e-9


@pytest.mark.parametrize("band", BANDS)
def test_a_link_that_is_repaired_during_an_upload_loses_nothing(band):
    schedule = [{"server": 0, "start": "0 s"}, {"link": [0, 1], "start": "2 s", "end": "3 s"}]
    tasks = tasks_of(QUEUE, at(1) | {"rsus.count": 2, "radio": SLOW | band, "faults.schedule": schedule})
    assert (tasks.outcome[0], tasks.latency_s[0]) == ("on_time", pytest.approx(11.003))


def test_a_recovered_lane_waits_for_no_task_that_was_lost():
    changes = {
        "tasks.small": {"at": ["4 s"], "size": "0 bit", "cycles": 1e9},
        "radio": SLOW | {"slices": {}},
        "faults.schedule": [{"server": 0, "start": "2 s", "end": "3 s"}],
    }
    tasks = tasks_of(QUEUE, at(1) | changes)
    assert tasks.outcome.tolist() == ["lost_fault", "on_time"]
    assert tasks.latency_s[1] == pytest.approx(1)


@pytest.mark.parametrize("band", BANDS)
def test_an_upload_that_is_cut_short_takes_only_the_energy_of_its_time(band):
    changes = {"tasks.job.burst": 3, "radio": SLOW | band, "faults.schedule": [{"rsu": 0, "start": "2 s"}]}
    assert tasks_of(QUEUE, at(1) | changes).energy_j.sum() == pytest.approx(1)


def test_a_server_that_is_down_draws_no_idle_power():
    changes = {"servers.idle_power": "10 W", "faults.schedule": [{"server": 0, "start": "30 s"}]}
    run, tasks = simulate(QUEUE, at(1) | changes)
    assert run.row["idle_energy_j"] == pytest.approx(10 * 29)
    assert run.tables["timeline"]["energy_j"].sum() == pytest.approx(10 * 29 + tasks.energy_j.sum())
