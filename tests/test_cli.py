import io
import json
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

from vecsim import cli

ROOT = Path(__file__).parents[1]


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def vecsim(tmp_path, monkeypatch, capsys):
    """The command, in a folder that holds tiny.yaml."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("VECSIM_TRACEBACK", raising=False)
    monkeypatch.setattr("warnings.formatwarning", None)
    shutil.copy(ROOT / "tests/experiment/tiny.yaml", tmp_path)

    def vecsim(line, *more):
        monkeypatch.setattr(sys, "argv", ["vecsim", *line.split(), *map(str, more)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        return Ended(ended.value.code, *capsys.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield vecsim
    signal.signal(signal.SIGTERM, handler)


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "vecsim", "--help"]
    ended = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "compare" in ended.stdout
    assert not re.search(r"\| +(numpy|pandas|pydantic|rich|numba)$", ended.stderr, re.MULTILINE)


def test_every_command_and_option_is_in_the_manual(vecsim):
    manual = (ROOT / "docs/commands.md").read_text()
    for name in re.findall(r"^  (\w+) ", vecsim("--help").out.partition("Commands:")[2], re.MULTILINE):
        assert f"vecsim {name}" in manual
        assert set(re.findall(r"--[a-z-]+", vecsim(f"{name} --help").out)) <= set(
            re.findall(r"--[a-z-]+", manual)
        )
    assert re.fullmatch(r"vecsim \d+\.\d+\.\d+\n", vecsim("--version").out)


def test_from_a_scenario_to_figures(vecsim):
    ended = vecsim("run tiny.yaml --jobs 1 --no-figures --set", "sweep.tasks.job.rate=[0.2/s, 0.4/s]")
    assert ended.status == 0 and "±" in ended.out and "results/tiny" in ended.out
    assert "12 of 12 runs" in ended.err and "12 of 12 runs" not in ended.out
    drawn = vecsim("plot results/tiny --x tasks.job.rate --y latency_mean_s --format svg").out.split()
    assert drawn and all("<svg" in Path(file).read_text() for file in drawn)


def test_labels_are_not_markup(vecsim):
    for out, label in (("a", "[bold]x[/red]"), ("b", ":smile:")):
        entry = f"schedulers=[{{name: nearest, label: '{label}'}}]"
        assert label in vecsim(f"run tiny.yaml --jobs 1 --no-figures --out {out} --set", entry).out
    ended = vecsim("compare a b")
    assert "[bold]x[/red]" in ended.out and ":smile:" in ended.out and "no detectable difference" in ended.out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run nowhere.yaml", "there is no file nowhere.yaml"),
        ("run tiny.yaml --set duration=60", "duration"),
        ("run tiny.yaml --set [/x]=1", "[/x]: unknown key"),
        ("run tiny.yaml --scheduler neerest", "did you mean 'nearest'"),
        ("run tiny.yaml --scheduler none.py:A", "there is no file"),
        ("run tiny.yaml --jobs 0", "at least 1"),
        ("run tiny.yaml --out tiny.yaml/x", "tiny.yaml"),
        ("check tiny.yaml --set baseline=cloud", "unknown baseline 'cloud'"),
        ("compare .", "not a results folder"),
        ("plot nowhere", "there is no folder"),
        ("new tiny.yaml", "already exists"),
        ("new a.yaml --from hihgway", "did you mean 'highway'"),
        ("inspect nothing.csv", "nothing.csv"),
        ("solve tiny.yaml --scheduler greedy", "tiny.yaml"),
        ("solve tiny.yaml --out tiny.yaml", "would be overwritten"),
        ("train tiny.yaml --scheduler nearest --out w.safetensors", "nearest"),
        ("forecast tiny.yaml tiny.yaml", "tiny.yaml"),
        ("schema crowds", "did you mean 'crowd'"),
    ],
)
def test_bad_input_gives_one_line_and_status_2_and_leaves_nothing(vecsim, line, message):
    before = Path("tiny.yaml").read_text()
    ended = vecsim(line)
    assert (ended.status, ended.out) == (2, "") and message in ended.err and ended.err.count("\n") == 1
    assert [path.read_text() for path in Path().iterdir()] == [before]


def test_a_failed_run_gives_status_1_and_no_traceback(vecsim):
    Path("bad.py").write_text("class Bad:\n    def decide(self, problem):\n        return {}['[/x]']\n")
    ended = vecsim("run tiny.yaml --scheduler nearest --scheduler bad.py:Bad --no-figures --jobs 1")
    assert ended.status == 1 and "Traceback" not in ended.err
    assert re.search(r"error: scheduler 'Bad' failed: .*bad\.py, line 3: KeyError: '\[/x\]'", ended.err)
    assert len(pd.read_csv("results/tiny/runs.csv")) == 3


def test_a_stopped_command_keeps_its_runs_and_says_so(vecsim):
    stop = "from signal import *\nclass Stop:\n    def decide(self, problem): raise_signal(SIGTERM)\n"
    Path("stop.py").write_text(stop)
    ended = vecsim("run tiny.yaml --scheduler nearest --scheduler stop.py:Stop --jobs 1")
    assert ended.status == 130 and "Finished runs (1) are kept" in ended.err
    assert len(pd.read_csv("results/tiny/runs.csv")) == 1


def test_check_counts_the_runs_and_makes_none(vecsim):
    ended = vecsim("check tiny.yaml --set", "sweep.seed=[1, 2, 3, 4]")
    assert re.search(r"^runs +24 ", ended.out, re.MULTILINE) and "load" in ended.out
    assert not Path("results").exists()


def test_list_and_schema(vecsim):
    assert {"highway", "mcts", "persistence"} <= set(vecsim("list").out.split())
    assert "schedulers" in json.loads(vecsim("schema").out)["properties"]


def test_inspect_as_json_and_as_text(vecsim):
    Path("trace.csv").write_text("time,vehicle,x,y\n0,a,0,0\n0,b,5,0\n60,a,10,0\n60,b,20,0\n")
    facts = json.loads(vecsim("inspect trace.csv --json").out)
    assert (facts["kind"], facts["vehicles"], facts["samples"]) == ("trace", 2, 4)
    assert re.search(r"^vehicles +2$", vecsim("inspect trace.csv").out, re.MULTILINE)


def test_solve_writes_the_plan(vecsim):
    each = {"ready": [[0], [0]], "duration": [[1], [1]], "back": [[0], [0]], "value": [[1], [3]]}
    Path("p.json").write_text(json.dumps({"deadline": [1.5, 1.5], "lane_free": [0], "lane": [0]} | each))
    assert vecsim("solve p.json --scheduler greedy --out plans/p.json").status == 0
    plan = json.loads(Path("plans/p.json").read_text())
    assert (plan["option"], plan["value"]) == ([-1, 0], 3)
    assert "did you mean 'budget'" in vecsim("solve p.json --scheduler annealing --set budjet=5").err


def test_a_forecaster_is_trained_and_then_forecasts(vecsim):
    pytest.importorskip("torch")
    times = pd.date_range("2024-01-01", periods=24 * 40, freq="h")
    pd.DataFrame({"time": times, "load": 100 + times.hour}).to_csv("meter.csv", index=False)
    Path("load.yaml").write_text(
        "kind: forecast\nseries: {file: meter.csv}\nforecasters: [{name: dqn, epochs: 2, networks: 1}]\n"
    )
    assert vecsim("train load.yaml --forecaster dqn --out w.safetensors").status == 0
    assert "2024-02-10" in vecsim("forecast w.safetensors meter.csv --out next.csv").out
    assert 90 < pd.read_csv("next.csv").forecast[0] < 135


def test_output_survives_a_terminal_that_lacks_its_letters(vecsim, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    ended = vecsim("run tiny.yaml --jobs 1 --no-figures --set", "schedulers.nearest.label=最近")
    assert ended.status == 0 and rb"\u6700" in terminal.buffer.getvalue()
