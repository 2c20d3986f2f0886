"""How DDPG is trained. Apart from `ddpg`, so that a scenario can be checked without torch."""

from typing import Annotated

from pydantic import Field

from vecsim.scenario.settings import Count, Section, Whole
from vecsim.scenario.units import Number, Positive, Share


class DdpgSettings(Section):
    seed: Whole = 0
    hidden: Annotated[Count, Field(le=4096)] = 64
    """The width of both hidden layers, in the actor and in the critic."""
    discount: Share = 0.6
    n_step: Annotated[Count, Field(le=100)] = 1
    actor_learning_rate: Positive = 3e-4
    critic_learning_rate: Positive = 2e-3
    restraint: Number = 0.005
    """The penalty on the square of the actor's outputs."""
    target_rate: Share = 0.02
    """How far the target networks move towards the trained ones at each update."""
    batch: Annotated[Count, Field(le=1 << 20)] = 256
    replay: Annotated[Count, Field(ge=1000, le=10_000_000)] = 200_000
