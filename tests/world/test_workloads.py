"""Traffic, task types, logs, caches and task graphs."""

import math

import numpy as np
import pytest
from scipy import optimize, stats

from tests.world.worlds import QUEUE, ROAD, at, prepared, row_of, simulate, tasks_of
from vecsim.errors import InputError
from vecsim.model.streams import Streams
from vecsim.scenario.loading import load
from vecsim.world import study
from vecsim.world.layout import lay_out, sample_traffic


def layout_of(mobility, replication=0, **changes):
    settings = load(ROAD, {"vehicles.mobility": mobility, **changes}).settings
    return lay_out(settings, Streams(0, replication))


def test_a_highway_starts_in_steady_state_with_more_slow_vehicles():
    road = {"arrival_rate": "10/s", "speed": {"choice": ["10 m/s", "30 m/s"]}, "two_way": True}
    layout = layout_of(road, duration="600 s")
    for time_s in (0, 100, 599):
        trips = layout.present(time_s)
        assert len(trips) == pytest.approx(2 * 10 * 2000 * (1 / 10 + 1 / 30) / 2, rel=0.06)
        assert np.mean(layout.end_s[trips] - layout.start_s[trips] > 100) == pytest.approx(0.75, abs=0.03)
    assert np.mean(layout.tracks.x_m[::2] == 0) == pytest.approx(0.5, abs=0.02)
    assert layout.rsus.tolist() == [[250, 5], [750, 5], [1250, 5], [1750, 5]]


def test_a_ring_and_a_grid_keep_their_vehicles_on_the_road_at_their_speed():
    ring = layout_of({"model": "ring", "length": "2 km", "count": 9, "speed": "20 m/s"})
    assert np.allclose(np.hypot(*sample_traffic(ring.tracks, 12).T), 2000 / math.tau, atol=0.6)
    grid = layout_of({"model": "manhattan", "blocks": [3, 1], "count": 40, "speed": "20 m/s"})
    places = sample_traffic(grid.tracks, 12)
    assert (np.abs((places + 125) % 250 - 125).min(axis=1) < 1e-6).all()
    assert (places >= 0).all() and (places <= (750, 250)).all()
    for tracks in (ring.tracks, grid.tracks):
        seconds = np.diff(tracks.time_s)
        assert np.allclose(
            (np.hypot(np.diff(tracks.x_m), np.diff(tracks.y_m)) / seconds)[seconds > 0], 20, rtol=1e-3
        )


def test_rsus_placed_by_density_go_where_the_traffic_is(tmp_path):
    rows = [f"{k},{t},{(0 if k < 5 else 9000) + t},{k}" for k in range(10) for t in range(21)]
    (tmp_path / "towns.csv").write_text("\n".join(["id,time,x,y", *rows]))
    trace = {"model": "trace", "file": tmp_path / "towns.csv"}
    layout = layout_of(trace, rsus={"spacing": None, "count": 2, "placement": "density"})
    assert np.allclose(layout.rsus, [[6, 2], [9006, 7]], atol=0.1)


def test_tasks_are_poisson_for_each_vehicle_and_follow_their_profile():
    changes = {"vehicles.mobility.count": 4, "duration": "4000 s", "servers.threads": 99}
    tasks = tasks_of(QUEUE, changes)
    assert (
        stats.kstest(np.diff(tasks.query("vehicle == 2").created_s), stats.expon(scale=2).cdf).pvalue > 0.01
    )
    tasks = tasks_of(
        QUEUE, changes | {"tasks.job.profile": {"10 s": 0, "20 s": 3}, "tasks.job.period": "40 s"}
    )
    counts = np.histogram(tasks.created_s % 40, [0, 10, 20, 40])[0]
    assert counts.tolist() == pytest.approx([2000, 0, 12000], rel=0.06)


