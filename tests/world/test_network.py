"""The radio, coverage, the backhaul and faults, on cases that can be worked out by hand."""

import math

import networkx as nx
import numpy as np
import pytest

from tests.world.worlds import QUEUE, ROAD, at, prepared, row_of, simulate, tasks_of
from vecsim.errors import InputError, RunError
from vecsim.model.control import Allocation, Demand
from vecsim.model.streams import Streams
from vecsim.world.world import World

FIXED = {"model": "fixed", "rate": "1 Mbit/s", "power": "2 W"}


def parked_at(distance_m, **keys):
    return {"vehicles.mobility.at": [[f"{distance_m} m", "5 m"]], "radio": {"model": "rayleigh"}, **keys}


@pytest.fixture
def drive(tmp_path):
    """Changes that send vehicles along the x axis from given places at given speeds, for 100 s."""

    def changes(*vehicles):
        rows = (f"v{k},{t},{x + v * t},0" for k, (x, v) in enumerate(vehicles) for t in range(101))
        (tmp_path / "drive.csv").write_text("\n".join(["vehicle,time,x,y", *rows]))
        return {
            "vehicles.mobility": {"model": "trace", "file": tmp_path / "drive.csv", "coordinates": "metres"}
        }

    return changes


def two_rsus(radius):
    return {"rsus": {"count": None, "at": [["0 m", "0 m"], ["1 km", "0 m"]], "radius": radius}}


def test_an_upload_takes_the_mean_rate_at_its_place_and_costs_its_power():
    tasks = tasks_of(QUEUE, at(0) | parked_at(250))
    assert tasks.uplink_s[0] == pytest.approx(1 / 104.94, rel=1e-4)
    assert tasks.energy_vehicle_j[0] == pytest.approx(0.398107 / 104.94, rel=1e-4)


def test_crossing_takes_the_mean_over_the_pass():
    tasks = tasks_of(
        ROAD,
        {"radio": {"rate": "crossing", "sharing": "none"}, "rsus": {"spacing": "1 km", "radius": "550 m"}},
    )
    sent = tasks[tasks.server >= 0]
    assert np.allclose(sent.size_bit / sent.uplink_s, 121.81e6, rtol=1e-4)


@pytest.mark.parametrize(("retransmissions", "lost"), [(0, 0.3), (2, 0.027)])
def test_loss_and_retransmission(retransmissions, lost):
    radio = FIXED | {"loss": 0.3, "retransmissions": retransmissions, "sharing": "none"}
    row = row_of(QUEUE, {"radio": radio, "duration": "100000 s"})
    assert row["lost_radio"] / row["tasks"] == pytest.approx(lost, rel=0.06)
    assert row["energy_vehicle_j"] == pytest.approx(2 * (1 - lost) / 0.7, rel=0.01)


def test_a_link_past_the_limit_on_loss_is_forbidden():
    assert tasks_of(QUEUE, at(0) | parked_at(500) | {"radio.max_loss": 0.006}).outcome[0] == "out_of_coverage"
    far = at(0) | parked_at(500) | {"rsus.radius": "1 km"}
    assert tasks_of(QUEUE, far | {"radio.max_loss": 0.006}).outcome[0] == "rejected"
    assert tasks_of(QUEUE, far | {"radio.max_loss": 0.007}).outcome[0] == "on_time"


def test_an_option_past_the_limit_on_energy_is_forbidden():
    changes = at(0) | {"servers.speeds": [0.5, 1], "decisions.max_energy": "0.05 J"}
    assert tasks_of(QUEUE, changes).speed[0] == 0.5
    assert tasks_of(QUEUE, changes | {"decisions.max_energy": "0.01 J"}).outcome[0] == "rejected"


@pytest.mark.parametrize(("sharing", "ends"), [("none", [1, 1.5]), ("fifo", [1, 2]), ("equal", [1.5, 2])])
def test_the_three_kinds_of_sharing(sharing, ends):
    tasks = tasks_of(QUEUE, at(0, 0.5, radio=FIXED | {"sharing": sharing}))
    assert (tasks.created_s + tasks.uplink_s).tolist() == pytest.approx(ends)


