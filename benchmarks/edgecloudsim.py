"""EdgeCloudSim's vehicular sample in both simulators, in turn. Fails if a target is missed.

python benchmarks/edgecloudsim.py CHECKOUT [--java PATH] [--minutes 60] [--vehicles 200 600 1800]

CHECKOUT is github.com/CagataySonmez/EdgeCloudSim, compiled by its own scripts/sample_app5/compile.sh.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

MAIN_CLASS = "edu.boun.edgecloudsim.applications.sample_app5.VehicularMainApp"
WARMUP_MIN, BRIEF_MIN = 3, 4
LEAST_RATIO = 2
REPEATS, RECORDED_RUNS = 3, 6


class Measured(NamedTuple):
    tasks: int  # after the warm-up, on both sides
    cpu_s: float
    megabytes: float
    all_s: float  # mean service times
    edge_s: float
    cloud_s: float
    failed: float  # a share


def command(*words: object) -> tuple[str, float, float]:
    """What a command prints, its CPU seconds on all threads, and its peak megabytes."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(list(map(str, words)), stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        output.seek(0)
        printed = output.read()
    if status:
        sys.exit(f"{printed[-2000:]}\nfailed: {' '.join(map(str, words))}")
    return printed, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def peer(checkout: Path, java: list[str], vehicles: int, minutes: float) -> Measured:
    config = checkout / "scripts/sample_app5/config"
    changes = {
        "simulation_time": minutes,
        "warm_up_period": WARMUP_MIN,
        "min_number_of_mobile_devices": vehicles,
        "max_number_of_mobile_devices": vehicles,
        "orchestrator_policies": "RANDOM",
        "file_log_enabled": "false",
        # The sample's file spells these two "propogation", and the simulator then takes 0 for both.
        "wan_propagation_delay": 0.15,
        "gsm_propagation_delay": 0.16,
    }
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(config / "weka", Path(folder, "weka"))  # looked for beside the settings
        settings = Path(folder, "run.properties")
        lines = [(config / "default_config.properties").read_text()]
        settings.write_text("\n".join(lines + [f"{key}={value}" for key, value in changes.items()]))
        printed, cpu_s, megabytes = command(
            *java, "-Duser.language=en", "-cp", f"{checkout}/bin:{checkout}/lib/*", MAIN_CLASS,
            settings, config / "edge_devices.xml", config / "applications.xml", Path(folder, "out"), 1,
        )  # fmt: skip
    found = re.search(
        r"# of tasks \(Edge/Cloud/Mobile\): (\d+).*percentage of failed tasks: ([\d.]+)%"
        r".*average service time: ([\d.]+) seconds. \(on Edge: ([\d.]+), on Cloud: ([\d.]+)",
        printed,
        re.DOTALL,
    )
    if not found:
        sys.exit(f"{printed[-2000:]}\nEdgeCloudSim printed no summary")
    tasks, failed_percent, *service_s = map(float, found.groups())
    return Measured(int(tasks), cpu_s, megabytes, *service_s, failed_percent / 100)


def ours(vehicles: int, minutes: float) -> Measured:
    changes = f"duration={minutes} min", f"warmup={WARMUP_MIN} min", f"vehicles.mobility.count={vehicles}"
    with tempfile.TemporaryDirectory() as out:
        _, cpu_s, megabytes = command(
            sys.executable, "-m", "vecsim", "run", "edgecloudsim", "--out", out, "--no-figures",
            *(f"--set={change}" for change in changes),
        )  # fmt: skip
        # In another process, since a child's peak memory starts from its parent's.
        tasks, *service = json.loads(command(sys.executable, "-c", SUMMARY, out)[0])
    return Measured(tasks, cpu_s, megabytes, *service)


