"""The options of the DQN forecasters. Apart from their code, so that a scenario is checked without torch."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from vecsim.errors import SettingError
from vecsim.scenario.settings import Count, Section
from vecsim.scenario.units import Positive, Quantity, Share

PartialShare = Annotated[float, Quantity("number", 0, 0.9)]
MAX_CELLS = 20_000_000


class DqnOptions(Section):
    levels: Annotated[Count, Field(ge=3, le=2001)] = 201
    """The actions: changes from the last reading, closest together around none."""
    networks: Annotated[Count, Field(le=100)] = 8
    """Their action values are averaged."""
    hidden: Annotated[Count, Field(le=2048)] = 128
    """Units in each of two layers."""
    epochs: Annotated[Count, Field(le=1000)] = 20
    weight_decay: Annotated[float, Quantity("number", 0, 100)] | None = None
    """Chosen on validation if left out, as is `dropout`."""
    dropout: PartialShare | None = None


class DgqlOptions(DqnOptions):
    generated: PartialShare | None = None
    """The share of each batch that comes from the GAN. Chosen on validation if left out."""
    rru: bool = True


class PaperOptions(Section):
    window: Annotated[Count, Field(le=200)] = 2
    """The readings in a state."""
    levels: Annotated[Count, Field(ge=2, le=2001)] = 46
    """The actions, from the lowest training reading to the highest."""
    episodes: Annotated[Count, Field(le=100_000)] = 200
    episode_steps: Annotated[Count, Field(ge=2, le=10_000)] = 24
    gan_every: Count = 10
    """The paper's K, in episodes."""
    generated: PartialShare = 0.5
    rru: bool = True
    discount: Annotated[Share, Field(lt=1)] = 0.5
    learning_rate: Positive = 8e-3


class TableOptions(PaperOptions):
    learning_rate: Annotated[float, Quantity("number", 0, 1, positive=True)] = 0.95

    @model_validator(mode="after")
    def _table_fits(self) -> Self:
        if self.levels ** (self.window + 1) > MAX_CELLS:
            problem = f"with {self.levels} levels the Q table would have over {MAX_CELLS:,} cells"
            raise SettingError("window", problem)
        return self
