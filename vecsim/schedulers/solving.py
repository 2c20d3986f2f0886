"""One scheduler on one problem, timed."""

import time
from typing import Any

import numpy as np

from vecsim.model.problem import REJECT, Problem
from vecsim.model.streams import Streams
from vecsim.scenario.settings import Method
from vecsim.schedulers.registry import build


def solve(problem: Problem, method: Method, seed: int = 0) -> dict[str, Any]:
    """The plan as its file has it. One that is proven has a `bound` too, and a `gap` as a share of it."""
    scheduler = build(method, Streams(seed)("scheduler"), foresight=False)
    scheduler.warm_up()
    started, bound = time.perf_counter(), None
    if not problem.value.size:
        plan = np.full(len(problem.deadline), REJECT)
    elif hasattr(scheduler, "prove"):
        plan, bound = scheduler.prove(problem)
    else:
        plan = np.asarray(scheduler.decide(problem))
    seconds = time.perf_counter() - started
    worth = problem.worth(plan)
    answer = {"option": plan.tolist(), "value": worth, "seconds": seconds}
    if bound is not None:
        bound = max(bound, worth)  # they may differ by rounding
        answer |= {"bound": bound, "gap": 1 - worth / bound if bound else 0.0}
    return answer
