"""Time and energy of computing."""

from typing import TypeVar

from vecsim.model.arrays import Floats
from vecsim.model.compiled import formula

Each = TypeVar("Each", float, Floats)


@formula
def compute_s(cycles: float, lane_hz: float, speed: float) -> float:
    """`lane_hz` is what a task's threads do together at full speed, less the background load."""
    return cycles / (lane_hz * speed)


@formula
def compute_j(cycles: float, capacitance: Each, frequency_hz: Each, speed: Each) -> Each:
    return capacitance * cycles * (speed * frequency_hz) ** 2
