"""Settings of the evacuation study. The defaults are the paper's room with Helbing's constants."""

from typing import Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from vecsim.errors import SettingError
from vecsim.scenario.distributions import Distribution, Drawn, constant
from vecsim.scenario.settings import Count, Method, Methods, Section, Settings, Whole
from vecsim.scenario.units import Coordinate, Length, Number, Quantity

MAX_PEOPLE = 200_000
MAX_DECISIONS = 100_000
RADII_M = (0.15, 1.0)


def _two(example: str) -> BeforeValidator:
    def check(value: object) -> object:
        if not isinstance(value, list | tuple) or len(value) != 2:
            raise ValueError(f"expected two values such as {example}, not {value!r}")
        return value

    return BeforeValidator(check)


Position = Annotated[tuple[Coordinate, Coordinate], _two("[2 m, 3.5 m]")]
Ends = Annotated[tuple[Position, Position], _two("[[0 m, 0 m], [2 m, 3.5 m]]")]
Line = Annotated[tuple[Position, ...], Field(min_length=2)]
Polygon = Annotated[tuple[Position, ...], Field(min_length=3)]


class Exit(Section):
    at: Position
    """The middle of a gap in the outline."""
    width: Length
    """At least that of the widest person."""


class Inlet(Section):
    at: Position
    """Where people appear, at the speed that they want. They wait outside while the place is taken."""
    rate: Annotated[float, Quantity("rate", 0, 20)] = 1.0
    """People come at even intervals."""


class Pillar(Section):
    at: Position
    """Its centre."""
    radius: Length
    """From the centre to its surface."""


class Room(Section):
    outline: Polygon = ((0.0, 0.0), (11.0, 0.0), (11.0, 11.0), (0.0, 11.0))
    """The corners of the outer wall, in order."""
    exits: Annotated[tuple[Exit, ...], Field(max_length=200)] = ()
    """Gaps in the outline. At least one is needed."""
    inlets: Annotated[tuple[Inlet, ...], Field(max_length=200)] = ()
    """Places where more people come in."""
    walls: tuple[Line, ...] = ()
    """Thin inner walls, each a line through two or more points."""
    obstacles: tuple[Polygon, ...] = ()
    """Solid shapes, each by its corners."""
    pillars: tuple[Pillar, ...] = ()
    """Solid discs."""


class People(Section):
    count: Annotated[Whole, Field(le=MAX_PEOPLE)] = 100
    """In the room at the start, at rest."""
    area: Ends | None = None
    """Opposite corners of the rectangle in which they start. The whole room if left out."""
    radius: Annotated[Distribution, Drawn("length", *RADII_M)] = constant(0.3)
    """A distribution without an upper end is cut at its 99th percentile."""
    speed: Annotated[Distribution, Drawn("speed", 0.1, 12)] = constant(6.0)
    """The speed that they want."""
    mass: Annotated[float, Quantity("mass", 10, 500)] = 80.0
    """The same for everyone."""
    relaxation: Annotated[float, Quantity("time", 0.05, 10)] = 0.5
    """The time constant with which they approach that speed."""


class Forces(Section):
    """Helbing, Farkas and Vicsek (2000). People, walls and the robot all act alike."""

    repulsion: Annotated[float, Quantity("force", 0, 1e5)] = 2000.0
    """A: the social force between two who just touch."""
    range: Annotated[float, Quantity("length", 0.02, 0.5)] = 0.08
    """B: the gap over which it falls by a factor e."""
    stiffness: Annotated[Number, Field(le=1e7)] = 1.2e5
    """k, in N/m: body force per overlap."""
    friction: Number = 2.4e5
    """Kappa, in N s/m2: sliding friction per overlap and sliding speed."""


class Robot(Section):
    """A square that moves on a grid, one node a decision, so that nodes are speed x period apart."""

    size: Annotated[float, Quantity("length", 0.1, 10)] = 1.0
    """The side of the square."""
    speed: Annotated[float, Quantity("speed", 0.01, 3)] = 0.6
    """At most its own size in a period."""
    period: Annotated[float, Quantity("time", 0.05, 10)] = 0.5
    """The time between decisions."""
    halt_overlap: Annotated[float, Quantity("length", 0, 0.1)] = 0.1
    """It stands still while it presses this far into someone in its way."""
    grid: Annotated[tuple[Count, Count], _two("[12, 18]")] = (12, 18)
    """Columns and rows of nodes. Those where it would touch a wall are left out."""
    centre: Position | None = None
    """The middle of the grid. If left out, the grid lies just inside the first exit."""
    starts: tuple[Position, ...] = ()
    """Replications take these in turn, each moved to its nearest node. Three across the grid if left out."""
    view: Length = 6.0
    """The side of the square, round the grid's middle, that a controller sees."""

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.speed * self.period > self.size:
            raise SettingError("speed", "the robot would move farther than its own size in one period")
        if max(self.grid) > 100:
            raise SettingError("grid", "at most 100 columns and 100 rows")
        return self


class CrowdSettings(Settings):
    METHODS_KEY: ClassVar[str] = "controllers"

    duration: Annotated[float, Quantity("time", positive=True)] = 100.0
    """A run ends sooner once everyone is out."""
    time_step: Annotated[float, Quantity("time", 1e-4)] = 0.01
    """The longest step of the crowd. Shorter ones are taken wherever stability needs them."""
    room: Room
    """Its walls, exits and inlets."""
    people: People = Field(default_factory=People)
    """Who is in it. Those from the inlets are alike."""
    forces: Forces = Field(default_factory=Forces)
    """The constants of the social force model."""
    robot: Robot = Field(default_factory=Robot)
    """Its body, its grid and its view."""
    controllers: Methods = (Method(name="none", label="none"),)
    """Who steers the robot. Each meets the same people."""

    @model_validator(mode="after")
    def _within_limits(self) -> Self:
        if self.duration / self.robot.period > MAX_DECISIONS:
            raise SettingError("duration", f"at most {MAX_DECISIONS:,} periods of the robot are simulated")
        arrivals = self.duration * sum(inlet.rate for inlet in self.room.inlets)
        if self.people.count + arrivals > MAX_PEOPLE:
            raise SettingError(
                "room.inlets", f"{arrivals:,.0f} would arrive; a run holds {MAX_PEOPLE:,} people"
            )
        if self.people.count + arrivals == 0:
            raise SettingError("people.count", "nobody is in the room, and no inlet brings anyone")
        return self
