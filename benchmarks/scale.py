"""Memory and the cost of a task in a large world, through the command line. Fails if a target is missed.

python benchmarks/scale.py [--seconds 2100] [--streets] [--set key=value]...
"""

import argparse
import sys
from pathlib import Path

from throughput import run

SCENARIO = Path(__file__).with_name("scale.yaml")
MAX_MEGABYTES, MAX_GROWTH = 1000, 1.5
HIGHWAYS = (["vehicles.mobility.length=40 km"], [])  # a tenth of the scenario, and all of it


def streets(across: int, down: int) -> list[str]:
    """So many square kilometres of streets, each with an RSU and 25 vehicles."""
    grid = (
        f"model: manhattan, blocks: [{4 * across}, {4 * down}], count: {25 * across * down}, speed: 40 km/h"
    )
    return [f"vehicles.mobility={{{grid}}}", "backhaul.topology=mesh"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--seconds", type=float, default=2100, help="of simulated time")
    parser.add_argument("--streets", action="store_true", help="a grid of streets in place of the highway")
    parser.add_argument("--set", action="append", default=[], help="change the scenario at both sizes")
    options = parser.parse_args()
    sizes = (streets(8, 5), streets(20, 20)) if options.streets else HIGHWAYS
    small, large = ([*size, *options.set] for size in sizes)
    run(SCENARIO, *small, "duration=5 s")  # compiles
    # Only the small world's start-up is taken off, so what the large one spends on being built counts.
    few, fixed_s, _ = run(SCENARIO, *small, "duration=5 s")
    print(f"start-up and figures: {fixed_s:.1f} s")
    costs = []
    for name, changes in (("1,000 vehicles, 40 RSUs", small), ("10,000 vehicles, 400 RSUs", large)):
        tasks, cpu_s, megabytes = run(SCENARIO, *changes, f"duration={options.seconds} s")
        costs.append((cpu_s - fixed_s) / (tasks - few))
        print(
            f"{name}: {tasks:,} tasks in {cpu_s:.1f} s, {costs[-1] * 1e6:.2f} us a task; {megabytes:.0f} MB"
        )
    growth = costs[1] / costs[0]
    print(f"ten times the size: {growth:.2f} times the cost a task")
    if growth > MAX_GROWTH or megabytes > MAX_MEGABYTES:
        sys.exit(f"missed a target: {MAX_GROWTH} times the cost, {MAX_MEGABYTES} MB")


if __name__ == "__main__":
    main()
