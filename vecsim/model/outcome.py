"""How a task's life is divided, and the ways in which it ends."""

from enum import IntEnum

STAGES = ("wait", "uplink", "backhaul", "queue", "compute", "return")
"""They sum to a task's latency."""


class Outcome(IntEnum):
    ON_TIME = 0
    LATE = 1
    REJECTED = 2
    EXPIRED = 3
    OUT_OF_COVERAGE = 4
    LOST_RADIO = 5
    LOST_FAULT = 6


OUTCOMES = tuple(outcome.name.lower() for outcome in Outcome)
