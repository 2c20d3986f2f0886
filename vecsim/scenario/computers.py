"""Settings of edge servers, clouds and vehicles' computers."""

from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import BeforeValidator, Field, PlainValidator, WithJsonSchema, model_validator

from vecsim.errors import SettingError
from vecsim.scenario.distributions import Distribution, Drawn, constant
from vecsim.scenario.settings import Count, InputFile, Section, Whole, as_list
from vecsim.scenario.units import Bits, BitsPerSecond, Hertz, Number, Quantity, Seconds, Watts

MAX_THREADS = 100_000

T = TypeVar("T")
Cycled = Annotated[tuple[T, ...], BeforeValidator(as_list, json_schema_input_type=Any), Field(min_length=1)]
"""One value, or a list that is dealt out to the computers in turn."""


def _threads_per_task(value: object) -> int | None:
    if str(value).casefold() == "all":
        return None
    if type(value) is not int or value < 1:
        raise ValueError(f"must be 'all' or a whole number from 1, not {value!r}")
    return value


class Hardware(Section):
    """Figures from which quality is predicted, in the units of a table of measured accuracies."""

    table: InputFile | None = None
    """A CSV of the three figures and accuracy. The shipped, illustrative one if left out."""
    off_chip_bandwidth: Cycled[Annotated[Distribution, Drawn("number", positive=True)]]
    """In the shipped table, GB/s."""
    area_efficiency: Cycled[Annotated[Distribution, Drawn("number", positive=True)]]
    """In the shipped table, TOPS/mm²."""
    throughput: Cycled[Annotated[Distribution, Drawn("number", positive=True)]]
    """In the shipped table, TOPS."""


class Computer(Section):
    threads: Cycled[Annotated[Count, Field(le=MAX_THREADS)]] = (1,)
    threads_per_task: Cycled[Annotated[int | None, PlainValidator(_threads_per_task), WithJsonSchema({})]] = (
        1,
    )
    """A whole number, or `all` for one fast lane. There are threads / threads_per_task lanes."""
    frequency: Cycled[Hertz]
    """Of one thread."""
    speeds: Cycled[Annotated[float, Quantity("number", 0, 1, positive=True)]] = (1.0,)
    """The fractions of the frequency among which a scheduler picks. Every computer has them all."""
    capacitance: Cycled[Number] = (1e-28,)
    """A cycle at frequency f takes this times f² joules."""
    quality: Cycled[Annotated[Distribution, Drawn("number", 0, 1, positive=True)]] = (constant(1),)
    """The accuracy of its results. Drawn once for each computer and replication."""
    hardware: Hardware | None = None
    """Gives the quality."""
    detector_class: Cycled[str] | None = Field(None, alias="class")
    """The class of a video task type that it runs, which gives the quality."""
    background_load: Cycled[Annotated[Distribution, Drawn("number", 0, 0.999)]] = (constant(0),)
    """The share of its time that other work takes. Drawn like `quality`."""
    discipline: Literal["planned", "fifo", "edf", "priority", "sharing"] = "planned"
    """Which task a free lane takes."""
    queue_limit: Annotated[Whole, Field(le=MAX_THREADS)] | None = None
    """How many tasks it holds beyond one a lane, those on their way included."""
    drop_expired: bool = False
    """Drop a task that can no longer be on time."""
    idle_power: Cycled[Watts] = (0.0,)
    """Counted for servers and clouds."""

    @model_validator(mode="after")
    def _fits(self) -> Self:
        self._at_most_one("detector_class", "hardware", "quality")
        if len(set(self.speeds)) < len(self.speeds) or len(self.speeds) > 100:
            raise SettingError("speeds", "must be at most 100 different values")
        return self


class Cache(Section):
    storage: Bits
    """For services, on each server."""
    policy: Literal["lru", "lfu", "static"] = "lru"
    """`static` holds those most asked for, and keeps nothing that it fetches."""


class Servers(Computer):
    """An edge server at each RSU."""

    cache: Cache | None = None
    """Without one, a server holds every service."""


class Cloud(Computer):
    """A computer that every RSU has a link to."""

    bandwidth: BitsPerSecond = 1e9
    """Of its link to each RSU."""
    delay: Seconds = 0.05
    """Of that link, one way."""
