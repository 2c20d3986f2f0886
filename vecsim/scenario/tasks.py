"""Settings of the work that vehicles make."""

import graphlib
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from vecsim.errors import SettingError, suggest
from vecsim.model.units import parse
from vecsim.readers.spelling import DateOrder
from vecsim.scenario.distributions import Distribution, Drawn, constant
from vecsim.scenario.settings import Count, InputFile, Section, as_list
from vecsim.scenario.traffic import Columns, Varying
from vecsim.scenario.units import Number, PerSecond, Positive, Seconds
from vecsim.scenario.video import Video

MAX_BURST = 10_000
MAX_STEPS = 100
MAX_SERVICES = 100_000


class Data(NamedTuple):
    """An amount of data: a share of the task's size, plus bits."""

    share: float = 0.0
    bits: float = 0.0


def _data(written: Any) -> Data:
    data = Data(share=parse(written, "number")) if "%" in str(written) else Data(bits=parse(written, "size"))
    if min(data) < 0:
        raise ValueError(f"must be at least 0, not {written}")
    return data


Amount = Annotated[Data, PlainValidator(_data), WithJsonSchema({"type": "string"})]


class Step(Section):
    work: Positive = 1.0
    """The steps divide the task's cycles in these proportions."""
    after: dict[str, Amount] = Field(default_factory=dict)
    """The steps that it waits for, and the data that each sends it: a size, or a percentage of the task's."""
    input: Amount | None = None
    """Data from the vehicle. A step that waits for none takes 100% if this is left out."""


class Service(Section):
    """The programs that a server must hold to run this type; each task needs one."""

    size: Annotated[Distribution, Drawn("size", positive=True)]
    """Drawn once for each service."""
    count: Annotated[Count, Field(le=MAX_SERVICES)] = 1
    """How many different ones there are."""
    zipf: Number = 0.0
    """The k-th is asked for in proportion to 1 / k^zipf."""


class Log(Section):
    file: InputFile
    """A table of tasks."""
    columns: Columns | None = None
    """By role, where the names are unusual: `{time: Arrival, size: 3}`."""
    dates: DateOrder = "auto"
    """How to read a date such as 3/4/2024."""


class TaskType(Varying):
    rate: PerSecond | None = None
    """Of bursts from each vehicle, as a Poisson process."""
    at: Annotated[tuple[Seconds, ...], BeforeValidator(as_list, json_schema_input_type=Any)] = ()
    """Times at which every vehicle makes a burst, in place of `rate`."""
    log: Log | None = None
    """Tasks to replay, in place of `rate`. Its columns take the place of the keys below."""
    burst: Annotated[Distribution, Drawn("number", 0, MAX_BURST, positive=True)] = constant(1)
    """The tasks made at once, rounded."""
    size: Annotated[Distribution, Drawn("size")] | None = None
    """Of the upload. Required, unless a log or a video gives it."""
    cycles_per_bit: Annotated[Distribution, Drawn("number", positive=True)] | None = None
    """Required, unless `cycles`, a log or a video gives the work."""
    cycles: Annotated[Distribution, Drawn("number", positive=True)] | None = None
    """Independent of the size, in place of `cycles_per_bit`."""
    result_size: Annotated[Distribution, Drawn("size")] = constant(0)
    """Of the download."""
    deadline: Annotated[Distribution, Drawn("time", positive=True)] | None = None
    """Counted from when the task is made. There is none, if left out."""
    importance: Annotated[Distribution, Drawn("number", 0, 1, positive=True)] = constant(1)
    """Weighs its content in the utility."""
    priority: int | None = None
    """Higher goes first under `discipline: priority`. If left out, a task's importance."""
    video: Video | None = None
    """Each task is a clip, which gives its size and importance."""
    service: Service | None = None
    steps: Annotated[dict[str, Step], Field(max_length=MAX_STEPS)] | None = None
    """A task graph, by the steps' names."""
    split: Annotated[Count, Field(le=MAX_STEPS)] | None = None
    """Equal parts that are placed one by one, in place of `steps`."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for keys in ("log at rate", "cycles cycles_per_bit", "split steps", "video size", "video importance"):
            self._at_most_one(*keys.split())
        if self.rate is None and not self.at and not self.log:
            raise SettingError("rate", "this key is required, unless there is 'at' or 'log'")
        if self.profile and self.rate is None:
            raise SettingError("profile", "needs a rate")
        if not self.log and not self.video:
            if self.size is None:
                raise SettingError("size", "this key is required")
            if not (self.cycles or self.cycles_per_bit):
                raise SettingError("cycles_per_bit", "this key is required, unless there is 'cycles'")
        if self.video and (self.steps or self.split or self.log):
            raise SettingError("video", "cannot go with steps, split or log")
        _check_graph(self.steps or {})
        return self

    @property
    def graph(self) -> dict[str, Step]:
        """The steps, each after those that it waits for. Empty for a task in one piece."""
        if self.split:
            return {
                f"part {k + 1}": Step.model_construct(input=Data(1 / self.split)) for k in range(self.split)
            }
        steps = self.steps or {}
        order = graphlib.TopologicalSorter({name: step.after for name, step in steps.items()}).static_order()
        return {name: steps[name] for name in order}


def _check_graph(steps: dict[str, Step]) -> None:
    for name, step in steps.items():
        for before in step.after:
            if before not in steps:
                raise SettingError(
                    ("steps", name, "after", before), f"no such step; {suggest(before, steps)}"
                )
    try:
        graphlib.TopologicalSorter({name: step.after for name, step in steps.items()}).prepare()
    except graphlib.CycleError as error:
        raise SettingError("steps", f"the steps form a cycle: {' -> '.join(error.args[1])}") from None
