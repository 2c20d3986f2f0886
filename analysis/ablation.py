"""What the prior, the prices and the polish each give `mcts`, at equal evaluations and at equal time.

    python analysis/ablation.py [--problems N] [--evaluations N] [--ms T]

The problems are generated from a seed that the prior was not trained on. A gap is the shortfall from
the best plan that any run here found, with its 95% interval over problems.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy import stats

import vecsim
from vecsim.learning import weights
from vecsim.scenario.settings import Method
from vecsim.schedulers import prior
from vecsim.schedulers.registry import build
from vecsim.schedulers.synthetic import random_problem

PARTS = ("prior", "prices", "polish")


def interval(values: np.ndarray) -> str:
    return f"{values.mean():.2f} +- {stats.sem(values) * stats.t.ppf(0.975, len(values) - 1):.2f}"


def solve(problem: vecsim.Problem, options: dict, budget: int) -> tuple[float, float]:
    """The worth, and the CPU seconds of the solving alone."""
    method = Method(name="mcts", label="mcts", options=options | {"budget": budget})
    scheduler = build(method, np.random.default_rng(0), foresight=False)
    started = time.process_time()
    plan = scheduler.decide(problem)
    spent_s = time.process_time() - started
    return problem.worth(plan), spent_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=40)
    parser.add_argument("--evaluations", type=int, default=200)
    parser.add_argument("--ms", type=float, default=40)
    arguments = parser.parse_args()
    rng, count = np.random.default_rng(2021), arguments.evaluations
    problems = [
        random_problem(rng, rng.integers(20, 201), rng.integers(4, 25)) for _ in range(arguments.problems)
    ]

    worths: dict[tuple[str, str], list[float]] = {}
    times = {}
    for switches in itertools.product((False, True), repeat=3):
        options = dict(zip(PARTS, switches, strict=True))
        name = " + ".join(itertools.compress(PARTS, switches)) or "none"
        solve(problems[0], options, 5)  # compiles
        for problem in problems:
            fixed_s, (worth, spent_s) = solve(problem, options, 3)[1], solve(problem, options, count)
            budget, timed_s = count, spent_s
            for _ in range(3):  # a larger tree costs more for each evaluation, so one guess falls wide
                scale = (arguments.ms / 1e3 - fixed_s) / max(timed_s - fixed_s, 0.05 * timed_s)
                budget = max(int(budget * scale), 3)
                timed, timed_s = solve(problem, options, budget)
            worths.setdefault((name, "evaluations"), []).append(worth)
            worths.setdefault((name, "time"), []).append(timed)
            times.setdefault(name, []).append((spent_s, timed_s))

    with tempfile.TemporaryDirectory() as folder:
        untrained = Path(folder) / "zeros.safetensors"
        weights.save(untrained, prior.PURPOSE, {k: 0 * v for k, v in prior.load(prior.SHIPPED).items()})
        priors = {"uniform": {"prior": False}, "learned": {}, "all-zero network": {"weights": str(untrained)}}
        budgets = (count // 4, count // 2, count, 2 * count)
        for prices, (label, options), budget in itertools.product((False, True), priors.items(), budgets):
            chosen = options | {"prices": prices, "polish": False}
            worths[f"{label}, prices {prices}", str(budget)] = [solve(p, chosen, budget)[0] for p in problems]

    best = np.max(list(worths.values()), axis=0)
    gaps = {
        key: 100 * (1 - np.divide(found, best, out=np.ones(len(best)), where=best > 0))
        for key, found in worths.items()
    }
    print(
        f"| parts | gap at {count} evaluations (%) | ms | gap at equal time (%) | ms |\n|---|---|---|---|---|"
    )
    for name, spent in times.items():
        ms = 1e3 * np.mean(spent, axis=0)
        cells = (
            interval(gaps[name, "evaluations"]),
            f"{ms[0]:.0f}",
            interval(gaps[name, "time"]),
            f"{ms[1]:.0f}",
        )
        print(f"| {name} | {' | '.join(cells)} |")
    print(f"\n| the tree alone: gap (%) | {' | '.join(map(str, budgets))} |\n|{'---|' * 5}")
    for name in dict.fromkeys(name for name, _ in gaps if name not in times):
        print(f"| {name} | {' | '.join(interval(gaps[name, str(budget)]) for budget in budgets)} |")
    for prices, budget in itertools.product((False, True), budgets[:-1]):
        lead = (
            gaps[f"uniform, prices {prices}", str(2 * budget)]
            - gaps[f"learned, prices {prices}", str(budget)]
        )
        print(
            f"Prices {prices}: learned at {budget} leads uniform at {2 * budget} by {interval(lead)} points"
        )


if __name__ == "__main__":
    main()
