"""The time, memory and size of the report, for experiments that are large in different ways.

    python benchmarks/report.py [--keep DIR] [CASE]...

Each report is written by a fresh process, so imports count. Exit status 1 means that a limit was passed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import vecsim

LIMIT_S, LIMIT_MEMORY_MB, LIMIT_PAGE_MB = 20, 1000, 10
RULES = ["earliest-finish", "nearest", "round-robin", "random"]
ROAD = {
    "duration": "60 s",
    "replications": 5,
    "vehicles": {
        "mobility": {"model": "highway", "length": "10 km", "arrival_rate": "1.1/s", "speed": "40 km/h"}
    },
    "tasks": {
        "video": {
            "rate": "0.05/s",
            "size": {"exponential": "300 kbit"},
            "cycles_per_bit": 1000,
            "deadline": "1 s",
        }
    },
    "rsus": {"spacing": "1 km", "radius": "550 m"},
    "servers": {"threads": 10, "frequency": "2.5 GHz"},
    "schedulers": RULES,
}
CASES = {
    "small": {},
    "10-million-tasks": {"duration": "1020 s", "tasks.video.rate": "0.5/s"},
    "400-rsus": {
        "vehicles.mobility": {
            "model": "manhattan",
            "blocks": [20, 20],
            "block_length": "500 m",
            "count": 4000,
            "speed": "40 km/h",
        },
        "rsus": {"spacing": "500 m", "radius": "400 m"},
        "replications": 2,
    },
    "2000-runs": {
        "duration": "5 s",
        "replications": 1,
        "vehicles.mobility.length": "1 km",
        "sweep": {
            "tasks.video.deadline": [f"{100 + 40 * step} ms" for step in range(50)],
            "servers.threads": list(range(1, 11)),
        },
    },
}
WRITE = """
import sys, vecsim
from vecsim.report.writing import write_report
write_report(vecsim.open_results(sys.argv[1]))
"""


def simulate(case: str, folder: Path) -> list[int]:
    return vecsim.run(ROAD, CASES[case], out=folder, jobs=1, figures=False, quiet=True).runs["tasks"].tolist()


def measure(case: str, folder: Path) -> bool:
    with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
        tasks = apart.submit(simulate, case, folder).result()
    began = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([sys.executable, "-c", WRITE, folder]).pid, 0)
    wall_s = time.perf_counter() - began
    if status:
        sys.exit(f"the report of {case} failed")
    memory_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    page_mb = (folder / "report.html").stat().st_size / 1e6
    print(
        f"{case:18}{len(tasks):6}{sum(tasks):12,.0f}{wall_s:8.1f}"
        f"{usage.ru_utime + usage.ru_stime:8.1f}{memory_mb:11.0f}{page_mb:9.1f}"
    )
    return wall_s < LIMIT_S and memory_mb < LIMIT_MEMORY_MB and page_mb < LIMIT_PAGE_MB


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--keep", type=Path, help="a folder for the runs, so that the next call reuses them")
    arguments = parser.parse_args()
    print(f"{'case':18}{'runs':>6}{'tasks':>12}{'wall s':>8}{'CPU s':>8}{'memory MB':>11}{'page MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        within = [measure(case, (arguments.keep or Path(scratch)) / case) for case in arguments.cases]
    sys.exit(0 if all(within) else 1)


if __name__ == "__main__":
    main()
