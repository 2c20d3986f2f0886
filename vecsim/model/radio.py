"""Rate and loss of a link with Rayleigh fading."""

import math
from typing import NamedTuple

import numpy as np

from vecsim.model.compiled import formula

REFERENCE_DISTANCE_M = 5.0


class PathLoss(NamedTuple):
    """at_1_m_db + 10 exponent log10(d / m) + per_ghz_db log10(f / GHz), and its shadowing."""

    at_1_m_db: float
    exponent: float
    per_ghz_db: float
    shadowing_db: float
    decorrelation_m: float


TR_37_885 = {  # Tables 6.2.1-1 and 6.2.3-1
    "highway": PathLoss(32.4, 2.0, 20.0, 3.0, 10.0),
    "urban": PathLoss(38.77, 1.67, 18.2, 3.0, 10.0),
    "urban-nlos": PathLoss(36.85, 3.0, 18.9, 4.0, 13.0),
}


class Radio(NamedTuple):
    """Everything that decides a link's rate and loss. Ratios are linear."""

    power_w: float = 0.0
    bandwidth_hz: float = 0.0
    snr_at_1_m: float = math.inf
    exponent: float = 4.0
    threshold: float = 0.0  # 0 turns outages off
    fixed_bps: float = 0.0  # 0 where the rate follows the position
    fixed_loss: float = 0.0
    shadowing_db: float = 0.0
    decorrelation_m: float = 10.0


@formula
def mean_snr(radio: Radio, distance_m: float) -> float:
    return radio.snr_at_1_m * max(distance_m, REFERENCE_DISTANCE_M) ** -radio.exponent


@formula
def mean_rate_bps(bandwidth_hz: float, snr: float) -> float:
    """Shannon's rate averaged over Rayleigh fading: W e^(1/g) E1(1/g) / ln 2."""
    x = 1.0 / snr
    if x < 2.0:
        series, term, k = x, x, 1
        while abs(term) > 1e-16:
            k += 1
            term *= -x / k
            series += term / k
        scaled = math.exp(x) * (series - np.euler_gamma - math.log(x))
    else:  # the continued fraction, from its tail
        tail = 0.0
        for k in range(50, 0, -1):
            tail = k * k / (x + 2 * k + 1 - tail)
        scaled = 1.0 / (x + 1.0 - tail)
    return bandwidth_hz * scaled / math.log(2.0)


@formula
def outage_probability(snr: float, threshold: float) -> float:
    """The chance that Rayleigh fading takes the SNR below the threshold."""
    return -math.expm1(-threshold / snr)


@formula
def rate_and_loss(radio: Radio, distance_m: float, shadow_db: float) -> tuple[float, float]:
    if radio.bandwidth_hz == 0:
        return radio.fixed_bps, radio.fixed_loss
    snr = mean_snr(radio, distance_m)
    if shadow_db != 0:
        snr *= 10.0 ** (shadow_db / 10.0)
    rate_bps = radio.fixed_bps if radio.fixed_bps > 0 else mean_rate_bps(radio.bandwidth_hz, snr)
    return rate_bps, outage_probability(snr, radio.threshold)


def crossing_rate_bps(radio: Radio, cell_m: float, offset_m: float) -> float:
    """The mean rate over a pass at constant speed through a cell of this whole length."""
    along_m = (np.arange(2000) + 0.5) / 2000 * cell_m / 2
    snrs = (mean_snr(radio, distance_m) for distance_m in np.hypot(along_m, offset_m).tolist())
    return float(np.mean([mean_rate_bps(radio.bandwidth_hz, snr) for snr in snrs]))


def reach_m(radio: Radio, threshold: float, loss: float) -> float:
    """The distance at which the outage probability has risen to `loss`."""
    return (radio.snr_at_1_m * -math.log1p(-loss) / threshold) ** (1 / radio.exponent)
