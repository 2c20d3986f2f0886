"""Training the prior: search, fit the network to the visit counts, and search again with it."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from vecsim.errors import SettingError, require
from vecsim.learning.weights import save
from vecsim.model.problem import Problem
from vecsim.model.streams import Streams
from vecsim.scenario.settings import Method, Settings
from vecsim.schedulers import prior
from vecsim.schedulers.lessons import Lesson, lessons_of
from vecsim.schedulers.mcts import MctsOptions
from vecsim.schedulers.registry import KEY
from vecsim.schedulers.synthetic import random_problem

if TYPE_CHECKING:
    from vecsim.schedulers.network import PriorNetwork

TRAINABLE = ("mcts", "mcts-paper")
FEWEST_TASKS, MOST_TASKS = 5, 500
"""Of a scenario's batch that is worth a lesson."""
MOST_PASSED_OVER = 1000
"""After so many others in a row, the scenario is taken to have none."""
LEARNING_RATE = 0.004
L2 = 1e-5


def train(
    settings: Settings,
    method: Method,
    out: Path,
    progress: Callable[[float], None],
    problems: Iterable[Problem],
) -> dict[str, str]:
    """Write a prior for `method` to `out`. `problems` are the scenario's batches."""
    if method.file is not None or method.name not in TRAINABLE:
        raise SettingError((KEY, method.label), f"has no prior to train; {' and '.join(TRAINABLE)} have")
    plan = method.parse_options(MctsOptions, KEY).training
    torch = require("torch", "learn")
    from vecsim.schedulers.network import PriorNetwork

    rng = Streams(settings.seed)("prior")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(int(rng.integers(2**63)))
        network = PriorNetwork()
    posed = _instructive(problems)
    from_scenario, loss = 0, 0.0
    for generation in range(plan.generations):
        weights, lessons = network.weights(), []
        for count in range(plan.problems):
            problem = next(posed, None) if count % 2 else None
            from_scenario += problem is not None
            problem = problem or random_problem(rng, int(rng.integers(8, 160)), int(rng.integers(2, 25)))
            lessons += lessons_of(problem, weights, rng)
            progress((generation + 0.5 * (count + 1) / plan.problems) / plan.generations)
        for epoch, loss in enumerate(_fit(network, lessons, plan.epochs, rng)):  # noqa: B007
            progress((generation + 0.5 + 0.5 * (epoch + 1) / plan.epochs) / plan.generations)
    save(out, prior.PURPOSE, network.weights(), {"seed": settings.seed, **plan.model_dump()})
    return {
        "problems searched": f"{plan.generations * plan.problems}, {from_scenario} of them from the scenario",
        "cross-entropy": f"{loss:.3f}",
        "use": f"schedulers: [{{name: {method.name}, weights: {out}}}]",
    }


def _instructive(problems: Iterable[Problem]) -> Iterator[Problem]:
    passed_over = 0
    for problem in problems:
        passed_over += 1
        if FEWEST_TASKS <= len(problem.deadline) <= MOST_TASKS:
            passed_over = 0
            yield problem
        elif passed_over == MOST_PASSED_OVER:
            return


def _fit(
    network: "PriorNetwork", lessons: list[Lesson], epochs: int, rng: np.random.Generator
) -> Iterator[float]:
    """Gives each epoch's mean cross-entropy. Adam's weight decay is the L2 term of the loss."""
    from torch import optim

    lessons = [lesson for lesson in lessons if len(lesson.share)]
    optimiser = optim.Adam(network.parameters(), LEARNING_RATE, weight_decay=L2, fused=True)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimiser, epochs * len(lessons))
    for _ in range(epochs):
        total = 0.0
        for index in rng.permutation(len(lessons)):
            optimiser.zero_grad()
            loss = network.cross_entropy(lessons[index])
            loss.backward()
            optimiser.step()
            schedule.step()
            total += loss.item()
        yield total / max(len(lessons), 1)
