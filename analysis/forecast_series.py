"""Write the simulated series of the shipped `forecast` scenario again, from `forecast-traffic`."""

import tempfile
from pathlib import Path

import pandas as pd

import vecsim

RSU = 1
FILE = Path(__file__).parents[1] / "scenarios" / "forecast-rsu-energy.csv"

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        timeline = vecsim.run("forecast-traffic", out=Path(folder, "run"), figures=False).table("timeline")
    site = timeline[timeline["server"] == RSU]
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(site["time_s"], "s")
    table = pd.DataFrame({"time": times, "Simulated RSU energy (J)": site["energy_j"].round(2)})
    table.to_csv(FILE, index=False, date_format="%Y-%m-%d %H:%M")
    print(f"{len(table)} readings in {FILE}")