def test_a_burst_is_one_batch_with_an_interval_and_single_tasks_without():
    tasks = tasks_of(
        QUEUE, at(0.01) | {"tasks.job.burst": 3, "tasks.job.deadline": {"uniform": ["5 s", "9 s"]}}
    )
    assert tasks.finish_s.tolist() == pytest.approx([1.01, 2.01, 3.01])
    changes = {
        "tasks.job.burst": 3,
        "tasks.job.deadline": {"uniform": ["5 s", "9 s"]},
        "decisions.interval": "50 ms",
    }
    tasks = tasks_of(QUEUE, at(0.01) | changes)
    assert tasks.sort_values("deadline_s").finish_s.tolist() == pytest.approx([1.05, 2.05, 3.05])


def test_utility_accuracy_and_references_follow_their_formulas():
    servers = {
        "threads": [1, 7],
        "threads_per_task": "all",
        "frequency": ["1 GHz", "2 GHz"],
        "quality": [0.5, 0.8],
    }
    changes = {
        "servers": servers,
        "rsus.count": 2,
        "tasks.job.importance": {"uniform": [0.2, 0.9]},
        "utility.alpha": 0.3,
    }
    run, tasks = simulate(QUEUE, at(0, 5) | changes)
    assert run.row["energy_reference_j"] == pytest.approx(0.4)
    assert run.row["content_reference"] == pytest.approx(0.9 * 3 * 0.8 * 1e6)
    assert tasks.utility.tolist() == pytest.approx(
        0.3 * 0.75 + 0.7 * tasks.importance * 0.5 / (0.9 * 3 * 0.8)
    )
    assert run.row["accuracy"] == pytest.approx(0.5)


def test_a_sweep_shares_one_pair_of_references():
    scenario = load(QUEUE | {"sweep": {"tasks.job.size": ["1 Mbit", "3 Mbit"]}})
    first, second = study.prepare([point.settings for point in scenario.points])
    assert first.utility == second.utility
    assert first.utility.content_reference == 3e6


def test_the_bound_is_tight_where_the_optimum_is_known():
    # A lane for 100 s, and tasks of a second that must start at once: 100 of the 400 can be done.
    run, tasks = simulate(QUEUE, at(*range(100)) | {"tasks.job.burst": 4, "tasks.job.deadline": "1 s"})
    assert (tasks.outcome == "on_time").sum() == 1  # `nearest` queues them all
    assert run.row["utility_bound"] == pytest.approx(0.5 / 4, rel=0.01)
    assert run.row["utility_bound"] >= 0.5 / 4


def test_hardware_figures_give_the_quality_of_their_table():
    hardware = {"off_chip_bandwidth": [10, 100], "area_efficiency": 1, "throughput": [1, 30]}
    run, _ = simulate(QUEUE, at(0) | {"rsus.count": 2, "servers.hardware": hardware})
    truth = [0.35 + 0.63 / (1 + (30 / b) ** 0.6 * (4 / t) ** 0.8) for b, t in ((10, 1), (100, 30))]
    assert run.tables["servers"]["quality"].tolist() == pytest.approx(truth, abs=0.01)


def test_a_log_is_replayed_on_the_vehicles_that_it_names(tmp_path):
    fixes = [
        f"{name},2026-03-01 08:00:{t:02d},{x},0"
        for name, x in (("bus", 0), ("van", 900))
        for t in range(0, 60, 5)
    ]
    (tmp_path / "fixes.csv").write_text("\n".join(["vehicle,time,x,y", *fixes]))
    lines = [
        "time,vehicle,size_kB,deadline_ms",
        "2026-03-01 08:00:30,bus,250,900",
        "2026-03-01 08:00:10,van,125,1500",
    ]
    (tmp_path / "log.csv").write_text("\n".join(lines))
    changes = {
        "duration": None,
        "vehicles.mobility": {"model": "trace", "file": tmp_path / "fixes.csv"},
        "tasks.job": {"rate": None, "size": None, "log": {"file": tmp_path / "log.csv"}},
    }
    tasks = tasks_of(QUEUE, changes)
    assert tasks[["created_s", "x_m", "compute_s"]].to_numpy().tolist() == [[10, 900, 1], [30, 0, 2]]
    assert tasks.outcome.tolist() == ["on_time", "late"]
    (tmp_path / "log.csv").write_text("\n".join(lines).replace("van", "vam"))
    with pytest.raises(InputError, match="no vehicle 'vam'; did you mean 'van'"):
        tasks_of(QUEUE, changes)