@pytest.mark.parametrize(
    ("environment", "loss_db"), [("highway", 93.84), ("urban", 91.23), ("urban-nlos", 120.45)]
)
def test_3gpp_path_loss_at_200_m(environment, loss_db):
    radio = {"model": "3gpp", "environment": environment, "shadowing": "0 dB", "loss": False}
    tasks = tasks_of(QUEUE, at(0) | parked_at(200, radio=radio) | {"rsus.radius": "1 km"})
    snr = 10 ** ((23 + 6 - loss_db - (-174 + 70 + 9)) / 10)
    fades = -np.log1p(-(np.arange(100_000) + 0.5) / 100_000)
    assert 1e6 / tasks.uplink_s[0] == pytest.approx(1e7 * np.log2(1 + snr * fades).mean(), rel=2e-3)


def test_shadowing_is_normal_in_decibels_over_the_ground():
    angles = np.linspace(0, math.tau, 1500, endpoint=False)
    places = [[f"{3000 * math.cos(a)} m", f"{5 + 3000 * math.sin(a)} m"] for a in angles]
    radio = {"model": "rayleigh", "power": "10 kW", "shadowing": "4 dB", "sharing": "none"}
    changes = at(0, radio=radio) | {"vehicles.mobility.at": places, "rsus.radius": "4 km"}
    levels_db = (1e6 / tasks_of(QUEUE, changes).uplink_s / 1e7 + 0.8327) * 10 * math.log10(2)  # at high SNR
    assert levels_db.mean() == pytest.approx(70 + 104 - 40 * math.log10(3000), abs=0.35)
    assert levels_db.std() == pytest.approx(4, rel=0.06)


def test_a_result_follows_its_vehicle_to_the_next_rsu_or_is_lost_in_a_gap(drive):
    changes = at(0, 24.5, 26) | drive((0, 20)) | {"backhaul.delay": "7 ms"}
    tasks = tasks_of(QUEUE, changes | two_rsus("600 m"))
    assert tasks.rsu.tolist() == [0, 0, 1]
    assert tasks.return_s.tolist() == pytest.approx([0, 0.007, 0])
    tasks = tasks_of(QUEUE, changes | two_rsus("495 m") | at(24.1, 25, 26))
    assert tasks.outcome.tolist() == ["out_of_coverage", "out_of_coverage", "on_time"]
    assert tasks.compute_s.tolist() == pytest.approx([1, 0, 1])


def test_a_vehicle_with_no_rsu_uses_its_own_computer(drive):
    tasks = tasks_of(
        QUEUE, at(25) | drive((0, 20)) | two_rsus("100 m") | {"vehicles.computer": {"frequency": "2 GHz"}}
    )
    assert (tasks.place[0], tasks.latency_s[0], tasks.energy_vehicle_j[0]) == (
        "local",
        0.5,
        pytest.approx(0.4),
    )


def test_hysteresis_delays_a_handover_and_its_interruption_holds_uploads(drive):
    ratio = 10 ** (6 / 40)
    change_s = 1000 * ratio / (1 + ratio) / 20
    radio = {"model": "rayleigh", "loss": False, "handover": {"hysteresis": "6 dB", "interruption": "0.5 s"}}
    times = (change_s - 0.1, change_s + 0.1, change_s + 0.7)
    tasks = tasks_of(
        QUEUE, at(*times, radio=radio) | drive((0, 20)) | two_rsus("800 m") | {"tasks.job.size": "1 bit"}
    )
    assert tasks.rsu.tolist() == [0, 1, 1]
    assert tasks.uplink_s.tolist() == pytest.approx([0, 0.4, 0], abs=0.03)


def test_a_neighbour_runs_a_task_and_must_still_be_in_range(drive):
    vehicles = {"computer": {"frequency": ["1 MHz", "1 GHz"]}, "v2v": {"range": "100 m"}}
    changes = at(2, 8.5, 20, vehicles=vehicles, radio=FIXED, schedulers=["earliest-finish"]) | drive(
        (0, 0), (0, 10)
    )
    tasks = tasks_of(QUEUE, changes | {"servers.frequency": "1 kHz"}).query("vehicle == 0")
    assert tasks.place.tolist() == ["neighbour", "neighbour", "local"]
    assert tasks.outcome.tolist() == ["on_time", "out_of_coverage", "on_time"]
    assert tasks.energy_vehicle_j.iloc[0] == pytest.approx(2 + 0.1)


