"""What a task costs, in bare SimPy timeouts, through the command line. Fails if a target is missed.

python benchmarks/throughput.py [--long] [--set key=value]...
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import simpy

import vecsim

SCENARIO = Path(__file__).with_name("throughput.yaml")
MAX_TIMEOUTS, MAX_MEGABYTES, MAX_HELP_S = 10, 600, 0.3


def bare_timeout_s(count: int = 1_000_000) -> float:
    def tick(env):
        while True:
            yield env.timeout(1)

    env = simpy.Environment()
    env.process(tick(env))
    started = time.process_time()
    env.run(count)
    return (time.process_time() - started) / count


def command(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a whole `vecsim` command."""
    words = [sys.executable, "-m", "vecsim", *map(str, arguments)]
    process = subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {' '.join(words)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def run(scenario: Path, *changes: str) -> tuple[int, float, float]:
    """Tasks, CPU seconds and peak megabytes."""
    with tempfile.TemporaryDirectory() as out:
        cpu_s, megabytes = command("run", scenario, "--out", out, *(f"--set={change}" for change in changes))
        return int(vecsim.open_results(out).runs.tasks.sum()), cpu_s, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--long", action="store_true", help="also run ten times as long, for its memory")
    parser.add_argument(
        "--set", action="append", default=[], help="change the scenario; targets then do not apply"
    )
    options = parser.parse_args()
    run(SCENARIO, *options.set, "duration=5 s")  # compiles
    costs, peak = [], 0.0
    for _ in range(3):
        before_s = bare_timeout_s()
        few, fixed_s, _ = run(SCENARIO, *options.set, "duration=5 s")
        tasks, cpu_s, peak = run(SCENARIO, *options.set)
        timeout_s, task_s = (before_s + bare_timeout_s()) / 2, (cpu_s - fixed_s) / (tasks - few)
        costs.append(task_s / timeout_s)
        print(
            f"{tasks:,} tasks in {cpu_s:.2f} s, {fixed_s:.2f} s of it fixed: {task_s * 1e6:.2f} us a task, "
            f"{costs[-1]:.1f} timeouts of {timeout_s * 1e6:.2f} us; {peak:.0f} MB"
        )
    if options.long:
        tasks, cpu_s, peak = run(SCENARIO, *options.set, "duration=10000 s")
        print(f"{tasks:,} tasks in {cpu_s:.1f} s; {peak:.0f} MB")
    helps = []
    for _ in range(5):
        started = time.perf_counter()
        command("--help")
        helps.append(time.perf_counter() - started)
    cost, help_s = statistics.median(costs), statistics.median(helps)
    print(f"median {cost:.1f} timeouts a task; --help in {help_s:.2f} s")
    if not options.set and (cost > MAX_TIMEOUTS or peak > MAX_MEGABYTES or help_s > MAX_HELP_S):
        sys.exit(f"missed a target: {MAX_TIMEOUTS} timeouts, {MAX_MEGABYTES} MB, {MAX_HELP_S} s")


if __name__ == "__main__":
    main()
