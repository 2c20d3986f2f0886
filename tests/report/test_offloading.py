"""The figures come from small tables. Here they are held against the task records of real runs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import vecsim
from vecsim.model.outcome import STAGES
from vecsim.report import breakdowns, coverage, offloading, servers, writing
from vecsim.report.measures import measure
from vecsim.report.replay import replay

pytestmark = pytest.mark.usefixtures("themed")


def finished(tasks):
    return tasks[tasks["outcome"].isin(["on_time", "late"])]


def mean_of_runs(results, tasks, column):
    runs = tasks.groupby(["scheduler", "replication"], observed=True)[column].mean()
    return runs.groupby("scheduler", observed=True).mean()[results.methods].to_numpy()


def bars(axes):
    """The length of each part in each row."""
    lengths = {}
    for part in axes.containers:
        lengths[part.get_label()] = np.zeros(len(axes.get_yticks()))
        for bar in part:
            lengths[part.get_label()][round(bar.get_center()[1])] = bar.get_width()
    return lengths


def test_the_latency_curves_are_those_of_the_tasks(road):
    of_finished, of_all = offloading.latency_cdf(road).axes
    factor = measure(road, "latency_mean_s").factor
    for axes in (of_finished, of_all):
        assert [line.get_gid() for line in axes.lines] == road.methods
        for line in axes.lines:
            made = road.tasks[road.tasks["scheduler"] == line.get_gid()]
            latency = np.sort(finished(made)["latency_s"]) * factor
            x, y = line.get_xydata()[1:].T
            count = y / 100 * len(made if axes is of_all else latency)
            assert np.all(count >= np.searchsorted(latency, x * 0.998) - 1e-6)
            assert np.all(count <= np.searchsorted(latency, x * 1.002) + 1e-6)
            assert count[-1] == pytest.approx(len(latency))
            assert len(latency) < len(made)


def test_stages_are_those_of_the_finished_tasks(road):
    (axes,) = breakdowns.stages(road).axes
    factor = measure(road, "latency_mean_s").factor
    if axes.get_xlabel().startswith("Share"):
        factor = 100 / mean_of_runs(road, finished(road.tasks), "latency_s")
    for stage in STAGES:
        assert bars(axes)[stage] == pytest.approx(
            factor * mean_of_runs(road, finished(road.tasks), f"{stage}_s"), rel=1e-5
        )
    assert [text.get_text().split(", ")[1] for text in axes.texts] == [
        f"{s:.1%} finished" for s in road.summary["finished"]
    ]


def test_outcomes_are_those_of_the_tasks(road):
    tasks = road.tasks.join(pd.get_dummies(road.tasks["outcome"]))
    drawn = bars(breakdowns.outcomes(road).axes[0])
    for outcome in tasks["outcome"].unique():
        for row, share in enumerate(mean_of_runs(road, tasks, outcome)):
            assert drawn[outcome][row] == pytest.approx(100 * share)


def test_energy_is_that_of_the_tasks(road):
    factor = measure(road, "energy_j").factor
    drawn = bars(breakdowns.energy(road).axes[0])
    for part in ("vehicle", "infrastructure"):
        assert drawn[part] == pytest.approx(
            factor * mean_of_runs(road, road.tasks, f"energy_{part}_j"), rel=1e-5
        )


def test_fairness_runs_from_the_worst_served_vehicle_to_the_best(road):
    first = road.tasks[road.tasks["replication"] == 0]
    shares = (
        100
        * first["outcome"].eq("on_time").groupby([first["scheduler"], first["vehicle"]], observed=True).mean()
    )
    for name, line in zip(road.methods, offloading.fairness(road).axes[0].lines, strict=True):
        expected = np.quantile(shares[name], [0, 0.5, 1], method="inverted_cdf")
        assert line.get_ydata()[[0, 100, 200]] == pytest.approx(expected)


def test_utilisation_is_the_servers_mean(road):
    means = road.table("servers").groupby(["scheduler", "server"])["utilisation"].mean().unstack()
    drawn = servers.utilisation(road).axes[0].images[0].get_array()
    assert drawn.data == pytest.approx(100 * means.loc[road.methods].to_numpy())


def test_the_road_profile_is_that_of_the_tasks(road):
    for name, line in zip(road.methods, coverage.failures(road).axes[1].lines, strict=True):
        x_km, failed = line.get_xydata().T
        tasks = road.read_tasks(where={"scheduler": name, "replication": 0})
        nearest_bin = np.abs(tasks["x_m"].to_numpy()[:, None] / 1e3 - x_km).argmin(axis=1)
        shares = 100 * tasks["outcome"].ne("on_time").groupby(nearest_bin).mean()
        assert failed[shares.index] == pytest.approx(shares.to_numpy())


def test_the_map_is_that_of_the_tasks(town):
    for name, axes in zip(town.methods, coverage.failures(town).axes, strict=False):
        mesh = axes.collections[-1]
        x_km, y_km = mesh.get_coordinates()[0, :, 0], mesh.get_coordinates()[:, 0, 1]
        tasks = town.tasks[town.tasks["scheduler"] == name]
        made = np.histogram2d(tasks["y_m"] / 1e3, tasks["x_m"] / 1e3, (y_km, x_km))[0]
        assert (made * mesh.get_array()).sum() / 100 == pytest.approx(
            tasks["outcome"].ne("on_time").sum(), rel=0.002
        )


def test_convergence_is_the_searchers_trace(road, simulate):
    assert offloading.convergence(road) is None
    results = simulate(
        {"replications": 1, "tasks.video.burst": 8, "duration": "16 s", "decisions.interval": "50 ms"},
        schedulers=["nearest", "annealing"],
    )
    (line,) = offloading.convergence(results).axes[0].lines
    assert line.get_xydata() == pytest.approx(
        results.table("convergence")[["evaluations", "worth"]].to_numpy()
    )


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1))
def test_the_front_equals_brute_force(pairs):
    unbeaten = {p for p in pairs if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in pairs)}
    assert [pairs[i] for i in offloading.undominated(*np.array(pairs, float).T)] == sorted(unbeaten)


def test_a_sweep_is_drawn_point_by_point(simulate):
    results = simulate({"replications": 1}, sweep={"tasks.video.rate": ["0.4/s", "0.1/s"]})
    figure = breakdowns.outcomes(results)
    for axes, rate in zip(figure.axes, ["0.1/s", "0.4/s"], strict=True):
        assert axes.get_title("left") == f"tasks.video.rate = {rate}"
        rows = results.summary[results.summary["tasks.video.rate"] == rate]
        assert bars(axes)["on_time"] == pytest.approx(100 * rows["on_time"].to_numpy())


def test_compared_worlds_are_not_drawn_as_one(road, simulate):
    both = vecsim.compare(road, simulate({"rsus.spacing": "500 m", "replications": 1}))
    shown = replay(both)
    assert [each["name"] for each in shown["schedulers"]] == both.methods[:2]
    assert len(shown["rsus"]) == 3
    figure = coverage.failures(both)
    assert "Only the schedulers that ran in the world of" in figure.get_label()
    assert [text.get_text() for text in figure.legends[0].texts] == [*both.methods[:2], "RSU", "coverage"]


def test_a_run_in_which_nothing_finishes_has_a_report_without_its_task_records(simulate):
    results = simulate({"tasks.video.deadline": "1 us", "replications": 2}, schedulers="earliest-finish")
    for run in results.saved:
        run.records.unlink()
    assert "n/a" in writing.write_report(results).read_text("utf-8")


def test_an_unfinished_sweep_that_begins_with_no_tasks_has_a_report(simulate):
    results = simulate(
        {"replications": 1, "duration": "16 s"}, sweep={"tasks.video.rate": ["0/s", "0.1/s", "0.2/s"]}
    )
    for run in results.saved[0], results.saved[3]:
        run.file.unlink()
    page = writing.write_report(vecsim.open_results(results.folder)).read_text("utf-8")
    assert "2 of 6 runs have not been made" in page
