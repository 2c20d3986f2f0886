"""CPU time and peak memory of each forecaster, on synthetic quarter-hourly series of several sizes.

    python benchmarks/forecast.py [--readings N]... [--horizon "1 d"] [FORECASTER]...

Each run has a fresh process. The time covers reading, fitting, calibrating and scoring, but not imports.
"""

import argparse
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import vecsim


def write_series(file: Path, readings: int) -> None:
    rng, days = np.random.default_rng(0), np.arange(readings) / 96
    weather = np.convolve(rng.normal(size=readings), 0.95 ** np.arange(100))[:readings]
    load = 100 + 30 * np.sin(2 * np.pi * days) * np.where(days % 7 < 5, 1, 0.5) + weather
    times = pd.date_range("1990-01-01", periods=readings, freq="15min", name="time")
    pd.DataFrame({"load": load.round(2)}, times).to_csv(file)


def measure(file: Path, forecaster: str, horizon: str) -> str:
    scenario = {"kind": "forecast", "series": str(file), "horizon": horizon, "forecasters": [forecaster]}
    out = file.with_name(f"{file.stem}-{forecaster}")
    row = vecsim.run(scenario, out=out, jobs=1, figures=False, quiet=True).runs.iloc[0]
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return f"{row['cpu_s']:7.1f} s {peak_mb:6.0f} MB   MAE {row['mae']:.3f}, coverage {row['coverage']:.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("forecasters", nargs="*", default=["ridge", "boosting", "dgql", "dgql-paper"])
    parser.add_argument("--readings", type=int, action="append")
    parser.add_argument("--horizon", default="15 min")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for readings in arguments.readings or (3000, 30_000, 1_000_000):
            write_series(file := Path(folder, f"{readings}.csv"), readings)
            for name in arguments.forecasters:
                line = pool.submit(measure, file, name, arguments.horizon).result()
                print(f"{readings:>9,} {name:12} {line}", flush=True)
