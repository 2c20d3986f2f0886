import runpy
import sys
import threading
import types

import pytest

import vecsim
from vecsim import InputError, RunError
from vecsim.experiment import objects

NOTEBOOK = """
import numpy as np

SHARE = 1.0

class Mine:
    def __init__(self, most=1000):
        self.most, self.seen = most, []

    def decide(self, problem):
        self.seen.append(problem.now)
        take = len(self.seen) <= self.most and self.rng.random() < SHARE
        return problem.value.argmax(axis=1) if take else [-1]
"""


@pytest.fixture
def notebook(monkeypatch):
    """Runs a cell, whose code is in no file."""
    main = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", main)

    def cell(code):
        exec(code, vars(main))
        return main

    return cell


def test_a_class_runs_resumes_and_is_named_by_scenario_yaml(run, rows, stamps, notebook):
    results = run(schedulers=[notebook(NOTEBOOK).Mine, "local"])
    before = stamps()
    run(schedulers=[notebook(NOTEBOOK).Mine, "local"])
    assert stamps() == before and results.methods == ["Mine", "local"]
    again = vecsim.load("out/scenario.yaml")
    assert again.settings.methods[0].file.is_relative_to(results.folder)
    assert rows(vecsim.run(again, out="again", figures=False)) == rows(results)


def test_each_run_gets_a_fresh_copy_of_an_object(run, notebook):
    cls = notebook(NOTEBOOK).Mine
    mine = cls(most=4)
    runs = run(schedulers=[mine, {"name": cls, "label": "Seven", "most": 7}]).runs
    assert list(runs.on_time_count) == [4, 4, 4, 7, 7, 7] and mine.seen == []


def test_an_object_keeps_its_other_methods(notebook):
    mine = notebook(NOTEBOOK + "    def control(self, demand): return self.most").Mine(most=4)
    file, name = objects.as_entry(mine)["name"].rsplit(":", 1)
    assert runpy.run_path(file)[name]().control(None) == 4


def test_a_change_to_a_global_is_noticed_and_takes_effect(run, notebook):
    assert run(schedulers=notebook(NOTEBOOK).Mine).summary.finished.item() == 1
    changed = notebook("SHARE = 0.0").Mine
    with pytest.raises(InputError, match=r"'Mine' is not the one that ran there \(its code or state"):
        run(schedulers=changed)
    assert run(schedulers=changed, out="other").summary.finished.item() == 0


def test_faults_are_named(run, notebook):
    mine = notebook(NOTEBOOK).Mine(most=None)
    with pytest.raises(RunError, match=r"'Mine' failed: .*line 12: TypeError"):
        run(schedulers=mine)
    mine.lock = threading.Lock()
    with pytest.raises(InputError, match="Mine cannot be copied"):
        run(schedulers=mine)
    with pytest.raises(InputError, match="with a method decide"):
        run(schedulers=[len])
