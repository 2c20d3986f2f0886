"""What the world asks of a scheduler."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from vecsim.model.problem import Problem


class Scheduler(ABC):
    """Places the tasks of one batch at a time. One object serves one run, so it may keep state.

    A class of your own needs only `decide`, and need not inherit from this one. It gets the options
    written beside its name in the scenario as keyword arguments.
    """

    rng: np.random.Generator
    """Seeded for the run, and set before `__init__` is called."""

    @abstractmethod
    def decide(self, problem: Problem) -> ArrayLike:
        """For each task the number of an allowed option, or -1 to reject it."""

    def warm_up(self) -> None:  # noqa: B027
        """Compile what `decide` needs, off the run's clock, without changing any later decision."""
