"""How fast, and in how much memory, a large FCD trace is read, beside SUMO's own sumolib.

    python benchmarks/traces.py [--megabytes 1000] [--trace FILE] [--skip NAME]...

Needs `pip install sumolib`, and Linux or macOS. Each reader runs in a process of its own, whose whole CPU
time counts, imports included. sumolib only turns each time, x and y into a number and keeps nothing; vecsim
also keeps the samples, sorts them and cuts them into trips. Exits with 1 if vecsim is not twice as fast.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

READERS = {
    "vecsim": """
from vecsim.readers.traces import read_trace
count = read_trace(path).samples
""",
    "parse_fast_nested": """
import sumolib
for step, vehicle in sumolib.xml.parse_fast_nested(path, "timestep", ["time"], "vehicle", ["id", "x", "y"]):
    float(step.time), float(vehicle.x), float(vehicle.y)
    count += 1
""",
    # The fastest, though it cannot tell when a vehicle was where it was.
    "parse_fast": """
import sumolib
for vehicle in sumolib.xml.parse_fast(path, "vehicle", ["id", "x", "y"]):
    float(vehicle.x), float(vehicle.y)
    count += 1
""",
    "parse": """
import sumolib
for step in sumolib.xml.parse(path, "timestep"):
    time = float(step.time)
    for vehicle in step.vehicle or ():
        float(vehicle.x), float(vehicle.y)
        count += 1
""",
}


def write_trace(path: Path, megabytes: float, vehicles: int = 2000, trip_steps: int = 600) -> None:
    """Steady traffic, written as SUMO writes it: each vehicle is replaced when its trip ends."""
    rng = np.random.default_rng(1)
    start, heading = rng.uniform(0, 9000, (2, vehicles)), rng.uniform(-12, 12, (2, vehicles))
    with path.open("w") as out:
        out.write('<?xml version="1.0" encoding="UTF-8"?>\n<fcd-export>\n')
        step = 0
        while out.tell() < megabytes * 1e6:
            trip, age = np.divmod(step + np.arange(vehicles), trip_steps)
            out.write(f'    <timestep time="{step}.00">\n')
            out.writelines(
                f'        <vehicle id="flow_{k}.{n}" x="{x:.2f}" y="{y:.2f}" angle="353.90" type="passenger" '
                f'speed="12.79" pos="104.20" lane="131_0" slope="0.00"/>\n'
                for k, (n, x, y) in enumerate(
                    zip(trip.tolist(), *(start + heading * age).tolist(), strict=True)
                )
            )
            out.write("    </timestep>\n")
            step += 1
        out.write("</fcd-export>\n")


def measure(reader: str, path: Path) -> tuple[int, float, float]:
    """Samples read, CPU seconds and peak megabytes."""
    program = f"import sys\npath, count = sys.argv[1], 0\n{READERS[reader]}\nprint(count)"
    with subprocess.Popen([sys.executable, "-c", program, path], stdout=subprocess.PIPE) as process:
        count = int(process.stdout.read())
        usage = os.wait4(process.pid, 0)[2]
    return (
        count,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--trace", type=Path, help="an FCD file to read instead of a generated one")
    parser.add_argument("--skip", action="append", default=[], choices=list(READERS)[1:])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        warm_up, path = Path(folder, "small.xml"), arguments.trace or Path(folder, "fcd.xml")
        write_trace(warm_up, 25)
        measure("vecsim", warm_up)  # compiles the scanner, as happens once after installing
        if not arguments.trace:
            write_trace(path, arguments.megabytes)
        print(f"{path.stat().st_size / 1e6:,.0f} MB")
        print(f"{'reader':20}{'samples':>12}{'CPU s':>8}{'peak MB':>9}{'CPU / vecsim':>14}")
        results = {}
        for reader in (name for name in READERS if name not in arguments.skip):
            count, cpu_s, peak_mb = results[reader] = measure(reader, path)
            print(
                f"{reader:20}{count:12,}{cpu_s:8.1f}{peak_mb:9.0f}{cpu_s / results['vecsim'][1]:14.1f}",
                flush=True,
            )
    count, cpu_s, _ = results.pop("vecsim")
    return int(any(other != count or other_s < 2 * cpu_s for other, other_s, _ in results.values()))


if __name__ == "__main__":
    sys.exit(main())
