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
    """Uploads in a cell take turns, or share the band equally, or each have all of it."""
    max_loss: Share = 1.0
    """A link that loses more is not offered."""
    retransmissions: Retries = 0
    """Further tries of a lost upload."""
    handover: Handover = Handover()
    slices: Slices | None = None

    @model_validator(mode="after")
    def _slices_share(self) -> Self:
        if self.slices and self.sharing == "none":
            raise SettingError("slices", "need a band that is shared: set sharing to fifo or equal")
        return self


class Fading(Radio):
    bandwidth: Hertz = 10e6
    """Of each cell."""
    noise: Annotated[float, Quantity("noise density", positive=True)] = 10**-20.4
    threshold: Decibels = 0.0
    """An upload is lost when fading takes the SNR below this."""
    loss: bool = True
    """Whether fading loses uploads at all."""
    rate: Literal["position", "crossing"] = "position"
    """That of the place where an upload starts, or the mean over a pass through a cell."""


class Rayleigh(Fading):
    """Power-law path loss with Rayleigh fading."""

    model: Literal["rayleigh"] = "rayleigh"
    power: Power = 10**-0.4
    """Of a transmitter."""
    path_loss_exponent: Annotated[float, Quantity("number", 1, 10)] = 4.0
    shadowing: Spread = 0.0
    """Its standard deviation."""


class Tr37885(Fading):
    """The path loss and shadowing of 3GPP TR 37.885, with Rayleigh fading."""

    model: Literal["3gpp"]
    environment: Literal["highway", "urban", "urban-nlos"] = "highway"
    power: Power = 10**-0.7
    """Of a transmitter."""
    carrier: Hertz = 5.9e9
    antenna_gain: Decibels = 6.0
    """Of both ends together."""
    noise_figure: Decibels = 9.0
    shadowing: Spread | None = None
    """Its standard deviation. The standard's, if left out."""


class Fixed(Radio):
    """One rate and one chance of loss everywhere in a cell."""

    model: Literal["fixed"]
    rate: BitsPerSecond
    loss: Share = 0.0
    """The chance that one try of an upload fails."""
    power: Watts = 10**-0.4
    """Of a transmitter; it sets the energy only."""


class Ideal(Radio):
    """No delay, loss or energy."""

    model: Literal["ideal"]


AnyRadio = Annotated[Rayleigh | Tr37885 | Fixed | Ideal, Field(discriminator="model"), by_model("rayleigh")]


class Backhaul(Section):
    topology: Literal["mesh", "line", "ring", "star", "full"] = "mesh"
    """`mesh` links neighbours, and `star` goes through a switch."""
    file: InputFile | None = None
    """GML, GraphML or node-link JSON, in place of `topology`."""
    graph: dict[str, Any] | None = None
    """Node-link data or, from Python, a NetworkX graph, in place of `topology`."""
    attach: Literal["order", "nearest"] = "order"
    """RSU i is the graph's node i, or is linked to the nearest node."""
    bandwidth: BitsPerSecond = 1e9
    """Of each link that has no `bandwidth_bps` of its own."""
    delay: Seconds = 1e-3
    """Of each link that has no `delay_s` of its own."""
    queue: bool = False
    """Whether transfers wait for each other on every link, the clouds' included."""

    @model_validator(mode="after")
    def _one_graph(self) -> Self:
        self._at_most_one("file", "graph")
        return self


class Failures(Section):
    """Each one works and is down by turns, independently of the others."""

    up: Annotated[Distribution, Drawn("time", positive=True)]
    """The time to the next failure."""
    down: Annotated[Distribution, Drawn("time", positive=True)]
    """The time to repair."""


class Outage(Section):
    server: Whole | None = None
    """Its number, from 0. Give one of `server`, `rsu` and `link`."""
    rsu: Whole | None = None
    link: tuple[Whole, Whole] | None = None
    """The numbers of its two ends."""
    start: Seconds
    end: Seconds = math.inf
    """For good, if left out."""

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
    """How many times a task lost to a fault is decided again, while its deadline lasts."""
