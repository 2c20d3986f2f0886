"""The CPU time of each reader on a file of a usual size, and on one ten times as large.

    python benchmarks/readers.py [KIND]...

Imports and compiling are left out. Exits with 1 if ten times the file takes over twenty times as long.
"""

import gzip
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import vecsim
from vecsim.experiment.collector import spare_imports
from vecsim.readers.inspection import inspect

VEHICLES = 500


def samples(count: int) -> pd.DataFrame:
    step, vehicle = np.divmod(np.arange(count), VEHICLES)
    start, heading = np.random.default_rng(1).uniform([[[0]], [[-9]]], [[[9000]], [[9]]], (2, 2, VEHICLES))
    x, y = (start[:, vehicle] + heading[:, vehicle] * step).round(2)
    return pd.DataFrame({"time": step, "vehicle": vehicle, "x": x, "y": y})


def fcd(count: int) -> str:
    steps = (
        f'<timestep time="{step}">\n'
        + "".join(f'<vehicle id="v{k}" x="{x}" y="{y}" speed="9.1"/>\n' for _, k, x, y in rows.to_numpy())
        + "</timestep>\n"
        for step, rows in samples(count).groupby("time")
    )
    return f"<fcd-export>\n{''.join(steps)}</fcd-export>\n"


def gps(count: int, separator: str = ",", decimal: str = ".", dates: str = "%Y-%m-%d %H:%M:%S") -> str:
    table = samples(count)
    stamps = pd.date_range("2024-05-13", periods=count // VEHICLES + 1, freq="s").strftime(dates)
    fixes = {"lat": 47 + table["y"] / 1e5, "lon": 8 + table["x"] / 1e5, "time": stamps[table["time"]]}
    shuffled = pd.DataFrame({"taxi": table["vehicle"], **fixes}).round(6).sample(frac=1, random_state=1)
    return shuffled.to_csv(index=False, sep=separator, decimal=decimal)


def ns2(count: int) -> str:
    rows = samples(count).itertuples(index=False)
    return "".join(f'$ns_ at {t} "$node_({k}) setdest {x} {y} 9.1"\n' for t, k, x, y in rows)


def task_log(count: int) -> str:
    log = samples(count)[["time", "vehicle"]].assign(size_kB=375, cycles=2e9, deadline_ms=250)
    return log.to_csv(index=False)


def sites(count: int) -> str:
    places = np.random.default_rng(1).uniform([47, 8], [48, 9], (count, 2))
    return pd.DataFrame(places, columns=["lat", "lon"]).to_csv(index_label="site_id")


def network(count: int) -> nx.Graph:
    graph = nx.circulant_graph(count, [1, 7])
    nx.set_edge_attributes(graph, 2.0, "delay_ms")
    return graph


def problem(count: int) -> str:
    tables = np.random.default_rng(1).random((4, count // 100, 100)).tolist()
    lanes = {"deadline": [2] * (count // 100), "lane_free": [0] * 100, "lane": list(range(100))}
    return json.dumps(lanes | dict(zip(("ready", "duration", "back", "value"), tables, strict=True)))


def scenario(count: int) -> str:
    return f"extends: highway\nreplications: 1\nsweep: {{seed: {list(range(count))}}}\n"


FILES: dict[str, tuple[int, str, Callable[[int], str | bytes]]] = {
    "fcd": (100_000, "samples", fcd),
    "fcd-gzip": (100_000, "samples", lambda count: gzip.compress(fcd(count).encode(), 1)),
    "csv": (100_000, "samples", lambda count: samples(count).to_csv(index=False)),
    "parquet": (100_000, "samples", lambda count: samples(count).to_parquet()),
    "gps": (100_000, "fixes", gps),
    "gps-spreadsheet": (
        30_000,
        "fixes",
        lambda count: gps(count, ";", ",", "%d.%m.%Y %H:%M:%S") + "Total;;;\n",
    ),
    "ns-2": (30_000, "commands", ns2),
    "task-log": (100_000, "tasks", task_log),
    "sites": (5_000, "sites", sites),
    "gml": (600, "nodes", lambda count: "\n".join(nx.generate_gml(network(count)))),
    "graphml": (600, "nodes", lambda count: "\n".join(nx.generate_graphml(network(count)))),
    "node-link": (600, "nodes", lambda count: json.dumps(nx.node_link_data(network(count), edges="edges"))),
    "problem": (20_000, "pairs", problem),
    "scenario": (200, "points", scenario),
}


def seconds(kind: str, file: Path) -> float:
    began = time.process_time()
    (vecsim.load if kind == "scenario" else inspect)(file)
    return time.process_time() - began


def main() -> int:
    print(f"{'kind':18}{'usual size':>18}{'CPU s':>8}{'ten times':>11}{'MB':>6}")
    worst = 0.0
    spare_imports()  # as a command does
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[1:] or FILES:
            count, unit, make = FILES[kind]
            files = [Path(folder, "usual"), Path(folder, "large")]
            for file, content in zip(files, (make(count), make(10 * count)), strict=True):
                file.write_bytes(content.encode() if isinstance(content, str) else content)
            if kind.startswith("fcd"):
                seconds(kind, files[1])  # compiles the scanner of large files
            _, usual_s, large_s = (seconds(kind, file) for file in (files[0], *files))
            size = f"{count:,} {unit}"
            print(f"{kind:18}{size:>18}{usual_s:8.2f}{large_s:11.2f}{files[1].stat().st_size / 1e6:6.1f}")
            worst = max(worst, large_s / usual_s)
    return int(worst > 20)


if __name__ == "__main__":
    sys.exit(main())
