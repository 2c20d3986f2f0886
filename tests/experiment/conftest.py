import shutil
import time
from pathlib import Path

import pytest

import vecsim

SCHEDULER = """
import os, time
import numpy as np

class Mine:
    def __init__(self, share=0.5):
        self.share = share
        {start}

    def decide(self, problem):
        {decide}
        best = problem.value.argmax(axis=1)
        return np.where(self.rng.random(len(best)) < self.share, best, -1)
"""


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A small scenario file, in a folder of its own that is also the working directory."""
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(Path(__file__).with_name("tiny.yaml"), tmp_path))


@pytest.fixture
def run(tiny):
    def run(overrides=(), **arguments):
        return vecsim.run(tiny, overrides, **{"out": "out", "jobs": 1, "figures": False} | arguments)

    return run


@pytest.fixture
def scheduler_file(tmp_path):
    """Writes a user's scheduler, with a line of the test's in `__init__` or `decide`, and gives its name."""

    def write(start="", decide=""):
        (tmp_path / "mine.py").write_text(SCHEDULER.format(start=start, decide=decide))
        return f"{tmp_path / 'mine.py'}:Mine"

    return write


@pytest.fixture
def rows():
    """What must not depend on where and when the runs were made."""
    return lambda results: results.runs.drop(columns=["wall_s", "cpu_s", "decision_ms"]).to_csv()


@pytest.fixture
def stamps():
    """Tells a file that was kept from one that was made again."""
    return lambda folder="out": {f.name: f.stat().st_mtime_ns for f in Path(folder).glob("runs/*.npz")}


@pytest.fixture
def wait_for():
    def wait_for(condition):
        deadline = time.monotonic() + 480  # a worker may have to compile first, on a busy machine
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)

    return wait_for
