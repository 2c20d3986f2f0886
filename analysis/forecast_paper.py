"""The DGQL paper's Figure 2: GQL and DGQL over 200 episodes, as the mean of 20 runs.

    python analysis/forecast_paper.py METER.csv OUT [--runs 20]

METER.csv has hourly readings, with a header, in its first two columns. They are scaled to the paper's range.
"""

import argparse
from pathlib import Path

import pandas as pd
from scipy import stats

import vecsim
from vecsim.report import style

LOWEST, HIGHEST = 15, 60
PAPER = {"gql": -75, "dgql-paper": -47}
LAST_EPISODES = 50


def settling_episode(rewards: pd.Series) -> int:
    """The first at which the five-episode mean has made 95% of its whole rise."""
    start, end = rewards.iloc[0], rewards.iloc[-LAST_EPISODES:].mean()
    smooth = rewards.rolling(5, center=True, min_periods=1).mean()
    return int((smooth >= start + 0.95 * (end - start)).idxmax())


def with_interval(values: pd.Series) -> str:
    return f"{values.mean():.1f} +- {values.sem() * stats.t.ppf(0.975, len(values) - 1):.1f}"


def draw(rewards: dict[str, pd.DataFrame], path: Path) -> None:
    with style.theme():
        figure, (axes,) = style.panels("Reward of each episode.")
        looks = style.looks(rewards)
        for name, look in looks.items():
            axes.plot(rewards[name].mean(axis=1), **look.line)
            axes.axhline(PAPER[name], color=look.colour, linewidth=0.7)
            axes.text(1, PAPER[name], f"Paper: {PAPER[name]}", va="bottom", fontsize=7)
        axes.set(xlabel="Episode", ylabel="Reward", ylim=(None, 0))
        style.legend(figure, style.keys(looks, marked=False))
        figure.savefig(path, dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meter", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    load = pd.read_csv(arguments.meter, index_col=0, parse_dates=True).iloc[:, 0].groupby(level=0).first()
    file = arguments.out / "scaled.csv"
    (LOWEST + (HIGHEST - LOWEST) * (load - load.min()) / (load.max() - load.min())).to_csv(file)
    scenario = {"kind": "forecast", "series": str(file), "seed": 1, "replications": arguments.runs}
    scenario["forecasters"] = [
        *PAPER,
        {"name": "dgql-paper", "label": "no GAN", "generated": 0},
        "persistence",
    ]
    results = vecsim.run(scenario, out=arguments.out / "runs", jobs=arguments.jobs, figures=False)
    print(results.summary[["forecaster", "mae", "mae_ci95"]].to_string(index=False))

    table = results.table("episodes").pivot(
        index="episode", columns=["forecaster", "replication"], values="reward"
    )
    rewards = {name: table[name] for name in PAPER}
    for name, by_run in rewards.items():
        final, settled = by_run.iloc[-LAST_EPISODES:].mean(), settling_episode(by_run.mean(axis=1))
        print(f"{name}: ends at {with_interval(final)}; 95% of its rise is made by episode {settled}")
    draw(rewards, arguments.out / "forecast-paper.png")


if __name__ == "__main__":
    main()
