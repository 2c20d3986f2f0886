"""A discrete-event simulator for vehicular edge computing."""

import importlib
from typing import TYPE_CHECKING, Any

from vecsim.errors import InputError, RunError

if TYPE_CHECKING:
    from vecsim.api import (
        catalogue,
        check,
        compare,
        inspect,
        load,
        new,
        open_results,
        plot,
        predict,
        run,
        schema,
        solve,
        train,
    )
    from vecsim.experiment.results import Results
    from vecsim.model.control import Allocation, Demand
    from vecsim.model.problem import Problem
    from vecsim.schedulers.base import Scheduler
    from vecsim.schedulers.checking import check_scheduler
    from vecsim.schedulers.policy import Policy

__all__ = [
    "Allocation",
    "Demand",
    "InputError",
    "Policy",
    "Problem",
    "Results",
    "RunError",
    "Scheduler",
    "catalogue",
    "check",
    "check_scheduler",
    "compare",
    "inspect",
    "load",
    "new",
    "open_results",
    "plot",
    "predict",
    "run",
    "schema",
    "solve",
    "train",
]

_HOMES = {
    "Allocation": "vecsim.model.control",
    "Demand": "vecsim.model.control",
    "Policy": "vecsim.schedulers.policy",
    "Problem": "vecsim.model.problem",
    "Results": "vecsim.experiment.results",
    "Scheduler": "vecsim.schedulers.base",
    "check_scheduler": "vecsim.schedulers.checking",
}


def __getattr__(name: str) -> Any:
    """Names are imported on first use, which keeps `import vecsim` and `vecsim --help` instant."""
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("vecsim")
    if name not in __all__:
        raise AttributeError(f"module 'vecsim' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES.get(name, "vecsim.api")), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
