import errno
import itertools
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vecsim
from vecsim import InputError, RunError


def contents(folder="out"):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def test_more_replications_and_schedulers_extend_the_folder(run, rows, stamps):
    run({"replications": 2}, schedulers="nearest")
    before = stamps()
    run({"replications": 4}, schedulers="nearest")
    run({"replications": 4}, schedulers="local")
    extended = run({"replications": 1}, schedulers="local")
    assert before.items() <= stamps().items() and len(pd.read_csv("out/runs.csv")) == 8
    assert rows(extended) == rows(run({"replications": 4}, out="at-once"))
    assert rows(vecsim.run("out/scenario.yaml", out="again", figures=False)) == rows(extended)
    before = stamps()
    vecsim.run("out/scenario.yaml", out="out", figures=False)
    assert stamps() == before


def test_another_spelling_or_place_is_the_same_experiment(run, stamps, scheduler_file):
    run(schedulers=scheduler_file())
    before = stamps()
    shutil.move("mine.py", "moved.py")
    run({"duration": "1 min", "description": "Again", "guidance": "qoc"}, schedulers="moved.py:Mine")
    assert stamps() == before


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"duration": "61 s"}, "duration was 60 s, and is now 61 s"),
        ({"seed": 4}, "seed was not set, and is now 4"),
        ({"tasks.job.size": {"exponential": "2 Mbit"}}, "was 1 Mbit, and is now 2 Mbit"),
        ({"sweep": {"guidance": ["qoc", "qos"]}}, r"sweep\.guidance was not set"),
        ({"schedulers": [{"name": "random", "label": "local"}]}, "'local' is not the one that ran.*random"),
    ],
)
def test_a_changed_scenario_is_refused_and_nothing_is_touched(run, changes, message):
    run()
    before = contents()
    with pytest.raises(InputError, match=message):
        run(changes)
    assert contents() == before


def test_a_changed_input_file_is_refused(run):
    trace = Path("trace.csv")
    trace.write_text("time,vehicle,x,y\n0,a,0,0\n60,a,10,0\n")
    changes = {"vehicles.mobility": {"model": "trace", "file": "trace.csv"}}
    run(changes)
    trace.write_text(trace.read_text().replace("10", "20"))
    with pytest.raises(InputError, match=r"trace\.csv has changed"):
        run(changes)


@pytest.mark.parametrize("edited", ["mine.py", "beside_mine.py"])
def test_a_changed_scheduler_file_or_its_helper_is_refused(run, scheduler_file, edited):
    Path("beside_mine.py").write_text("LIMIT = 1\n")
    name = scheduler_file(start="import beside_mine")
    run(schedulers=name)
    Path(edited).write_text(Path(edited).read_text() + "LIMIT = 2\n")
    with pytest.raises(InputError, match=r"'Mine' is not the one that ran there .*mine\.py has changed"):
        run(schedulers=name)
    assert run(schedulers=[{"name": name, "label": "Second"}]).methods == ["Mine", "Second"]


def test_a_changed_scheduler_file_is_noticed_after_others_were_added(run, scheduler_file):
    run(schedulers=scheduler_file())
    name = scheduler_file(start="pass")
    run(schedulers=[{"name": name, "label": "Second"}])
    with pytest.raises(InputError, match=r"'Mine' is not the one that ran there \(its file has changed"):
        run(schedulers=name)


def test_the_default_folder_is_shared_only_with_more_of_the_same(run):
    names = [
        run(changes, out=None).folder.name
        for changes in ({}, {"seed": 1}, {"replications": 4}, {"seed": 1}, {"schedulers": ["local"]})
    ]
    assert names == ["tiny", "tiny-2", "tiny", "tiny-2", "tiny-3"]


@pytest.mark.parametrize("name", ["notes.txt", "runs.csv", "manifest.json"])
def test_a_folder_of_other_things_is_refused(run, name):
    Path("out").mkdir()
    Path("out", name).write_text('{"name": "mine"}')
    with pytest.raises(InputError, match="choose another"):
        run()
    assert os.listdir("out") == [name]
    with pytest.raises(InputError, match="is a file"):
        run(out=Path("out", name))


def test_runs_that_a_power_cut_left_short_are_made_again(run, rows, stamps):
    whole = run()
    Path("out/runs/local_p0_r1.npz").write_bytes(b"")
    Path("out/tasks/local_p0_r2.parquet").write_bytes(b"PAR1")
    assert "2 of 6 runs have not been made (local)" in vecsim.open_results("out").warnings
    assert rows(mended := run()) == rows(whole) and len(mended.tasks) == whole.runs.tasks.sum()
    shutil.rmtree("out/tasks")
    before = stamps()
    with pytest.raises(InputError, match="cannot read the task records"):
        run().read_tasks()
    assert stamps() == before


def test_a_later_format_is_named(run):
    run({"replications": 1})
    manifest = Path("out/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        vecsim.open_results("out")


@pytest.mark.parametrize("writes", [0, 1, 5, 8, 15])
def test_a_disk_that_fills_at_any_write_loses_no_finished_run(run, rows, stamps, monkeypatch, writes):
    count, rename = itertools.count(), Path.replace

    def replace(draft, path):
        if next(count) >= writes:
            raise OSError(errno.ENOSPC, "full")
        rename(draft, path)

    with monkeypatch.context() as patch, pytest.raises(RunError, match="No space left on device"):
        patch.setattr(Path, "replace", replace)
        run()
    before = stamps()
    assert len(before) == min(max(writes - 2, 0) // 2, 6)  # two files first, then two a run
    assert rows(run()) == rows(run(out="whole")) and before.items() <= stamps().items()
    assert not list(Path("out").rglob(".partial*"))


def test_a_real_refusal_in_the_middle_of_the_records_is_a_clear_error(run, stamps):
    resource = pytest.importorskip("resource")
    changes, limits = {"duration": "9000 s", "replications": 1}, resource.getrlimit(resource.RLIMIT_FSIZE)
    run(changes, schedulers="nearest")
    before = stamps()
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(RunError, match=r"(?s)File too large.*Finished runs \(1\) are kept"):
            run(changes, quiet=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert stamps() == before and len(run(changes).runs) == 2


def test_tables_are_not_overwritten_once_the_saved_runs_are_gone(run):
    run()
    shutil.rmtree("out/runs")
    before = contents()
    with pytest.raises(InputError, match="not the runs/"):
        run({"seed": 9})
    assert contents() == before


def test_foreign_files_among_the_runs(run, rows):
    expected = rows(run(schedulers="nearest"))
    np.savez("out/runs/mine.npz", values=[1])
    assert rows(vecsim.open_results("out")) == expected
    shutil.copy(run(schedulers="local", out="other").saved[0].file, "out/runs")
    with pytest.raises(InputError, match="is of another experiment"):
        vecsim.open_results("out")


def test_a_sweep_by_position_keeps_its_schedulers_in_place(run, scheduler_file):
    first, second = ({"name": scheduler_file(), "label": label} for label in "ab")
    sweep = {"schedulers.0.share": [0.2, 0.8]}
    run(schedulers=[first], sweep=sweep)
    with pytest.raises(InputError, match="by position"):
        run(schedulers=[second], sweep=sweep)
    assert run(schedulers=[first, second], sweep=sweep).methods == ["a", "b"]


def test_a_scenario_file_saved_in_another_encoding_does_not_hide_the_results(run, rows):
    expected = rows(run())
    Path("out/scenario.yaml").write_bytes("# Köln".encode("cp1252"))
    assert rows(vecsim.open_results("out")) == expected
