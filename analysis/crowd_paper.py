"""The evacuation paper's Table 2 and its Figures 4 to 6, on seeds that nothing was trained or tuned on.

    python analysis/crowd_paper.py OUT [--weights LABEL=FILE]...

The figures are parked-map, learning, paths and rooms in OUT/figures. `--weights` adds a trained `dqn-cnn`.
"""

import argparse
from pathlib import Path

import pandas as pd
from PIL import Image
from scipy import stats

import vecsim

PAPER = {"no robot": 262, "the earlier rule": 282, "DQN from three starts": (305, 290, 319)}
STARTS = ("behind", "in front", "aside")
STILL_S = 60  # the animation has a frame a second


def interval(values: pd.Series) -> str:
    return f"{values.mean():.1f} +- {values.sem() * stats.t.ppf(0.975, len(values) - 1):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--weights", action="append", default=[], metavar="LABEL=FILE")
    parser.add_argument("--replications", type=int, default=60)
    arguments = parser.parse_args()
    trained = [entry.split("=", 1) for entry in arguments.weights]
    controllers = ["none", "random", "shuttle", "parked", "dqn", "dqn-cnn"]
    extra = [{"name": "dqn-cnn", "label": label, "weights": file} for label, file in trained]
    changes = {"seed": 2019, "replications": arguments.replications}
    results = vecsim.run("evacuation", changes, schedulers=controllers + extra, out=arguments.out)
    with Image.open(arguments.out / "figures" / "evacuation.gif") as animation:
        animation.seek(STILL_S)
        animation.save(arguments.out / "figures" / "rooms.png")

    runs = results.runs.assign(start=lambda runs: [STARTS[k % len(STARTS)] for k in runs["replication"]])
    columns = ["evacuated", "time_inside_s", "peak_force_n", "robot_halted_s"]
    print(f"The paper: {PAPER}\n")
    print(runs.groupby("controller", sort=False, observed=True)[columns].agg(interval).to_string(), "\n")
    print(runs.pivot_table("evacuated", "controller", "start", interval, sort=False).to_string(), "\n")
    for baseline in ("none", "parked"):
        differences = results.against(baseline).differences
        shown = ["controller", "baseline", "metric", "difference", "relative", "low", "high", "verdict"]
        print(differences[shown].round(3).to_string(index=False), "\n")


if __name__ == "__main__":
    main()
