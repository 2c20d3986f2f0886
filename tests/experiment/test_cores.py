import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

import vecsim
from vecsim import InputError, RunError
from vecsim.experiment import cores

NOTE_PROCESS = "open(os.path.join(os.path.dirname(__file__), f'{os.getpid()}.pid'), 'w').close()"
WAIT_FOR_ANOTHER = f"""{NOTE_PROCESS}
        if os.path.exists(__file__ + ".crash"):
            os._exit(9)
        for _ in range(3000):
            if sum(name.endswith(".pid") for name in os.listdir(os.path.dirname(__file__))) > 1:
                break
            time.sleep(0.05)
"""
HANG = """
        if "HANG" in os.environ:
            time.sleep(600 if len(os.listdir("out/runs")) >= 3 else 0.02)
"""


def processes():
    return {int(file.stem) for file in Path().glob("*.pid")}


@contextmanager
def command(*arguments):
    line = [sys.executable, "-m", "vecsim", "run", "tiny.yaml", "--no-figures", "--out", "out", *arguments]
    environment = os.environ | {"HANG": "1"}
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, text=True, env=environment, start_new_session=True
    ) as p:
        try:
            yield p
        finally:
            with suppress(ProcessLookupError):
                os.killpg(p.pid, signal.SIGKILL)


def test_a_tiny_experiment_starts_no_worker(run, scheduler_file, monkeypatch):
    monkeypatch.setattr(cores, "WORTH_WORKERS_S", 600)  # so that a busy machine cannot matter
    run(schedulers=scheduler_file(decide=NOTE_PROCESS), jobs=None)
    assert processes() == {os.getpid()}


def test_workers_join_a_long_first_run_give_the_same_rows_and_may_die(run, rows, scheduler_file, monkeypatch):
    monkeypatch.setattr(cores, "WORTH_WORKERS_S", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    schedulers = [scheduler_file(decide=WAIT_FOR_ANOTHER), "random"]
    joined = run(schedulers=schedulers, jobs=None, out="joined")
    assert os.getpid() in processes() and len(processes()) > 1
    two, one = run(schedulers=schedulers, jobs=2), run(schedulers=schedulers, out="one")
    assert rows(joined) == rows(two) == rows(one) and two.tasks.equals(one.tasks)

    Path("mine.py.crash").touch()
    with pytest.raises(RunError, match=r"(?s)a worker died.*are kept"):
        run({"replications": 5}, schedulers=schedulers, jobs=2)
    assert len(vecsim.open_results("out").runs) >= 6


@pytest.mark.skipif(os.name != "posix", reason="sends signals")
def test_a_killed_command_resumes_to_the_same_rows(run, rows, stamps, scheduler_file, wait_for):
    name = scheduler_file(decide=HANG)
    with command("--scheduler", name, "--set", "replications=8", "--jobs", "2") as process:
        wait_for(lambda: len(stamps()) >= 3 or process.poll() is not None)
        with pytest.raises(InputError, match="another vecsim command is writing"):
            run({"replications": 8}, schedulers=name)
        process.kill()
        process.communicate(timeout=60)  # ends only once no worker is left to hold the pipe
    before = stamps()
    assert 3 <= len(before) == len(vecsim.open_results("out").runs) < 8
    resumed = run({"replications": 8}, schedulers=name)
    assert before.items() <= stamps().items() and not list(Path("out").glob(".partial*"))
    assert rows(resumed) == rows(run({"replications": 8}, schedulers=name, out="whole"))


def test_workers_are_fresh_interpreters_as_on_windows_and_macos(run, scheduler_file, monkeypatch):
    monkeypatch.setattr(sys, "known_to_the_parent", True, raising=False)
    inherited = "assert not hasattr(__import__('sys'), 'known_to_the_parent') or os.getpid() == "
    run(schedulers=scheduler_file(decide=f"{inherited}{os.getpid()}; {NOTE_PROCESS}"), jobs=2)
    assert processes() - {os.getpid()}
