"""Time and energy of computing."""

from vecsim.model.compiled import formula


@formula
def compute_s(cycles: float, lane_hz: float, speed: float) -> float:
    """`lane_hz` is what a task's threads do together at full speed, less the background load."""
    return cycles / (lane_hz * speed)


@formula
def compute_j(cycles: float, capacitance: float, frequency_hz: float, speed: float) -> float:
    return capacitance * cycles * (speed * frequency_hz) ** 2
