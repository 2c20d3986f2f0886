"""What a controller of bandwidth shares and cache priorities sees each period, and what it answers."""

from dataclasses import dataclass

from vecsim.model.arrays import Floats


@dataclass(frozen=True)
class Demand:
    """The period that has just ended. Every array is [RSUs, task types]."""

    now: float
    period_s: float
    tasks: Floats  # that came to this RSU
    offered_s: Floats  # the time that their uploads would take with the whole band
    backlog_s: Floats  # the same, for what is waiting to be uploaded now
    utility: Floats  # earned by this RSU's tasks
    requests: Floats  # for services, at this RSU's server
    misses: Floats
    shares: Floats  # of the band, as they were


@dataclass(frozen=True)
class Allocation:
    """Arrays that broadcast to [RSUs, task types]."""

    shares: Floats  # at least 0; each RSU's are scaled to sum to 1
    cache_priorities: Floats | float = 1.0  # above 0; a service of twice the priority is kept twice as long
