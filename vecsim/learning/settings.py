"""How a DQN is trained. Apart from `dqn`, so that a scenario can be checked without torch."""

from typing import Annotated, Literal

from pydantic import Field

from vecsim.scenario.settings import Count, Section, Whole
from vecsim.scenario.units import Number, Positive, Share


class DqnSettings(Section):
    steps: Count = 100_000
    """Steps of the environment in all, or updates where there is none."""
    seed: Whole = 0
    device: Literal["auto", "cpu", "cuda"] = "auto"

    discount: Share = 0.99
    n_step: Annotated[Count, Field(le=100)] = 1
    """Rewards summed before the target network's value takes over."""
    reward_scale: Positive = 1.0
    """Rewards are multiplied by this, and so are the values learnt."""

    learning_rate: Positive = 1e-3
    final_learning_rate: Number | None = None
    """Reached along a half cosine at the last step. The rate is constant if this is left out."""
    weight_decay: Number = 0.0
    loss: Literal["huber", "squared"] = "huber"
    max_gradient: Positive | None = None
    """A longer gradient is scaled down to this norm."""
    batch: Annotated[Count, Field(le=1 << 20)] = 64
    update_every: Count = 1
    """Steps between updates."""
    target_every: Count = 1000
    """Updates between copies to the target network."""

    replay: Annotated[Count, Field(ge=1000, le=10_000_000)] = 100_000
    """States remembered."""
    warm_up: Whole = 1000
    """Steps of the environment before the first update."""

    first_epsilon: Share = 1.0
    final_epsilon: Share = 0.05
    exploring: Share = 0.5
    """The share of the steps over which the chance of a random action falls."""
