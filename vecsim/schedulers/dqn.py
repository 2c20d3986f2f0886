"""The `dqn` scheduler, and the form of its action values. It runs without torch.

An action is worth the task's value, plus the value of the state that it leaves. That state is a set of
backlogs, and its value is a sum over the computers, each of which one small network prices from what
it usually offers. So the weights fit any number of servers, and every step teaches about all of them.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from vecsim.learning import weights
from vecsim.learning.mlp import Mlp
from vecsim.learning.settings import DqnSettings
from vecsim.model.arrays import Ints
from vecsim.model.problem import Problem
from vecsim.scenario.settings import Count, InputFile, Section, Whole
from vecsim.scenario.units import Number, Positive, Share
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.observation import COMPUTER, SPEED, Observer, Shape
from vecsim.schedulers.synthetic import sample_problem

PURPOSE = "the dqn scheduler"
SHIPPED = Path(__file__).with_name("dqn.safetensors")
PRESENT, BACKLOG, ONE_LANE, DURATION = map(
    COMPUTER.index, ("present", "backlog", "one_lane", "usual_duration")
)
VALUE, BACKLOG_AFTER = map(SPEED.index, ("value", "backlog_after"))
TRAITS = slice(BACKLOG + 1, None)
INPUTS, OUTPUTS = len(COMPUTER[TRAITS]), 3
SHORTEST_TASK = 0.02  # in usual deadlines: keeps the values of very fast computers in bounds


class Training(DqnSettings):
    """How `vecsim train` makes weights."""

    steps: Count = 200_000
    device: Literal["auto", "cpu", "cuda"] = "cpu"
    discount: Share = 0.998
    n_step: Annotated[Count, Field(le=100)] = 16
    learning_rate: Positive = 3e-3
    final_learning_rate: Number | None = 3e-5
    batch: Annotated[Count, Field(le=1 << 20)] = 128
    update_every: Count = 25
    target_every: Count = 10
    warm_up: Whole = 3000
    first_epsilon: Share = 0.05
    final_epsilon: Share = 0.01


class Dqn(Scheduler):
    """A deep Q-network places each task in turn. `vecsim train` fits it to a scenario."""

    class Options(Section):
        weights: InputFile | None = None
        """From `vecsim train`, in place of the shipped ones."""
        training: Training = Field(default_factory=Training)

    def __init__(self, rng: np.random.Generator, options: Options) -> None:
        self.rng, self.options = rng, options
        self.network = Mlp.read(weights.load(options.weights or SHIPPED, PURPOSE), INPUTS, OUTPUTS, "prices.")
        self.observer = Observer(Shape(1, 1))

    def decide(self, problem: Problem) -> Ints:
        observer = self.observer
        shape = Shape(max(observer.begin(problem), 1), int(np.bincount(problem.lane).max(initial=1)))
        if shape != observer.shape:
            observer.resize(shape)
        while observer.left:
            observation, mask = observer.observe()
            _, computers, speeds = shape.split(observation)
            gains = action_values(self.network, computers, speeds)[1]
            gains = np.where(mask[1:], gains.ravel(), -np.inf)
            best = int(gains.argmax())
            # An observation shows a negative value as 0.
            pays = gains[best] >= 0 and problem.value[observer.task, observer.options[best + 1]] >= 0
            observer.take(best + 1 if pays else 0)
        return observer.plan

    def warm_up(self) -> None:
        Dqn(self.rng, self.options).decide(sample_problem())


def action_values(network: Callable[[Any], Any], computers: Any, speeds: Any) -> tuple[Any, Any]:
    """The value of rejecting, and what each computer and speed would gain on it. For arrays and tensors.

    The network gives a computer its value when idle, the price of a usual task's time on it, and
    how much that price has risen once five such tasks wait.
    """
    outputs = network(2 * computers[..., TRAITS] - 1)
    idle, price, rise = outputs[..., 0], abs(outputs[..., 1:2]), abs(outputs[..., 2:])
    task_spans = (_spans(computers[..., DURATION]) * computers[..., ONE_LANE] + SHORTEST_TASK)[..., None]

    def cost(backlog: Any) -> Any:
        tasks = _spans(backlog) / task_spans
        return (price + rise * tasks / 10) * tasks

    before = cost(computers[..., BACKLOG, None])
    rejecting = (idle * computers[..., PRESENT] - before[..., 0]).sum(-1)
    return rejecting, speeds[..., VALUE] - cost(speeds[..., BACKLOG_AFTER]) + before


def _spans(observed: Any) -> Any:
    """An observed time in usual deadlines, at most a hundred."""
    return observed / (1.01 - observed)