def cached(policy, **changes):
    service = {"size": "10 MB", "count": 200, "zipf": 0.8}
    cache = {"storage": "300 MB", "policy": policy}
    return {"tasks.job.service": service, "servers.cache": cache, "servers.threads": 20, **changes}


def test_hit_rates_match_che_for_lru_and_the_top_services_for_the_others():
    popularity = np.arange(1, 201) ** -0.8 / np.sum(np.arange(1, 201) ** -0.8)
    stay = optimize.brentq(lambda t: np.sum(-np.expm1(-popularity * t)) - 30, 1, 1e4)
    hits = {
        policy: row_of(QUEUE, cached(policy, duration="100000 s"))["cache_hits"]
        for policy in ("lru", "lfu", "static")
    }
    assert hits["lru"] == pytest.approx(popularity @ -np.expm1(-popularity * stay), rel=0.02)
    assert hits["static"] == pytest.approx(popularity[:30].sum(), rel=0.02)
    assert hits["lfu"] == pytest.approx(popularity[:30].sum(), rel=0.04)


def test_a_miss_waits_for_its_fetch_and_schedulers_see_it():
    changes = cached("lru") | at(0, 0.05, 1) | {"tasks.job.service.count": 1}
    assert tasks_of(QUEUE, changes).backhaul_s.tolist() == pytest.approx([0.081, 0.031, 0])
    changes |= at(0, 5) | {
        "rsus.count": 2,
        "schedulers": ["earliest-finish"],
        "servers.frequency": ["1 GHz", "1.05 GHz"],
    }
    faults = {"schedule": [{"server": 1, "start": "0 s", "end": "4 s"}]}
    assert tasks_of(QUEUE, changes | {"faults": faults}).server.tolist() == [0, 0]
    assert tasks_of(QUEUE, changes | {"faults": faults, "servers.cache": None}).server.tolist() == [0, 1]


DIAMOND = {
    "join": {"work": 1, "after": {"short": "10%", "long": "10%"}},
    "read": {"work": 1},
    "short": {"work": 2, "after": {"read": "50%"}},
    "long": {"work": 6, "after": {"read": "50%"}},
}


def test_an_unloaded_graph_takes_its_critical_path():
    changes = at(0) | {"tasks.job.steps": DIAMOND, "servers.threads": 2}
    task = tasks_of(QUEUE, changes).iloc[0]
    assert (task.latency_s, task.compute_s, task.energy_j) == pytest.approx((0.8, 0.8, 0.1))
    assert task.utility == pytest.approx(tasks_of(QUEUE, at(0)).utility[0])
    assert tasks_of(QUEUE, changes | {"servers.threads": 1}).latency_s[0] == pytest.approx(1.0)


def test_the_data_on_an_edge_travels_when_steps_are_apart():
    steps = {"a": {}, "b": {"after": {"a": "2 Mbit"}}}
    changes = at(0) | {"tasks.job.steps": steps, "rsus.count": 2, "schedulers": ["round-robin"]}
    task = tasks_of(QUEUE, changes | {"backhaul": {"bandwidth": "10 Mbit/s", "delay": "5 ms"}}).iloc[0]
    assert (task.server, task.backhaul_s, task.return_s) == pytest.approx((1, 0.205, 0.005))
    radio = {"model": "fixed", "rate": "4 Mbit/s"}
    task = tasks_of(
        QUEUE, changes | {"rsus.count": 1, "radio": radio, "vehicles.computer.frequency": "1 GHz"}
    ).iloc[0]
    assert (task.place, task.latency_s) == ("local", pytest.approx(0.25 + 0.5 + 0.5 + 0.5))


