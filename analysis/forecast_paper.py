"""The DGQL paper's Figure 2: GQL and DGQL over 200 episodes, as the mean of 20 runs.

    python analysis/forecast_paper.py METER.csv OUT [--runs 20]

METER.csv has hourly readings, with a header, in its first two columns. They are scaled to the paper's range.
The paper does not say what its episodes hold, so there are two panels: each episode is a new stretch of
24 hours, or all replay one day (with a quarter of the runs).
"""

import argparse
from pathlib import Path

import numpy as np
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meter", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    readings = pd.read_csv(arguments.meter, index_col=0, parse_dates=True).iloc[:, 0].groupby(level=0).first()
    one_day = readings.asfreq("h").iloc[-24 * 30 :]
    one_day[:] = np.tile(one_day.iloc[:24], 30)

    with style.theme():
        figure, panels = style.panels("", columns=2, sharey=True)
        looks = style.looks(PAPER)
        for axes, (title, load) in zip(
            panels, {"New days": readings, "One day": one_day}.items(), strict=True
        ):
            file = arguments.out / f"{title.lower().replace(' ', '-')}.csv"
            (LOWEST + (HIGHEST - LOWEST) * (load - load.min()) / (load.max() - load.min())).to_csv(file)
            runs = arguments.runs if load is readings else max(2, arguments.runs // 4)
            scenario = {"kind": "forecast", "series": str(file), "seed": 1, "replications": runs}
            scenario["forecasters"] = [*PAPER, "persistence"]
            results = vecsim.run(scenario, out=file.with_suffix(""), jobs=arguments.jobs, figures=False)
            print(title, results.summary[["forecaster", "mae", "mae_ci95"]].to_string(index=False), sep="\n")
            for name, rows in results.table("episodes").groupby("forecaster"):
                rewards = rows.pivot(index="episode", columns="replication", values="reward")
                mean, finals = rewards.mean(axis=1), rewards.iloc[-LAST_EPISODES:].mean()
                half_width = stats.sem(finals) * stats.t.ppf(0.975, len(finals) - 1)
                print(f"{name}: ends at {finals.mean():.1f} +- {half_width:.1f}, by {settling_episode(mean)}")
                axes.plot(mean.index, mean, **looks[name].line)
                axes.axhline(PAPER[name], color=looks[name].colour, linewidth=0.7)
                axes.text(0, PAPER[name], f"paper: {PAPER[name]}", va="bottom", fontsize=7)
            axes.set(title=title, xlabel="Episode")
        panels[0].set(ylabel="Reward", ylim=(None, 0))
        style.legend(figure, style.keys(looks, marked=False))
        figure.savefig(arguments.out / "forecast-paper.png", dpi=130)


if __name__ == "__main__":
    main()