SUMMARY = """
import sys, vecsim
tasks = vecsim.open_results(sys.argv[1]).read_tasks(["place", "outcome", "latency_s"])
done = tasks[tasks.outcome.isin(["on_time", "late"])]
means = [float(done.latency_s[done.place == place].mean()) for place in ("edge", "cloud")]
print([len(tasks), float(done.latency_s.mean()), *means, 1 - len(done) / len(tasks)])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--java", default="java", help="version 21 or later, which its CloudSim needs")
    parser.add_argument("--java-option", action="append", default=[], help="such as --java-option=-Xmx300m")
    parser.add_argument("--minutes", type=float, default=60, help="of simulated time")
    parser.add_argument("--vehicles", type=int, nargs="+", default=[200, 600, 1800])
    parser.add_argument("--record", type=Path, help="only write EdgeCloudSim's service times to this CSV")
    options = parser.parse_args()
    checkout, java = options.checkout.resolve(), [options.java, *options.java_option]
    if not (checkout / "bin" / f"{MAIN_CLASS.replace('.', '/')}.class").exists():
        parser.error(f"{checkout} is not compiled: run compile.sh in its scripts/sample_app5")
    if options.minutes < 2 * BRIEF_MIN:
        parser.error(f"--minutes must be at least {2 * BRIEF_MIN}")
    if options.record:
        record(checkout, java, options.vehicles, options.minutes, options.record)
    else:
        race(checkout, java, options.vehicles, options.minutes)


def record(checkout: Path, java: list[str], fleets: list[int], minutes: float, file: Path) -> None:
    """For analysis/validation.py. Each run deals the applications to vehicles anew, so runs differ."""
    lines = ["vehicles,minutes,edge_s,cloud_s,all_s,failed"]
    for vehicles in fleets:
        for _ in range(RECORDED_RUNS):
            run = peer(checkout, java, vehicles, minutes)
            lines.append(f"{vehicles},{minutes:g},{run.edge_s},{run.cloud_s},{run.all_s},{run.failed:.6f}")
    file.write_text("\n".join(lines) + "\n")


def median_pair(checkout: Path, java: list[str], vehicles: int, minutes: float) -> list[Measured]:
    """Each simulator's run of the median speed, of several taken in turn."""
    pairs = [(peer(checkout, java, vehicles, minutes), ours(vehicles, minutes)) for _ in range(REPEATS)]
    return [
        sorted(runs, key=lambda run: run.tasks / run.cpu_s)[REPEATS // 2] for runs in zip(*pairs, strict=True)
    ]


def race(checkout: Path, java: list[str], fleets: list[int], minutes: float) -> None:
    ours(40, BRIEF_MIN)  # fills Numba's cache
    print("vehicles simulator        tasks  CPU s  tasks/s  less start-up    MB  edge s  cloud s  failed")
    missed = []
    for vehicles in fleets:
        # A brief run has all of the start-up, and Java's first compiling, but few of the tasks.
        brief, full = (median_pair(checkout, java, vehicles, length) for length in (BRIEF_MIN, minutes))
        whole = [run.tasks / run.cpu_s for run in full]
        net = [
            (run.tasks - few.tasks) / (run.cpu_s - few.cpu_s) for run, few in zip(full, brief, strict=True)
        ]
        for name, run, *rates in zip(("EdgeCloudSim", "vecsim"), full, whole, net, strict=True):
            print(
                f"{vehicles:8,} {name:12} {run.tasks:9,} {run.cpu_s:6.1f} {rates[0]:8,.0f} {rates[1]:14,.0f} "
                f"{run.megabytes:5.0f} {run.edge_s:7.3f} {run.cloud_s:8.3f} {run.failed:7.2%}"
            )
        speed, memory = whole[1] / whole[0], full[1].megabytes / full[0].megabytes
        print(f"{'':8} {'ratio':29} {speed:8.2f} {net[1] / net[0]:14.2f} {memory:5.2f}", flush=True)
        if speed < LEAST_RATIO or memory >= 1:
            missed.append(vehicles)
    if missed:
        sys.exit(f"not {LEAST_RATIO} times as fast, whole command, in less memory at {missed} vehicles")


if __name__ == "__main__":
    main()
