"""What the runner costs, and what a second core gives. Exits with 1 if a target is missed.

python benchmarks/runner.py [help] [overhead] [speedup] [coverage]

Run it on a quiet machine with two cores or more.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

SMALL = """
duration: 20 s
vehicles: {mobility: {model: parked, count: 1}}
tasks: {job: {rate: 0.5/s, size: {exponential: 1 Mbit}, cycles_per_bit: 1000}}
rsus: {count: 1}
radio: {model: ideal}
servers: {threads: 1, frequency: 1 GHz}
schedulers: [nearest, random]
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def command(*arguments: object) -> Cost:
    began = time.perf_counter()
    process = subprocess.Popen(
        [sys.executable, "-m", "vecsim", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"vecsim {arguments} failed")
    return Cost(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def run(scenario: object, out: Path, jobs: int, *changes: str) -> Cost:
    settings = [word for change in changes for word in ("--set", change)]
    return command("run", scenario, "--out", out, "--jobs", jobs, "--no-figures", "--quiet", *settings)


def help_text(folder: Path) -> bool:
    costs = [command("--help") for _ in range(9)]
    wall_s, cpu_s = (statistics.median(times) for times in list(zip(*costs, strict=True))[:2])
    print(f"vecsim --help: {wall_s:.2f} s, {cpu_s:.2f} s of CPU (target: under 0.3 s)")
    return wall_s < 0.3


def overhead(folder: Path) -> bool:
    """The whole command less its start-up, and less the time inside the runs themselves."""
    scenario = folder / "small.yaml"
    scenario.write_text(SMALL)
    run(scenario, folder / "compiled", 1)
    start, met = run(scenario, folder / "start", 1), True
    for points, replications in ((100, 10), (1000, 1)):
        out, changes = folder / str(points), (f"sweep.seed={list(range(points))}", f"{replications=}")
        whole = run(scenario, out, 1, *changes)
        runs, first = (pd.read_csv(path / "runs.csv") for path in (out, folder / "start"))
        wall_ms, cpu_ms = (
            1000 * (getattr(whole, clock) - getattr(start, clock) - runs[clock].sum() + first[clock].sum())
            for clock in ("wall_s", "cpu_s")
        )
        again = run(scenario, out, 1, *changes)
        print(
            f"{len(runs)} runs over {points} points: {wall_ms / len(runs):.1f} ms a run, "
            f"{cpu_ms / len(runs):.1f} ms of CPU (target: under 10); "
            f"peak {whole.peak_mb:.0f} MB, against {start.peak_mb:.0f} MB for 2 runs; "
            f"with nothing left to run, {again.cpu_s - start.cpu_s:.1f} s of CPU above start-up"
        )
        met &= wall_ms / len(runs) < 10
    return met


def speedup(folder: Path) -> bool:
    """Whole commands, start-up included, on a sweep that takes one core about two minutes."""
    sweep = "sweep.tasks.video.rate=[0.1/s, 0.2/s, 0.3/s, 0.4/s]"
    run("highway", folder / "pilot", 1, sweep, "replications=1")
    replications = max(round(120 / pd.read_csv(folder / "pilot/runs.csv").wall_s.sum()), 1)
    one, two = (run("highway", folder / f"jobs{n}", n, sweep, f"{replications=}").wall_s for n in (1, 2))
    print(f"one worker {one:.0f} s, two {two:.0f} s: {one / two:.2f} times as fast (target: 1.7)")
    return one / two >= 1.7


def coverage(folder: Path) -> bool:
    """How often the 95% interval holds the true mean latency of an M/M/1 queue at half load, 2 s."""
    scenario = folder / "queue.yaml"
    scenario.write_text(SMALL)
    changes = ("duration=2000 s", "warmup=50 s", "replications=5", "schedulers=nearest")
    run(scenario, folder / "queue", 1, *changes, f"sweep.seed={list(range(1000))}")
    summary = pd.read_csv(folder / "queue/summary.csv")
    share = ((summary.latency_mean_s - 2).abs() <= summary.latency_mean_s_ci95).mean()
    print(f"{share:.1%} of {len(summary)} intervals cover the true mean (target: 93% to 97%)")
    return 0.93 <= share <= 0.97


if __name__ == "__main__":
    parts = {"help": help_text, "overhead": overhead, "speedup": speedup, "coverage": coverage}
    with tempfile.TemporaryDirectory() as scratch:
        met = [parts[name](Path(scratch)) for name in sys.argv[1:] or parts]
    sys.exit(not all(met))
