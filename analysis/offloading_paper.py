"""The MCTS paper's Figures 3 to 7, with its MCTS and ours as separate curves, and each claim's figure.

    python analysis/offloading_paper.py OUT [--replications N] [--jobs N]

Writes OUT/paper-figures-3-4.png and OUT/paper-figures-5-7.png. Bands and +- are 95% intervals over
replications; comparisons are paired, since all methods meet the same batches.
"""

import argparse
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

import vecsim
from vecsim.report import style

METHODS = ("mcts-paper", "q-learning", "annealing", "mcts")
GUIDANCES = ("qoc", "qos", "qoe")
BUDGETS = [5, 10, 20, 40, 80, 160, 320, 640, 1280]


def half_width(values: pd.Series) -> float:
    return values.sem() * stats.t.ppf(0.975, len(values) - 1)


def curves(axes: Axes, runs: pd.DataFrame, x: str, y: str, by: str, looks: dict[str, style.Look]) -> None:
    for label, look in looks.items():
        values = runs[runs[by] == label].groupby(x)[y]
        mean, half = values.mean(), values.agg(half_width)
        axes.fill_between(mean.index, mean - half, mean + half, color=look.colour, alpha=0.15, linewidth=0)
        axes.plot(mean, **look.marked)


def ratio(runs: pd.DataFrame, metric: str, by: str, one: str, other: str) -> str:
    """How far the mean of `one` is above that of `other`, in percent."""
    paired = runs.pivot_table(metric, "replication", by, observed=True)
    change = 100 * (paired[one] - paired[other]) / paired[other].mean()
    return f"{metric} of {one} against {other}: {change.mean():+.1f}% +- {half_width(change):.1f}"


def guidance_figures(runs: pd.DataFrame, out: Path) -> None:
    runs = runs.assign(deadline_ms=[int(text.split()[0]) for text in runs["tasks.video.deadline"]])
    looks = style.looks(GUIDANCES)
    figure, grid = style.panels("", 2, 2, height_in=4.6, sharex=True, sharey="row")
    for column, method in enumerate(("mcts-paper", "mcts")):
        own = runs[runs["scheduler"] == method]
        for row, metric in enumerate(("utility", "accuracy")):
            axes = grid[2 * row + column]
            curves(axes, own, "deadline_ms", metric, "guidance", looks)
            axes.set(title=f"Figure {3 + row}: {method}", ylabel="" if column else metric.capitalize())
            at_700 = own[own["deadline_ms"] == 700]
            mean = at_700[at_700["guidance"] == "qoc"][metric]
            print(f"Figure {3 + row}, {method}, qoc at 700 ms: {mean.mean():.3f} +- {half_width(mean):.3f}")
            for other in GUIDANCES[1:]:
                print("   ", ratio(at_700, metric, "guidance", "qoc", other))
    figure.supxlabel("Deadline (ms)")
    style.legend(figure, style.keys(looks))
    figure.savefig(out / "paper-figures-3-4.png", dpi=130)


def method_figures(budgets: pd.DataFrame, loads: pd.DataFrame, out: Path) -> None:
    budgets = budgets.assign(budget=budgets["schedulers.mcts.budget"].astype(int))
    loads = loads.assign(batch_energy_j=loads["energy_j"] * loads["tasks"])
    looks = style.looks(METHODS)
    figure, (left, middle, right) = style.panels("", 1, 3, height_in=2.5)
    curves(left, budgets, "budget", "utility", "scheduler", looks)
    left.set(title="Figure 5", xlabel="Plan evaluations", ylabel="Utility")
    style.log_scale(left.xaxis)
    curves(middle, loads, "tasks", "batch_energy_j", "scheduler", looks)
    middle.set(title="Figure 6", xlabel="Tasks", ylabel="Energy of the batch (J)")
    curves(right, loads, "tasks", "utility", "scheduler", looks)
    right.set(title="Figure 7", xlabel="Tasks", ylabel="Utility")
    style.legend(figure, style.keys(looks))
    figure.savefig(out / "paper-figures-5-7.png", dpi=130)

    means = budgets.pivot_table("utility", "budget", "scheduler", observed=True)
    print("Figure 5, the least budget within 1% of a method's own best:")
    print("   ", (means >= 0.99 * means.max()).idxmax().to_dict())
    claims = [
        (5, budgets, "budget", (40, BUDGETS[-1]), "utility"),
        (6, loads, "tasks", (120, 200), "batch_energy_j"),
        (7, loads, "tasks", (40, 100, 160, 200), "utility"),
    ]
    for number, runs, key, values, metric in claims:
        for value in values:
            here = runs[runs[key] == value]
            own = here[here["scheduler"] == METHODS[0]][metric]
            print(f"Figure {number}, {key} {value}: {METHODS[0]} {own.mean():.3f} +- {half_width(own):.3f}")
            for other in METHODS[1:]:
                print("   ", ratio(here, metric, "scheduler", METHODS[0], other))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--replications", type=int, default=12)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    def runs(name: str, sweep: dict | None = None) -> pd.DataFrame:
        changes = {"seed": 2021, "replications": arguments.replications}
        out = arguments.out / name
        return vecsim.run(name, changes, sweep=sweep, out=out, jobs=arguments.jobs, figures=False).runs

    budgets = runs("paper", {"zip": {f"schedulers.{label}.budget": BUDGETS for label in METHODS}})
    loads, deadlines = runs("paper-tasks"), runs("paper-deadline")
    with style.theme():
        guidance_figures(deadlines, arguments.out)
        method_figures(budgets, loads, arguments.out)


if __name__ == "__main__":
    main()
