"""A scenario's radio settings as the numbers of the radio model."""

import math
from functools import singledispatch

from vecsim.model.radio import TR_37_885, Radio, crossing_rate_bps, rate_and_loss, reach_m
from vecsim.scenario.network import Fading, Fixed, Ideal, Rayleigh, Tr37885
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.traffic import Highway, Ring

EDGE_LOSS = 0.01  # without a radius or a limit on loss, a cell ends where this share of uploads is lost


def radio_of(settings: OffloadingSettings) -> tuple[Radio, float]:
    """The radio, and the radius of a cell."""
    given, radius_m = settings.radio, settings.rsus.radius
    if isinstance(given, Ideal):
        return Radio(fixed_bps=math.inf), radius_m or math.inf
    if isinstance(given, Fixed):
        return Radio(given.power, fixed_bps=given.rate, fixed_loss=given.loss), radius_m or math.inf
    radio, threshold = path_of(given), _linear(given.threshold)
    radius_m = radius_m or reach_m(radio, threshold, given.max_loss if 0 < given.max_loss < 1 else EDGE_LOSS)
    if given.rate == "crossing":
        radio = radio._replace(
            fixed_bps=crossing_rate_bps(radio, _cell_m(settings, radius_m), settings.rsus.offset)
        )
    return radio._replace(threshold=threshold if given.loss else 0.0), radius_m


@singledispatch
def path_of(given: Fading) -> Radio:
    """A fading model's power, band, path loss and shadowing."""
    raise NotImplementedError


@path_of.register
def _rayleigh(given: Rayleigh) -> Radio:
    snr = given.power / (given.noise * given.bandwidth)
    return Radio(given.power, given.bandwidth, snr, given.path_loss_exponent, shadowing_db=given.shadowing)


@path_of.register
def _tr_37_885(given: Tr37885) -> Radio:
    path = TR_37_885[given.environment]
    loss_db = path.at_1_m_db + path.per_ghz_db * math.log10(given.carrier / 1e9)
    gain = _linear(given.antenna_gain - given.noise_figure - loss_db)
    return Radio(
        given.power,
        given.bandwidth,
        gain * given.power / (given.noise * given.bandwidth),
        path.exponent,
        shadowing_db=path.shadowing_db if given.shadowing is None else given.shadowing,
        decorrelation_m=path.decorrelation_m,
    )


def rate_range_bps(radio: Radio, radius_m: float) -> tuple[float, float]:
    """The rate at a cell's edge, and one that no link passes."""
    brightest_db = 8.6 * radio.shadowing_db  # the largest normal number that `chance` can give
    return rate_and_loss(radio, radius_m, 0.0)[0], rate_and_loss(radio, 0.0, brightest_db)[0]


def _cell_m(settings: OffloadingSettings, radius_m: float) -> float:
    rsus, moving = settings.rsus, settings.vehicles.mobility
    spacing_m = rsus.spacing
    if not spacing_m and rsus.count and isinstance(moving, Highway | Ring):
        spacing_m = moving.length / rsus.count
    return min(spacing_m or math.inf, 2 * math.sqrt(max(0.0, radius_m**2 - rsus.offset**2)))


def _linear(level_db: float) -> float:
    return 10 ** (level_db / 10)
