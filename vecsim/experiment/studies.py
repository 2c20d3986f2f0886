"""The kinds of scenario, and the study that runs each."""

import importlib
from dataclasses import dataclass
from typing import cast

from vecsim.study import Study


@dataclass(frozen=True)
class Kind:
    module: str
    workload: tuple[str, ...]
    """The keys that fix what a method meets. Runs that agree on these and on the seed form pairs."""


KINDS = {
    "offloading": Kind("vecsim.world.study", ("duration", "warmup", "vehicles.mobility", "tasks")),
    "forecast": Kind("vecsim.forecast.study", ("series", "split")),
    "crowd": Kind("vecsim.crowd.study", ("duration", "room", "people")),
}


def study_of(kind: str) -> Study:
    return cast(Study, importlib.import_module(KINDS[kind].module))
