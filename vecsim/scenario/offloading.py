"""The settings of the offloading study."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from vecsim.errors import SettingError
from vecsim.scenario.computers import Cloud, Computer, Servers
from vecsim.scenario.network import AnyRadio, Backhaul, Faults, Rayleigh
from vecsim.scenario.settings import Count, Methods, Section, Settings, as_list
from vecsim.scenario.tasks import TaskType
from vecsim.scenario.traffic import Mobility, Rsus, Trace
from vecsim.scenario.units import Joules, Length, Period, Positive, Seconds, Share


class V2V(Section):
    """Offloading to other vehicles' computers."""

    range: Length
    """The farthest that such a vehicle may be."""
    neighbours: Annotated[Count, Field(le=100)] = 3
    """How many of the nearest a task may choose from."""


class Vehicles(Section):
    mobility: Mobility
    computer: Computer | None = None
    """One in every vehicle."""
    v2v: V2V | None = None

    @model_validator(mode="after")
    def _v2v_needs_computers(self) -> Self:
        if self.v2v and not self.computer:
            raise SettingError("v2v", "needs vehicles.computer")
        return self


class Decisions(Section):
    interval: Seconds = 0.0
    """Tasks are decided together at each multiple of it. With 0, each is decided alone."""
    scope: Literal["rsu", "region"] = "rsu"
    """With `region`, one controller decides for all RSUs."""
    reach: Count = 10
    """How many of the nearest edge servers a task may go to. Clouds are always offered."""
    time: Seconds = 0.0
    """What a decision adds to its tasks' latency."""
    state_age: Seconds = 0.0
    """Schedulers see lanes, queues and failures as they were this long ago."""
    max_energy: Joules | None = None
    """An option that takes more is not offered."""


class Utility(Section):
    alpha: Share | None = None
    """The weight of energy: 1 - beta, or 0.5."""
    beta: Share | None = None
    """The weight of content: 1 - alpha, or 0.5."""
    energy_reference: Joules | None = None
    """If left out, the most that a task of the whole sweep can take."""
    content_reference: Positive | None = None
    """In bits, and likewise. Set both references to compare separate experiments."""

    @property
    def weights(self) -> tuple[float, float]:
        alpha = self.alpha if self.alpha is not None else 0.5 if self.beta is None else 1 - self.beta
        return alpha, 1 - alpha if self.beta is None else self.beta


class OffloadingSettings(Settings):
    METHODS_KEY: ClassVar[str] = "schedulers"

    duration: Period | None = None
    """Tasks are made for this long, then followed to their outcome. A trace's length, if left out."""
    warmup: Seconds = 0.0
    """Lies inside `duration`. Its tasks are not counted."""
    timeline_step: Period | None = None
    """The bins of utilisation, queues and energy over time. A 240th of the duration, if left out."""
    vehicles: Vehicles
    tasks: Annotated[dict[str, TaskType], Field(min_length=1, max_length=100)]
    """The types of task, under names of your choice."""
    rsus: Rsus
    radio: AnyRadio = Rayleigh()
    servers: Servers
    backhaul: Backhaul = Backhaul()
    cloud: Annotated[
        tuple[Cloud, ...], BeforeValidator(as_list, json_schema_input_type=Any), Field(max_length=100)
    ] = ()
    faults: Faults | None = None
    decisions: Decisions = Decisions()
    utility: Utility = Utility()
    guidance: Literal["qoc", "qos", "qoe"] = "qoc"
    """What schedulers aim for: the quality of content, of service or of experience."""
    schedulers: Methods
    """Names, `file.py:Class`, or `{name: mcts, label: A, budget: 500}`."""

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.duration is None and not isinstance(self.vehicles.mobility, Trace):
            raise SettingError("duration", "this key is required, unless vehicles follow a trace")
        if self.duration is not None and self.warmup >= self.duration:
            raise SettingError(
                "warmup", f"lies inside the duration of {self.duration:g} s, so must be shorter"
            )
        return self