FAR_SERVER = {
    "rsus.count": 3,
    "servers": {"frequency": ["1 kHz", "1 kHz", "1000 GHz"]},
    "backhaul": {"topology": "line", "bandwidth": "10 Mbit/s", "delay": "5 ms"},
    "schedulers": ["earliest-finish"],
}


def test_the_backhaul_stores_and_forwards_and_can_queue():
    assert tasks_of(QUEUE, at(0, 0.05) | FAR_SERVER).backhaul_s.tolist() == pytest.approx([0.21, 0.21])
    queued = tasks_of(QUEUE, at(0, 0.05) | FAR_SERVER | {"backhaul.queue": True})
    assert queued.backhaul_s.tolist() == pytest.approx([0.21, 0.26])
    assert queued.return_s.tolist() == pytest.approx([0.01, 0.01])


def test_reach_limits_the_servers_but_not_the_clouds():
    clouds = [
        {"frequency": "1 GHz", "delay": "20 ms"},
        {"frequency": "4 GHz", "delay": "90 ms", "bandwidth": "5 Mbit/s"},
    ]
    tasks = tasks_of(QUEUE, at(0) | FAR_SERVER | {"decisions.reach": 2, "cloud": clouds})
    assert (tasks.server[0], tasks.place[0]) == (4, "cloud")
    assert tasks.latency_s[0] == pytest.approx(0.2 + 0.09 + 0.25 + 0.09)


def test_a_networkx_graph_is_routed_by_its_quickest_path():
    graph = nx.Graph()
    graph.add_nodes_from("abcd")
    graph.add_edge("a", "c", delay_s=0.5)
    graph.add_edges_from(["ab", "ad", "dc"], delay_s=0.01, bandwidth_bps=1e8)
    tasks = tasks_of(QUEUE, at(0) | FAR_SERVER | {"backhaul.graph": graph})
    assert tasks.backhaul_s[0] == pytest.approx(2 * (0.01 + 0.01))
    graph.remove_edge("a", "b")
    with pytest.raises(InputError, match="no path from RSU 0 to RSU 1"):
        tasks_of(QUEUE, at(0) | FAR_SERVER | {"backhaul.graph": graph})


def test_a_mesh_on_a_grid_is_the_grid_and_any_mesh_is_connected():
    grid = {"vehicles.mobility": {"model": "manhattan", "count": 1, "speed": "9 m/s", "blocks": [4, 3]}}
    world = World(prepared(QUEUE, grid | {"rsus": {"count": None, "spacing": "250 m"}}), Streams(0))
    assert nx.is_isomorphic(world.routes.graph, nx.grid_2d_graph(4, 3))
    towns = np.random.default_rng(0).normal(np.repeat([[0, 0], [9e3, 0], [0, 7e3]], 12, axis=0), 50).round(-2)
    world = World(
        prepared(QUEUE, {"rsus": {"count": None, "at": [[f"{x} m", f"{y} m"] for x, y in towns]}}), Streams(0)
    )
    assert nx.is_connected(world.routes.graph)


@pytest.mark.parametrize("discipline", ["planned", "fifo", "edf", "sharing"])
def test_a_failed_server_loses_its_tasks_and_recovers_empty(discipline):
    faults = {"schedule": [{"server": 0, "start": "1.5 s", "end": "1.7 s"}]}
    tasks = tasks_of(QUEUE, at(0, 1.1, 1.2, 1.6, 1.8, faults=faults) | {"servers.discipline": discipline})
    assert tasks.outcome.tolist() == ["on_time", "lost_fault", "lost_fault", "rejected", "on_time"]
    assert (tasks.created_s + tasks.latency_s).tolist() == pytest.approx([1, 1.5, 1.5, 1.6, 2.8])
    assert tasks.energy_j.sum() == pytest.approx(0.1 * 2.4)


