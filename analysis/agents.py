"""`dqn` and `ddpg` beside the search and the rules, on seeds that nothing was trained or tuned on.

    python analysis/agents.py [--dqn WEIGHTS...] [--ddpg WEIGHTS...]

Weights from `vecsim train` are shown beside the shipped ones.
"""

import argparse
import tempfile
from pathlib import Path

import vecsim

UNSEEN = {"seed": 2027, "replications": 10}
LIGHT: dict[str, object] = {"tasks.video.rate": "0.02/s", "tasks.video.burst": 1}
RULES = ["earliest-finish", "nearest", "round-robin", "random"]


def compare(
    scenario: str,
    changes: dict[str, object],
    schedulers: list[object],
    baselines: list[str],
    jobs: int | None,
) -> None:
    with tempfile.TemporaryDirectory() as out:
        results = vecsim.run(
            scenario, UNSEEN | changes, schedulers=schedulers, out=out, jobs=jobs, figures=False
        )
    columns = ["scheduler", "utility", "utility_ci95", "utility_bound", "on_time", "decision_ms"]
    print(f"{scenario} {changes or ''}", results.summary[columns].round(3).to_string(index=False), sep="\n")
    for baseline in baselines:
        found = results.against(baseline).differences.query("metric == 'utility'")
        columns = ["scheduler", "baseline", "difference", "relative", "low", "high", "verdict"]
        print(found[columns].round(3).to_string(index=False), "\n", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--dqn", "--ddpg"):
        parser.add_argument(option, type=Path, nargs="*", default=[])
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    def trained(name: str) -> list[object]:
        files = getattr(arguments, name)
        return [{"name": name, "label": f"{name}, {file.stem}", "weights": str(file)} for file in files]

    placing = ["greedy", "dqn", *trained("dqn"), "priced", "mcts", *RULES]
    for scenario, changes in ("overload", {}), ("highway", {}), ("highway", LIGHT):
        compare(scenario, changes, placing, ["greedy"], arguments.jobs)
    sharing = ["equal-shares", "load-shares", "ddpg", *trained("ddpg"), "mcts", *RULES]
    compare("shifting", {}, sharing, ["equal-shares", "load-shares"], arguments.jobs)


if __name__ == "__main__":
    main()
