import json
from pathlib import Path

import pandas as pd
import pytest

import vecsim
from vecsim import InputError, RunError


def test_every_point_method_and_replication_is_run_in_order(run):
    results = run(sweep={"tasks.job.rate": ["0.4/s", "0.1/s"], "guidance": ["qos", "qoc"]})
    keys = results.runs[["tasks.job.rate", "guidance", "scheduler", "replication"]]
    assert list(keys.itertuples(index=False, name=None)) == [
        (rate, guidance, scheduler, replication)
        for rate in ("0.4/s", "0.1/s")
        for guidance in ("qos", "qoc")
        for scheduler in ("nearest", "local")
        for replication in range(3)
    ]
    assert (results.runs[["wall_s", "cpu_s"]] > 0).all(axis=None)
    pd.testing.assert_frame_equal(pd.read_csv("out/runs.csv"), results.runs)
    pd.testing.assert_frame_equal(pd.read_csv("out/summary.csv"), results.summary)
    assert json.loads(Path("out/manifest.json").read_text())["format_version"] == 1


def test_a_sweep_reaches_a_schedulers_options_and_may_be_zipped(run, scheduler_file):
    together = {"schedulers.Mine.share": [0, 1], "duration": ["30 s", "90 s"]}
    summary = run(schedulers=scheduler_file(), sweep={"zip": together}).summary
    assert list(summary.finished) == [0, 1] and list(summary.duration) == ["30 s", "90 s"]


def test_tasks_and_small_tables_carry_their_runs_keys(run):
    results = run(sweep={"seed": [5, 6]})
    keys = ["seed", "scheduler", "replication"]
    assert list(results.tasks.groupby(keys, sort=False).size()) == list(results.runs.tasks)
    some = results.read_tasks(["latency_s"], {"scheduler": "local", "seed": [6]})
    assert list(some) == [*keys, "latency_s"]
    assert len(some) == results.runs.query("scheduler == 'local' and seed == 6").tasks.sum()
    assert len(results.table("servers", {"replication": 1})[keys].drop_duplicates()) == 4
    assert results.table("no such").empty
    with pytest.raises(InputError, match="did you mean 'latency_s'"):
        results.read_tasks(["latency"])


def test_a_swept_key_does_not_hide_the_column_of_the_same_name(run):
    types = [{"a": {"rate": f"{rate}/s", "size": "1 Mbit", "cycles_per_bit": 1}} for rate in (1, 2)]
    results = run(sweep={"tasks": types})
    assert results.swept == ["sweep.tasks"] and results.runs.tasks.min() > 30


def test_awkward_labels_stay_text_and_stay_in_the_folder(run, tmp_path):
    labels = ["=1+1", "<b>x", "a_b%", "../../up", "A", "a", "007"]
    run({"replications": 1}, schedulers=[{"name": "nearest", "label": label} for label in labels])
    assert list(vecsim.open_results("out").runs.scheduler) == labels
    assert list(pd.read_csv("out/runs.csv").scheduler) == ["'=1+1", *labels[1:]]
    assert len(list(tmp_path.glob("out/tasks/*.parquet"))) == len(labels)
    assert vecsim.run("out/scenario.yaml", out="again", figures=False).methods == labels


def test_the_baseline_is_the_first_unless_chosen(run):
    assert set(run().differences.baseline) == {"nearest"}
    assert set(run(baseline="LOCAL").differences.scheduler) == {"nearest"}
    assert vecsim.open_results("out").baseline == "local"
    with pytest.raises(InputError, match="did you mean 'local'"):
        run(baseline="locl", out="other")
    assert not Path("other").exists()


def test_replications_are_added_until_the_precision_is_met(run, rows):
    changes = {"precision": {"metric": "latency_mean_s", "within": "15%"}, "duration": "200 s"}
    sweep = {"tasks.job.rate": ["0.2/s", "0.6/s"]}
    summary = (results := run(changes, schedulers="nearest", sweep=sweep)).summary
    assert (summary.latency_mean_s_ci95 <= 0.15 * summary.latency_mean_s).all()
    assert 5 <= summary.replications[0] < summary.replications[1] < 100
    for file in Path("out/runs").glob("*_r[13].npz"):
        file.unlink()
    assert rows(run(changes, schedulers="nearest", sweep=sweep)) == rows(results)


def test_a_precision_that_is_out_of_reach_is_said_to_be(run):
    results = run({"precision": {"within": "0.001%", "max_replications": 7}})
    assert list(results.summary.replications) == [7, 7]
    assert any("within 0.001%" in warning for warning in results.warnings)
    with pytest.raises(InputError, match=r"precision\.metric: .*did you mean 'utility'"):
        run({"precision": {"within": "1%", "metric": "utilty"}})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", r"mine\.py, line 11: ZeroDivisionError"),
        ("return [99]", "option 99"),
        ("exit(3)", "SystemExit"),
    ],
)
def test_a_failing_scheduler_is_named_and_the_others_finish(run, scheduler_file, fault, cause):
    with pytest.raises(RunError, match=rf"(?s)'Mine'.*{cause}.*replication 0.*Finished runs \(3\) are kept"):
        run(schedulers=[scheduler_file(decide=fault), "nearest"])
    assert list(pd.read_csv("out/runs.csv").scheduler) == ["nearest"] * 3
    assert "3 of 6 runs have not been made (Mine)" in vecsim.open_results("out").warnings
    assert len(run(schedulers=[scheduler_file(), "nearest"]).runs) == 6  # mended, as it had no run yet


def test_a_file_that_is_edited_in_mid_experiment_stops_it(run, scheduler_file):
    name = scheduler_file(decide="print('# more', file=open(__file__, 'a'), flush=True)")
    with pytest.raises(RunError, match=r"mine\.py changed while"):
        run(schedulers=["nearest", name])
    assert vecsim.open_results("out").methods == ["nearest"]


def test_problems_can_be_dumped_for_runs_that_are_already_there(run, stamps):
    results, before = run({"replications": 1}), stamps()
    run({"replications": 1}, dump_problems=True)
    problems = sorted(Path("out/problems").glob("nearest*/*.json"))
    assert len(problems) >= results.runs.tasks[0] and stamps() == before
    assert vecsim.solve(problems[0], "earliest-finish")["option"] != [-1]


def test_an_experiment_past_the_limit_is_refused(run):
    with pytest.raises(InputError, match="1,200,000 runs, and the limit is 200,000"):
        run({"replications": 100_000}, sweep={"seed": range(6)})