def test_a_retried_task_goes_elsewhere_and_keeps_the_energy_it_wasted():
    faults = {"schedule": [{"server": 0, "start": "0.5 s"}], "retries": 1}
    task = tasks_of(QUEUE, at(0, faults=faults) | {"rsus.count": 2, "backhaul.bandwidth": "1 Tbit/s"}).iloc[0]
    assert (task.outcome, task.server, task.wait_s) == ("on_time", 1, 0.5)
    assert task.energy_j == pytest.approx(0.15)


def test_schedulers_see_nothing_of_a_fault_to_come():
    changes = {"schedulers": ["earliest-finish"], "duration": "8 s"}
    calm = tasks_of(ROAD, changes).query("created_s < 5.8")
    stormy = tasks_of(ROAD, changes | {"faults.schedule": [{"server": 1, "start": "6 s"}]}).query(
        "created_s < 5.8"
    )
    assert calm.server.tolist() == stormy.server.tolist()
    assert (stormy.outcome == "lost_fault").any()


@pytest.mark.parametrize("sharing", ["fifo", "equal", "none"])
def test_a_failed_rsu_loses_its_uploads_and_the_next_takes_over(sharing):
    faults = {"schedule": [{"rsu": 0, "start": "0.5 s", "end": "9 s"}]}
    tasks = tasks_of(
        QUEUE, at(0, 2, 10, faults=faults, radio=FIXED | {"sharing": sharing}) | {"rsus.count": 2}
    )
    assert tasks.outcome.tolist() == ["lost_fault", "on_time", "on_time"]
    assert tasks.rsu.tolist() == [0, 1, 0]


@pytest.mark.parametrize("queue", [False, True])
def test_a_failed_link_loses_what_it_carries_and_is_routed_round(queue):
    faults = {"schedule": [{"link": [2, 0], "start": "0.05 s", "end": "2 s"}]}
    tasks = tasks_of(
        QUEUE,
        at(0, 1, 3, faults=faults) | FAR_SERVER | {"backhaul.topology": "ring", "backhaul.queue": queue},
    )
    assert tasks.outcome.tolist() == ["lost_fault", "on_time", "on_time"]
    assert tasks.backhaul_s.tolist() == pytest.approx([0.05, 0.21, 0.105])


def test_random_faults_give_the_availability_that_their_means_imply():
    faults = {"servers": {"up": {"exponential": "9 s"}, "down": {"exponential": "3 s"}}}
    run, tasks = simulate(QUEUE, {"faults": faults, "duration": "40000 s", "servers.threads": 50})
    assert (tasks.outcome == "rejected").mean() == pytest.approx(0.25, rel=0.05)
    assert run.row["on_time"] == pytest.approx(0.75 * math.exp(-1 / 9), rel=0.03)


def test_slices_share_the_band_as_the_controller_says():
    job = {"at": "0 s", "size": "1 Mbit", "cycles": 1}
    config = prepared(
        QUEUE | {"tasks": {"a": job, "b": job}}, {"radio": FIXED | {"slices": {"period": "1 s"}}}
    )
    records, demands = [], []
    world = World(config, Streams(0), records.append)
    while (decision := world.next_decision()) is not None:
        if isinstance(decision, Demand):
            demands.append(decision)
            world.allocate(Allocation(np.array([1.0, 0.0])))
        else:
            world.commit([0])
    assert np.concatenate(records)["uploaded"].tolist() == pytest.approx([1 + 0.5 / 0.99, 1 + 0.5 / 0.01])
    assert demands[0].offered_s.tolist() == [[1, 1]]
    assert demands[0].backlog_s.tolist() == [[0.5, 0.5]]
    with pytest.raises(RunError, match="at least 0"):
        world.allocate(Allocation(np.array([1.0, np.nan])))


@pytest.mark.parametrize("option", [-2, 1, 10**12])
def test_a_plan_with_an_unknown_option_is_refused(option):
    world = World(prepared(QUEUE), Streams(0))
    world.next_decision()
    with pytest.raises(RunError, match="not allowed"):
        world.commit([option])
