import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vecsim.experiment.saved import RunKey, pack, read_runs
from vecsim.study import Run

LABELS = st.text("aA-_./\\:*<é \0", min_size=1, max_size=300)


@given(LABELS, LABELS)
def test_file_names_are_safe_and_tell_labels_apart(one, other):
    a, b = RunKey(0, one, 0).stem, RunKey(0, other, 0).stem
    assert re.fullmatch(r"[a-z0-9_][a-z0-9_-]{,70}", a)
    assert (a == b) == (one == other)


def test_a_run_comes_back_as_it_was(tmp_path):
    times = np.array(["2020-01-01T00:30", "2020-01-01T01:00"], "datetime64[s]")
    table = {"time": times, "place": ["edge", "é"], "name": np.array(["a", "bb"], object), "n": [1, 2]}
    run = Run({"x": 0.1 + 0.2, "n": 3, "far": float("inf")}, {"some": table, "none": {"n": []}}, ("careful",))
    (tmp_path / "runs").mkdir()
    (tmp_path / "runs/any.npz").write_bytes(pack(RunKey(1, "=a", 2), run))
    saved = read_runs(tmp_path)[1, "=a", 2]
    assert (saved.row, saved.warnings) == (run.row, run.warnings)
    assert all(list(saved.table("some")[name]) == list(column) for name, column in table.items())
    assert len(saved.table("none")) == 0 and saved.table("other") is None
