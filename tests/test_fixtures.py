"""Files of format version 1, which every later vecsim must open whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from safetensors.numpy import load_file

import vecsim
from vecsim.learning import weights

FIXTURES = Path(__file__).parent / "fixtures/format-1"


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(FIXTURES / "folder", tmp_path / "folder"))


@pytest.mark.parametrize("name", ["runs", "summary", "differences"])
def test_the_results_give_the_tables_that_were_written_with_them(folder, name):
    written = pd.read_csv(folder / f"{name}.csv")
    read = getattr(vecsim.open_results(folder), name)
    pd.testing.assert_frame_equal(read[written.columns], written, check_dtype=False)


def test_every_task_and_small_table_is_there(folder):
    results = vecsim.open_results(folder)
    assert json.loads((folder / "manifest.json").read_text())["format_version"] == 1
    assert (len(results.runs), results.gaps()) == (8, [])
    by_run = results.tasks.groupby(
        ["tasks.video.rate", "scheduler", "replication"], observed=True, sort=False
    )
    assert by_run.size().tolist() == results.runs["tasks"].tolist()
    assert by_run["utility"].mean().tolist() == pytest.approx(results.runs["utility"].tolist())
    assert results.table("latency")["tasks"].sum() == results.tasks["outcome"].isin(["on_time", "late"]).sum()
    assert set(results.table("timeline")["time_s"].round()) >= {1, 2, 3, 4, 5}


def test_the_results_can_be_compared_into_a_report_and_their_scenario_runs(folder, tmp_path):
    again = vecsim.run(folder / "scenario.yaml", out=tmp_path / "again", jobs=1, figures=False)
    both = vecsim.compare(folder, again, out=tmp_path / "both")
    assert both.methods == ["folder/nearest", "folder/local", "again/nearest", "again/local"]
    assert len(pd.read_csv(both.folder / "runs.csv")) == 16
    assert "again/local" in (both.folder / "report.html").read_text("utf-8")
    assert {"latency-cdf", "stages", "utilisation", "map"} <= {f.stem for f in both.folder.glob("figures/*")}


def test_the_scenario_means_what_it_did_and_runs_with_the_weights(tmp_path):
    scenario = vecsim.load(FIXTURES / "scenario.yaml")
    settings = scenario.settings
    assert (settings.warmup, settings.vehicles.mobility.arrival_rate) == (0.5, 0.5)
    assert (settings.tasks["hazard"].size.mean, settings.backhaul.bandwidth) == (200_000, 1e8)
    assert settings.utility.weights == (0.3, 0.7)
    runs = vecsim.run(scenario, out=tmp_path / "out", jobs=1, figures=False).runs
    assert len(runs) == 8 and (runs["on_time"] > 0.3).all()


def test_the_weights_open_with_every_array():
    file = FIXTURES / "prior.safetensors"
    arrays, stored = weights.load(file, "the prior of mcts").arrays, load_file(file)
    assert stored and arrays.keys() == stored.keys()
    assert all((arrays[name] == array).all() for name, array in stored.items())
