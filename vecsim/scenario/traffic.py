"""Settings of where vehicles and RSUs are."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from vecsim.errors import SettingError
from vecsim.model.profile import Profile
from vecsim.readers.projection import Coordinates
from vecsim.readers.spelling import DateOrder
from vecsim.scenario.distributions import Distribution, Drawn, constant
from vecsim.scenario.settings import Count, InputFile, Section, by_model
from vecsim.scenario.units import Coordinate, Length, Metres, Period, PerSecond, Quantity

MAX_VEHICLES = 1_000_000
MAX_RSUS = 5_000

Speed = Annotated[Distribution, Drawn("speed", 0.1, positive=True)]
Fleet = Annotated[Count, Field(le=MAX_VEHICLES)]
Places = Annotated[tuple[tuple[Coordinate, Coordinate], ...], Field(min_length=1)]
Columns = dict[str, str | int]


def _steps(written: Any) -> tuple[tuple[float, float], ...]:
    if not isinstance(written, dict) or not written:
        raise ValueError("expected times with factors, such as {0 s: 1, 60 s: 2}")
    return tuple(sorted((Quantity("time").read(at), Quantity("number").read(f)) for at, f in written.items()))


class Varying(Section):
    """A section whose rate may change with time."""

    profile: Annotated[
        tuple[tuple[float, float], ...], PlainValidator(_steps), WithJsonSchema({"type": "object"})
    ] = ()
    """From each time on, the rate is multiplied by its factor. Before the first the factor is 1."""
    period: Period | None = None
    """The profile repeats after this long."""

    @model_validator(mode="after")
    def _within_period(self) -> Self:
        if self.period and (not self.profile or self.profile[-1][0] >= self.period):
            raise SettingError("period", "needs a profile whose times are all shorter than it")
        return self

    @property
    def factors(self) -> Profile:
        return Profile(self.profile, self.period)


class Highway(Varying):
    """A straight road that vehicles enter by a Poisson process."""

    model: Literal["highway"]
    length: Length
    arrival_rate: PerSecond
    """In each direction."""
    speed: Speed
    """Drawn once for each vehicle."""
    two_way: bool = False


class Ring(Section):
    """A fixed number of vehicles on a circular road."""

    model: Literal["ring"]
    length: Length
    count: Fleet
    speed: Speed


class Manhattan(Section):
    """A fixed number of vehicles on a grid of streets, turning at random."""

    model: Literal["manhattan"]
    blocks: tuple[Annotated[Count, Field(le=1000)], Annotated[Count, Field(le=1000)]] = (4, 4)
    """Along x and along y."""
    block_length: Length = 250.0
    count: Fleet
    speed: Speed


class Parked(Section):
    """Vehicles that stand still: dealt out to the RSUs, or at given places."""

    model: Literal["parked"]
    count: Fleet = 1
    distance: Annotated[Distribution, Drawn("length")] = constant(0)
    """Along the road from a vehicle's RSU."""
    at: Places | None = None
    """Places, in place of `count` and `distance`."""

    @model_validator(mode="after")
    def _one_count(self) -> Self:
        if self.at and "count" in self.model_fields_set and self.count != len(self.at):
            raise SettingError("count", f"'at' lists {len(self.at)} places")
        return self


class Trace(Section):
    """Movements from a SUMO, ns-2 or GPS file."""

    model: Literal["trace"]
    file: InputFile
    columns: Columns | None = None
    """By role, where the names are unusual: `{vehicle: Plate, latitude: 4}`."""
    coordinates: Coordinates = "auto"
    """What plain x and y are in."""
    dates: DateOrder = "auto"
    """How to read a date such as 3/4/2024."""
    max_gap: Period | None = None
    """A vehicle is away between two samples further apart than this."""


Mobility = Annotated[Highway | Ring | Manhattan | Parked | Trace, Field(discriminator="model"), by_model()]


class Rsus(Section):
    """Roadside units: by `spacing` or `count`, at listed places, or from a file of sites."""

    spacing: Length | None = None
    """On a road: at half a spacing, then every spacing. Over an area: a square grid."""
    count: Annotated[Count, Field(le=MAX_RSUS)] | None = None
    """Spread evenly, or at `spacing` if that is given too. For parked vehicles, a row 1 km apart."""
    placement: Literal["even", "density"] = "even"
    """`density` puts `count` RSUs at the k-means centres of the traffic."""
    at: Annotated[Places, Field(max_length=MAX_RSUS)] | None = None
    """Places. RSUs and their servers are numbered from 0, in this order."""
    file: InputFile | None = None
    """A table of sites. Made-up roads run through their middle."""
    columns: Columns | None = None
    """Of that table, by role, where the names are unusual."""
    coordinates: Coordinates = "auto"
    """What its plain x and y are in."""
    radius: Length | None = None
    """A vehicle uses the nearest working RSU within it. If left out, a fading radio reaches as far as
    its loss stays under `max_loss`, or 1%, and other radios have no limit."""
    offset: Metres = 5.0
    """From the road."""

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if not (self.file or self.at or self.count or self.spacing):
            raise ValueError("give spacing, count, at or file")
        self._at_most_one("file", "at", "spacing")
        self._at_most_one("file", "at", "count")
        if self.placement == "density" and not self.count:
            raise SettingError("placement", "density needs a count")
        return self
