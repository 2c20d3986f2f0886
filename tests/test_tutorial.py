"""The tutorial and the Gymnasium page, followed as they are written."""

import functools
import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

import vecsim
from vecsim import cli

DOCS = Path(__file__).parents[1] / "docs"
QUICK = ["--jobs", "1", "--no-figures"]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("warnings.formatwarning", None)  # so that the command's own is taken away again
    monkeypatch.setattr(vecsim, "run", functools.partial(vecsim.run, jobs=1), raising=False)


def test_the_tutorial_ends_with_a_scheduler_that_beats_greedy(monkeypatch, capsys):
    for language, text in blocks("tutorial.md"):
        if language != "sh":
            Path(text.splitlines()[0].removeprefix("# ")).write_text(text)
            continue
        for program, *words in map(shlex.split, text.splitlines()):
            if program == "python":
                runpy.run_path(*words)
                continue
            monkeypatch.setattr(sys, "argv", [program, *words, *(QUICK if words[0] == "run" else [])])
            with pytest.raises(SystemExit) as ended:
                cli.main()
            assert not ended.value.code, capsys.readouterr().err

    rules = vecsim.open_results("rules").summary.set_index("scheduler")
    assert rules.loc["nearest", "on_time"] < 0.1
    assert rules.loc["greedy", "utility"] > 2 * rules.loc["nearest", "utility"]
    for folder in ("mine", "confirmed"):
        differences = vecsim.open_results(folder).differences.set_index(["scheduler", "metric"])
        assert differences.loc[("Thrifty", "utility"), "verdict"] == "better"
    assert list(Path("prices/figures").glob("*.png"))


def test_the_gymnasium_page_runs(monkeypatch):
    ppo = pytest.importorskip("stable_baselines3").PPO
    learn = ppo.learn
    monkeypatch.setattr(ppo, "learn", lambda model, steps: learn(model, 0))  # tests/envs shows that it learns
    names = {}
    for language, text in blocks("gymnasium.md"):
        if language == "python":
            exec(text, names)
    assert names["results"].summary["scheduler"].tolist() == ["random", "Policy"]
    assert names["tasks"]["utility"].mean() > 0.1
