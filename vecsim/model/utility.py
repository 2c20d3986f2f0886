"""What a finished task is worth, and what each guidance tells a scheduler that it is worth."""

import math
from typing import NamedTuple

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.compiled import formula

GUIDANCES = ("qoc", "qos", "qoe")
QOC, QOS, QOE = range(3)


class Scale(NamedTuple):
    alpha: float
    beta: float
    energy_reference_j: float
    content_reference: float


def content_per_bit(threads: Ints, quality: Floats) -> Floats:
    """What a computer makes of a bit of importance 1, with this many threads on the task."""
    return np.log2(1 + threads) * quality


@formula
def _weighed(scale: Scale, energy_j: float, score: float) -> float:
    return scale.alpha * max(0.0, 1.0 - energy_j / scale.energy_reference_j) + scale.beta * score


@formula
def utility(scale: Scale, energy_j: float, content: float) -> float:
    """Of a task done on time."""
    return _weighed(scale, energy_j, min(1.0, content / scale.content_reference))


@formula
def guided_value(scale: Scale, guidance: int, energy_j: float, content: float, lateness: float) -> float:
    """`lateness` is latency / deadline, and 0 where there is no deadline."""
    if guidance == QOC:
        return utility(scale, energy_j, content)
    if guidance == QOS:
        return _weighed(scale, energy_j, max(0.0, 1.0 - lateness))
    satisfaction = 1.0 / (1.0 + math.exp(8.0 * (min(lateness, 10.0) - 0.5))) if lateness > 0 else 1.0
    return _weighed(scale, energy_j, satisfaction)
