"""Do generated samples help `dgql`? No GAN, a GAN, and a GAN with the R-RU, on little and on much data.

    python analysis/forecast_ablation.py METER.csv OUT

METER.csv has years of hourly readings, with a header, in its first two columns. The short series are cut from
evenly spaced places in it, and each is scored on the four weeks after its validation part. Every forecaster
has one network and the same regularisation, to keep the cost down.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import vecsim

FIXED = {"networks": 1, "weight_decay": 1.5, "dropout": 0}
FORECASTERS = [
    {"name": "dqn", "label": "no GAN"} | FIXED,
    {"name": "dgql", "label": "GAN", "generated": 0.3, "rru": False} | FIXED,
    {"name": "dgql", "label": "GAN with R-RU", "generated": 0.3} | FIXED,
    {"name": "dgql", "label": "default"} | FIXED,
]
DAYS = {"one week": (7, 2, 28), "one month": (30, 5, 28)}  # of training, validation and test


def errors(file: Path, out: Path, jobs: int | None, **settings: object) -> pd.DataFrame:
    scenario = {"kind": "forecast", "series": str(file), "forecasters": FORECASTERS} | settings
    runs = vecsim.run(scenario, out=out, jobs=jobs, figures=False, quiet=True).runs
    return runs.pivot(index="replication", columns="forecaster", values="mae")


def show(title: str, table: pd.DataFrame) -> None:
    """Each forecaster's error, and its paired change from no GAN with a 95% interval."""
    print(f"{title} ({len(table)} runs)")
    for label in (forecaster["label"] for forecaster in FORECASTERS):
        change = 100 * (table[label] / table["no GAN"] - 1)
        half_width = change.sem() * stats.t.ppf(0.975, len(change) - 1)
        print(
            f"  {label:14} {table[label].mean():7.2f} {change.mean():+6.1f}% +- {half_width:.1f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("meter", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--cuts", type=int, default=6, help="short series of each length")
    parser.add_argument("--seeds", type=int, default=3, help="runs on all the data")
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    out, jobs = arguments.out, arguments.jobs
    out.mkdir(parents=True, exist_ok=True)
    readings = (
        pd.read_csv(arguments.meter, index_col=0, parse_dates=True).iloc[:, 0].sort_index(kind="stable")
    )

    for title, days in DAYS.items():
        length, tables = 24 * sum(days), []
        split = {"validation": days[1] / sum(days), "test": days[2] / sum(days)}
        for cut, start in enumerate(np.linspace(0, len(readings) - length, arguments.cuts, dtype=int)):
            file = out / f"{days[0]}-days-from-{start}.csv"
            readings.iloc[start : start + length].to_csv(file)
            tables.append(errors(file, file.with_suffix(""), jobs, split=split, seed=cut))
        show(title, pd.concat(tables))
    show("all the data", errors(arguments.meter, out / "all", jobs, replications=arguments.seeds))


if __name__ == "__main__":
    main()
