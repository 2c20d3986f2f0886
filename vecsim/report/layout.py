"""The world that the map and the replay show: the first scheduler's, at the first point of the sweep."""

from dataclasses import dataclass

import pandas as pd

from vecsim.experiment.results import Results
from vecsim.report import points


@dataclass(frozen=True)
class Layout:
    results: Results
    point: points.Point
    schedulers: list[str]  # those that ran in it
    note: str  # for the end of a caption

    def table(self, name: str) -> pd.DataFrame:
        """One copy of a table that describes the world, and so is the same for all its schedulers."""
        return self.results.table(name, {**self.point, self.results.method: self.schedulers[0]})

    def of_all(self, name: str) -> pd.DataFrame:
        return self.results.table(name, {**self.point, self.results.method: self.schedulers})


def first_layout(results: Results) -> Layout:
    """Compared folders may differ in traffic, RSUs, links or faults, and one drawing cannot hold them all."""
    point, place = points.every(results)[0], results.saved[0].key.point
    keys = [*results.swept, results.method, "replication"]
    worlds = {name: [workload] for (at, name), workload in results.workloads.items() if at == place}
    for name in ("rsus", "links", "outages"):
        table = results.table(name, point)
        for label, own in table.groupby(results.method) if len(table) else ():
            worlds[str(label)].append(own.drop(columns=keys).to_json(orient="values"))
    first = results.saved[0].key.label
    alike = [name for name in results.methods if worlds.get(name) == worlds[first]]
    note = points.note(results)
    if len(alike) < len(worlds):
        note += f" Only the schedulers that ran in the world of {first} are shown."
    return Layout(results, point, alike, note)
