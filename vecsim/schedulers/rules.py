"""Rules of thumb. Each takes tasks in deadline order, at full speed, on the chosen computer's earliest lane.

A rule ranks the computers that a task may use, and takes the soonest result among those of the best rank.
So where its own choice is missing, down or full, it falls back to another.
"""

import math

import numpy as np
from numba import njit

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import FORBIDDEN, REJECT, SLACK_S, Place, Problem
from vecsim.schedulers.base import Scheduler

VEHICLES = 1 << 30  # in a round, all vehicles' computers have one turn, after the servers'


class Rule(Scheduler):
    rejects_late = False

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def warm_up(self) -> None:
        one = np.zeros((1, 1))
        self.decide(Problem.bare(one[0], one[0], np.zeros(1, np.int64), one, one, one, one))

    def ranks(self, problem: Problem) -> Floats:
        """[n, O], or [0, 0] for no preference. The lowest is the best."""
        return _NO_RANKS

    def decide(self, problem: Problem) -> Ints:
        p = problem
        ranks = self.ranks(problem)
        return _place(
            p.deadline, p.lane_free, p.lane, p.ready, p.duration, p.back, p.value, ranks, self.rejects_late
        )


class EarliestFinish(Rule):
    """The soonest result. Rejects a task that would be late anyway."""

    rejects_late = True


class Local(Rule):
    """The vehicle's own computer."""

    def ranks(self, problem: Problem) -> Floats:
        return _favour(problem.server, problem.place, problem.own, -1)


class Nearest(Rule):
    """The edge server of the vehicle's RSU."""

    def ranks(self, problem: Problem) -> Floats:
        return _favour(problem.server, problem.place, problem.nearest, Place.EDGE.value)


class Cloud(Rule):
    """The cloud, or of several the one with the soonest result."""

    def ranks(self, problem: Problem) -> Floats:
        return _favour(problem.server, problem.place, np.full(len(problem.own), -1), Place.CLOUD.value)


class Random(Rule):
    """Any computer that is allowed, each as likely as another."""

    def ranks(self, problem: Problem) -> Floats:
        return _by_computer(problem.server, self.rng.random(problem.value.shape))


class RoundRobin(Rule):
    """The computers that are allowed, in turn."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.last = np.full(1, -1)

    def warm_up(self) -> None:
        super().warm_up()
        self.last[0] = -1

    def ranks(self, problem: Problem) -> Floats:
        return _in_turn(problem.deadline, problem.server, problem.place, problem.value, self.last)


_NO_RANKS = np.zeros((0, 0))


@njit(cache=True)
def _by_deadline(deadline: Floats) -> Ints:
    order = np.arange(len(deadline))
    for i in range(1, len(order)):  # an insertion sort: stable, and far quicker to compile than NumPy's
        at = i
        while at > 0 and deadline[order[at - 1]] > deadline[i]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = i
    return order


@njit(cache=True)
def _place(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, ranks: Floats, rejects_late: bool,
) -> Ints:  # fmt: skip
    free, plan = lane_free.copy(), np.empty(len(deadline), np.int64)
    for i in _by_deadline(deadline):
        chosen, best = REJECT, (math.inf, math.inf, math.inf)
        for option in range(len(lane)):
            if value[i, option] > FORBIDDEN:
                result = max(free[lane[option]], ready[i, option]) + duration[i, option] + back[i, option]
                key = (ranks[i, option] if len(ranks) else 0.0, result, free[lane[option]])
                if key < best:
                    chosen, best = option, key
        plan[i] = REJECT if rejects_late and best[1] > deadline[i] + SLACK_S else chosen
        if plan[i] != REJECT:
            free[lane[chosen]] = max(free[lane[chosen]], ready[i, chosen]) + duration[i, chosen]
    return plan


@njit(cache=True)
def _favour(server: Ints, place: Ints, first: Ints, second: int) -> Floats:
    """Each task's `first` computer, then those of the place `second`, then the rest."""
    ranks = np.empty((len(first), len(server)))
    for i in range(len(first)):
        for option in range(len(server)):
            ranks[i, option] = 0 if server[option] == first[i] else 1 if place[option] == second else 2
    return ranks


@njit(cache=True)
def _by_computer(server: Ints, ranks: Floats) -> Floats:
    """Give all options of a computer the rank of its first."""
    for option in range(len(server)):
        first = option - 1
        while first >= 0 and server[first] != server[option]:
            first -= 1
        for i in range(len(ranks) if first >= 0 else 0):
            ranks[i, option] = ranks[i, first]
    return ranks


@njit(cache=True)
def _in_turn(deadline: Floats, server: Ints, place: Ints, value: Floats, last: Ints) -> Floats:
    ranks = np.empty(value.shape)
    for i in _by_deadline(deadline):
        step = 0
        for option in range(len(server)):
            turn = server[option] if place[option] in (Place.EDGE.value, Place.CLOUD.value) else VEHICLES
            ranks[i, option] = ahead = (turn - last[0] - 1) % (VEHICLES + 1) + 1
            if value[i, option] > FORBIDDEN and (step == 0 or ahead < step):
                step = ahead
        last[0] = (last[0] + step) % (VEHICLES + 1)
    return ranks