def test_a_split_task_is_offloaded_in_part():
    changes = {
        "tasks.job.split": 4,
        "vehicles.computer.frequency": "1 GHz",
        "schedulers": ["earliest-finish"],
    }
    task = tasks_of(QUEUE, at(0) | changes).iloc[0]
    assert (task.latency_s, task.energy_vehicle_j, task.energy_infrastructure_j) == pytest.approx(
        (0.5, 0.05, 0.05)
    )


def test_a_cycle_of_steps_is_named():
    with pytest.raises(
        InputError, match=r"tasks.job.steps: the steps form a cycle: \w+ -> \w+ -> \w+ -> \w+"
    ):
        prepared(QUEUE, {"tasks.job.steps": DIAMOND | {"read": {"after": {"join": "1 kB"}}}})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks.job.rate": "1e9/s"}, "tasks in a run; the limit"),
        ({"vehicles.mobility.arrival_rate": "1e6/s"}, "vehicles; the limit"),
        ({"rsus.spacing": "1 cm"}, "RSUs; the limit"),
        ({"timeline_step": "1 ns"}, "timeline_step"),
        ({"servers.threads_per_task": 3}, "more than the 2 threads"),
        ({"servers.class": "fast"}, "no video has a class"),
        ({"faults.schedule": [{"server": 4, "start": "1 s"}]}, "numbered 0 to 3"),
        ({"faults.schedule": [{"link": [0, 2], "start": "1 s"}]}, "no such link"),
        ({"rsus": {"spacing": None, "at": [["5 m", "1 km"]]}}, "x and y seem to be swapped"),
        ({"rsus": {"spacing": None, "at": [["500 km", "4900 km"]]}}, "different origins"),
    ],
)
def test_a_world_that_cannot_be_built_is_refused_before_it_runs(changes, message):
    with pytest.raises(InputError, match=message):
        prepared(ROAD, changes)


def test_sites_and_a_trace_share_one_projection_and_swapped_degrees_are_noticed(data, tmp_path):
    trace = {"model": "trace", "file": data / "traces/bologna_60s_geo.xml.gz"}
    changes = {
        "vehicles.mobility": trace,
        "rsus": {"spacing": None, "file": tmp_path / "sites.csv", "radius": "700 m"},
    }
    (tmp_path / "sites.csv").write_text("lat,lon\n44.495,11.315\n44.495,11.325\n")
    layout = lay_out(prepared(ROAD, changes), Streams(0))
    assert math.dist(*layout.rsus) == pytest.approx(0.01 * 111_320 * math.cos(math.radians(44.495)), rel=3e-3)
    assert set(tasks_of(ROAD, changes).rsu) == {-1, 0, 1}
    (tmp_path / "sites.csv").write_text("lon,lat\n44.495,11.315\n44.495,11.325\n")
    with pytest.raises(
        InputError, match=r"no vehicle ever enters coverage.*latitude and longitude seem to be swapped"
    ):
        prepared(ROAD, changes)


@pytest.mark.parametrize("name", ["Cogentco.gml", "Geant2012.graphml"])
def test_real_sites_on_a_real_backhaul(data, name):
    changes = {
        "vehicles.mobility": {"model": "manhattan", "count": 50, "speed": "10 m/s"},
        "rsus": {"spacing": None, "file": data / "sites/site-optus-melbCBD.csv"},
        "backhaul": {
            "file": data / "topologies" / name,
            "attach": "order" if "Cogent" in name else "nearest",
        },
    }
    run, tasks = simulate(ROAD, changes)
    assert len(run.tables["rsus"]["rsu"]) == 125
    assert (tasks.server != tasks.rsu).any()
    assert run.row["on_time"] > 0.5
