"""How near the searchers come to the best known plans, in how long, and what foresight earns in a run.

    python benchmarks/schedulers.py [PROBLEM.json]... [--problems N] [--replications N]

Exits with status 1 if a target is missed. Times are CPU time.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import vecsim
from vecsim.readers.problems import read_problem
from vecsim.scenario.settings import Method
from vecsim.schedulers.registry import build
from vecsim.schedulers.synthetic import random_problem

SEARCHERS = ("mcts", "mcts-plain", "q-learning", "annealing", "mcts-paper", "greedy")
REFERENCE_BUDGET = 5000
STEADY = {"duration": "120 s", "tasks.video.rate": "0.2/s", "tasks.video.burst": 1}
OVERLOAD = {"duration": "200 s", "vehicles.computer": None, "cloud": None}
RUNS = {
    "overload": OVERLOAD,
    "light load": {"tasks.video.rate": "0.02/s"},
    "after the load doubles": OVERLOAD | {"warmup": "100 s", "tasks.video.profile": {"0 s": 0.5, "100 s": 1}},
    "the same load all along": OVERLOAD | {"warmup": "100 s"},
    "bursts": {"tasks.video.rate": "0.01/s", "tasks.video.burst": {"uniform": [10, 30]}},
}


def timed(problems: list[vecsim.Problem], name: str, **options: int) -> np.ndarray:
    """[2, problems] worths, and milliseconds."""
    scheduler = build(
        Method(name=name, label=name, options=options), np.random.default_rng(0), foresight=False
    )
    scheduler.warm_up()
    rows = []
    for problem in problems:
        started = time.process_time()
        plan = scheduler.decide(problem)
        ms = 1e3 * (time.process_time() - started)
        rows.append((problem.worth(plan), ms))
    return np.transpose(rows)


def single_batches(files: list[Path], count: int) -> dict[str, bool]:
    rng = np.random.default_rng(2022)
    problems = [random_problem(rng, rng.integers(20, 201), rng.integers(4, 25)) for _ in range(count)]
    problems += map(read_problem, files)
    found = {name: timed(problems, name) for name in SEARCHERS}
    long_runs = [timed(problems, name, budget=REFERENCE_BUDGET)[0] for name in ("mcts", "annealing")]
    best = np.max([*long_runs, *(worths for worths, _ in found.values())], axis=0)
    gaps = {name: 100 * (best - worths) / np.maximum(best, 1e-9) for name, (worths, _) in found.items()}
    print("| scheduler | mean gap (%) | worst (%) | mean ms | most ms |\n|---|---|---|---|---|")
    for name, (_, ms) in found.items():
        gap = gaps[name]
        print(f"| {name} | {gap.mean():.2f} | {gap.max():.2f} | {ms.mean():.1f} | {ms.max():.1f} |")
    for index, file in enumerate(files, count):
        worth, ms = found["mcts"][:, index]
        print(f"{file.name}: mcts {worth:.4f} in {ms:.0f} ms; best here {best[index]:.4f}")
    return {"mcts within 1%": gaps["mcts"].mean() <= 1, "mcts within 100 ms": found["mcts"][1].max() <= 100}


def whole_runs(replications: int) -> dict[str, bool]:
    print(
        "\n| run | greedy | mcts, no foresight | priced | mcts | bound | mcts, ms a decision |\n|"
        + "---|" * 7
    )
    myopic = {"name": "mcts", "label": "myopic", "foresight": False}
    mean = {}
    for name, changes in RUNS.items():
        with tempfile.TemporaryDirectory() as out:
            summary = vecsim.run(
                "highway", STEADY | changes | {"seed": 7, "replications": replications},
                schedulers=["greedy", myopic, "priced", "mcts"], out=out, jobs=1, figures=False, quiet=True,
            ).summary.set_index("scheduler")  # fmt: skip
        mean[name] = summary["utility"].to_dict() | {"bound": summary["utility_bound"]["mcts"]}
        cells = " | ".join(f"{utility:.4f}" for utility in mean[name].values())
        print(f"| {name} | {cells} | {summary['decision_ms']['mcts']:.3f} |", flush=True)
    overload, light, doubled, steady, bursts = mean.values()
    return {
        "overload: 1.25 times greedy": overload["mcts"] >= 1.25 * overload["greedy"],
        "overload: 85% of the bound": overload["mcts"] >= 0.85 * overload["bound"],
        "light load: foresight costs at most 1%": light["mcts"] >= 0.99 * light["myopic"],
        "doubled load: within 3% of a steady one": doubled["mcts"] >= 0.97 * steady["mcts"],
        "bursts: mcts beats priced": bursts["mcts"] > bursts["priced"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="*")
    parser.add_argument("--problems", type=int, default=40)
    parser.add_argument("--replications", type=int, default=5)
    arguments = parser.parse_args()
    targets = single_batches(arguments.files, arguments.problems) if arguments.problems else {}
    targets |= whole_runs(arguments.replications) if arguments.replications else {}
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    sys.exit(not all(targets.values()))


if __name__ == "__main__":
    main()
