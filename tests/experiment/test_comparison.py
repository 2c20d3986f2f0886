from pathlib import Path

import pandas as pd
import pytest

import vecsim
from vecsim import InputError
from vecsim.report.verdict import verdict


def test_two_folders_of_one_world_compare_as_if_run_together(run):
    run(schedulers="nearest", out="a")
    run(schedulers="local", out="b")
    merged, together = vecsim.compare("a", "b"), run()
    columns = "metric != 'decision_ms'"
    pd.testing.assert_frame_equal(merged.differences.query(columns), together.differences.query(columns))
    assert merged.differences.paired.all() and len(merged.tasks) == len(together.tasks)
    assert merged.warnings == together.warnings


def test_other_servers_meet_the_same_tasks_and_so_pair(run):
    run(schedulers="nearest", out="one/x")
    run({"servers.threads": 4}, schedulers="nearest", out="four/x")
    merged = vecsim.compare("one/x", "four/x", baseline="four/x/nearest")
    assert merged.methods == ["one/x/nearest", "four/x/nearest"] and merged.differences.paired.all()
    assert merged.differences.set_index("metric").difference["latency_mean_s"] > 0


@pytest.mark.parametrize("changes", [{"seed": 9}, {"tasks.job.rate": "0.3/s"}, {"duration": "90 s"}])
def test_other_seeds_or_workloads_do_not_pair(run, changes):
    merged = vecsim.compare(run(out="a"), run(changes, out="b"))
    paired = merged.differences.groupby("scheduler").paired.any().to_dict()
    assert paired == {"a/local": True, "b/nearest": False, "b/local": False}
    assert any("not paired" in warning for warning in merged.warnings)


@pytest.mark.parametrize("changes", [{"servers.frequency": "2 GHz"}, {"utility.alpha": 0.9}])
def test_utilities_on_different_scales_are_never_side_by_side(run, changes):
    merged = vecsim.compare(run(out="a"), run(changes, out="b"))
    for table in (merged.runs, merged.summary, merged.tasks, merged.table("vehicles")):
        assert not [column for column in table if "utility" in column]
    assert "utility" not in {*merged.differences.metric, *(metric.name for metric in merged.metrics)}
    assert any("utility is left out" in warning for warning in merged.warnings)


def test_references_set_by_hand_make_utilities_comparable(run):
    fixed = {"utility": {"energy_reference": "2 J", "content_reference": 1e7}}
    merged = vecsim.compare(run(fixed, out="a"), run(fixed | {"servers.frequency": "2 GHz"}, out="b"))
    assert merged.metrics[0].name == "utility"


def test_points_are_matched_by_value(run):
    a = run(schedulers="nearest", sweep={"duration": ["30 s", "60 s"], "seed": [1]}, out="a")
    b = run(schedulers="local", sweep={"seed": [1], "duration": ["1 min", "2 min"]}, out="b")
    merged = vecsim.compare(a, b)
    assert list(merged.summary.duration) == ["30 s", "60 s", "60 s", "2 min"]
    assert set(merged.differences.duration) == {"60 s"} and merged.differences.paired.all()
    with pytest.raises(InputError, match="sweeps nothing"):
        vecsim.compare(a, run(out="c"))


def test_a_comparison_is_never_written_over_results(run):
    a, b = run(out="a"), run({"seed": 1}, out="b")
    before = Path("a/runs.csv").read_text()
    with pytest.raises(InputError, match="holds something else"):
        vecsim.compare(a, b, out="a")
    assert Path("a/runs.csv").read_text() == before
    with pytest.raises(InputError, match="named twice"):
        vecsim.compare("a", "./a")


def test_nobody_wins_a_point_without_a_rival(run):
    a = run(sweep={"servers.threads": [1, 2]}, schedulers="nearest", out="a")
    b = run(sweep={"servers.threads": [2, 3]}, schedulers="local", out="b")
    c = run(sweep={"servers.threads": [4]}, schedulers="local", out="c")
    assert verdict(vecsim.compare(a, b)).headline.endswith("at the one shared point.")
    assert verdict(vecsim.compare(a, c)).headline.startswith("No point has")
