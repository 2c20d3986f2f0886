"""`dqn` and `ddpg` beside the search and the rules, on seeds that nothing was trained or tuned on.

    python analysis/agents.py [--dqn WEIGHTS] [--ddpg WEIGHTS] [--curves FILE.png]

Weights from `vecsim train` are shown beside the shipped ones. `--curves` draws their learning curves.
"""

import argparse
import tempfile
from pathlib import Path

from safetensors.numpy import load_file

import vecsim
from vecsim.report import style
from vecsim.schedulers import ddpg, dqn

UNSEEN = {"seed": 2027, "replications": 10}
RULES = ["earliest-finish", "nearest", "round-robin", "random"]


def compare(scenario: str, schedulers: list[object], baselines: list[str], jobs: int | None) -> None:
    with tempfile.TemporaryDirectory() as out:
        results = vecsim.run(scenario, UNSEEN, schedulers=schedulers, out=out, jobs=jobs, figures=False)
    columns = ["scheduler", "utility", "utility_ci95", "utility_bound", "on_time", "decision_ms"]
    print(scenario, results.summary[columns].round(3).to_string(index=False), sep="\n")
    for baseline in baselines:
        found = results.against(baseline).differences.query("metric == 'utility'")
        columns = ["scheduler", "baseline", "difference", "relative", "low", "high", "verdict"]
        print(found[columns].round(3).to_string(index=False), "\n", flush=True)


def draw_curves(files: dict[str, Path], out: Path) -> None:
    with style.theme():
        figure, axes = style.panels("Each training episode's reward per task.", 1, len(files), height_in=2.6)
        for ax, (title, file) in zip(axes, files.items(), strict=True):
            arrays = load_file(file)
            ax.plot(arrays["curve.step"] / 1000, arrays["curve.reward"], marker=".")
            ax.set(title=title, xlabel="Steps (thousands)", ylabel="Reward per task")
        figure.savefig(out, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--dqn", "--ddpg", "--curves"):
        parser.add_argument(option, type=Path)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    def trained(name: str) -> list[object]:
        file = getattr(arguments, name)
        return [{"name": name, "label": f"{name}, trained", "weights": str(file)}] if file else []

    placing = ["greedy", "dqn", *trained("dqn"), "priced", "mcts", *RULES]
    for scenario in ("overload", "highway"):
        compare(scenario, placing, ["greedy"], arguments.jobs)
    sharing = ["equal-shares", "load-shares", "ddpg", *trained("ddpg"), "mcts", *RULES]
    compare("shifting", sharing, ["equal-shares", "load-shares"], arguments.jobs)
    if arguments.curves:
        draw_curves(
            {"dqn": arguments.dqn or dqn.SHIPPED, "ddpg": arguments.ddpg or ddpg.SHIPPED}, arguments.curves
        )


if __name__ == "__main__":
    main()
