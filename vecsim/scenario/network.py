"""Settings of the radio, the backhaul and their faults."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from vecsim.errors import SettingError
from vecsim.scenario.distributions import Distribution, Drawn
from vecsim.scenario.settings import InputFile, Section, Whole, by_model
from vecsim.scenario.units import BitsPerSecond, Decibels, Hertz, Period, Quantity, Seconds, Share, Watts

Retries = Annotated[Whole, Field(le=100)]
Spread = Annotated[float, Quantity("level", 0, 40)]
Power = Annotated[float, Quantity("power", positive=True)]


class Handover(Section):
    hysteresis: Spread = 0.0
    """How much stronger another RSU must be before a vehicle changes to it."""
    interruption: Seconds = 0.0
    """How long after a change a vehicle can start no transfer."""


class Slices(Section):
    """Each task type has its own share of every cell's band."""

    period: Period = 1.0
    """How often a controller sets the shares."""


class Radio(Section):
    sharing: Literal["fifo", "equal", "none"] = "fifo"
    max_loss: Share = 1.0
    retransmissions: Retries = 0
    handover: Handover = Handover()
    slices: Slices | None = None

    @model_validator(mode="after")
    def _slices_share(self) -> Self:
        if self.slices and self.sharing == "none":
            raise SettingError("slices", "need a band that is shared: set sharing to fifo or equal")
        return self


class Fading(Radio):
    bandwidth: Hertz = 10e6
    noise: Annotated[float, Quantity("noise density", positive=True)] = 10**-20.4
    threshold: Decibels = 0.0
    """An upload is lost when fading takes the SNR below this."""
    loss: bool = True
    rate: Literal["position", "crossing"] = "position"


class Rayleigh(Fading):
    """Power-law path loss with Rayleigh fading."""

    model: Literal["rayleigh"] = "rayleigh"
    power: Power = 10**-0.4
    path_loss_exponent: Annotated[float, Quantity("number", 1, 10)] = 4.0
    shadowing: Spread = 0.0


class Tr37885(Fading):
    """The path loss and shadowing of 3GPP TR 37.885, with Rayleigh fading."""

    model: Literal["3gpp"]
    environment: Literal["highway", "urban", "urban-nlos"] = "highway"
    power: Power = 10**-0.7
    carrier: Hertz = 5.9e9
    antenna_gain: Decibels = 6.0
    """Of both ends together."""
    noise_figure: Decibels = 9.0
    shadowing: Spread | None = None
    """The standard's, if left out."""


class Fixed(Radio):
    """One rate and one chance of loss everywhere in a cell."""

    model: Literal["fixed"]
    rate: BitsPerSecond
    loss: Share = 0.0
    power: Watts = 10**-0.4


class Ideal(Radio):
    """No delay, loss or energy."""

    model: Literal["ideal"]


AnyRadio = Annotated[Rayleigh | Tr37885 | Fixed | Ideal, Field(discriminator="model"), by_model("rayleigh")]


class Backhaul(Section):
    topology: Literal["mesh", "line", "ring", "star", "full"] = "mesh"
    file: InputFile | None = None
    """GML, GraphML or node-link JSON, in place of `topology`."""
    graph: dict[str, Any] | None = None
    """Node-link data or, from Python, a NetworkX graph, in place of `topology`."""
    attach: Literal["order", "nearest"] = "order"
    """RSU i is the graph's node i, or is linked to the nearest node."""
    bandwidth: BitsPerSecond = 1e9
    delay: Seconds = 1e-3
    queue: bool = False
    """Whether transfers wait for each other on every link, the clouds' included."""

    @model_validator(mode="after")
    def _one_graph(self) -> Self:
        self._at_most_one("file", "graph")
        return self


class Failures(Section):
    """Each one works and is down by turns, independently of the others."""

    up: Annotated[Distribution, Drawn("time", positive=True)]
    down: Annotated[Distribution, Drawn("time", positive=True)]


class Outage(Section):
    server: Whole | None = None
    rsu: Whole | None = None
    link: tuple[Whole, Whole] | None = None
    start: Seconds
    end: Seconds = math.inf

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if [self.server, self.rsu, self.link].count(None) != 2:
            raise ValueError("name one server, rsu or link")
        if self.end <= self.start:
            raise SettingError("end", "must be after start")
        return self


class Faults(Section):
    servers: Failures | None = None
    rsus: Failures | None = None
    links: Failures | None = None
    schedule: tuple[Outage, ...] = ()
    retries: Retries = 0
    """How many times a task lost to a fault is decided again."""
