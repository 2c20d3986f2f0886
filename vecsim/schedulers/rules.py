"""Rules of thumb. Each takes tasks in deadline order, at full speed, on the chosen computer's earliest lane.

A rule names the computer that it wants for each task. Where that is missing, down or full, the task
takes the soonest result among the others, those of the rule's kind of place first.
"""

import math

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import FORBIDDEN, REJECT, SLACK_S, Place, Problem
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.compiled import kernel

ANY = -1
NO_WISHES, ONE_TASK = np.zeros(0, np.int64), np.zeros(1, np.int64)
VEHICLES = 1 << 30  # in a round, all vehicles' computers have one turn, after the servers'


class Rule(Scheduler):
    place = ANY
    rejects_late = False

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng

    def warm_up(self) -> None:
        one = np.zeros((1, 1))
        problem = Problem.bare(one[0], one[0], np.zeros(1, np.int64), one, one, one, one)
        type(self)(np.random.default_rng(0)).decide(problem)

    def wishes(self, problem: Problem) -> Ints:
        """The computer wanted for each task."""
        return NO_WISHES

    def decide(self, problem: Problem) -> Ints:
        p, plan = problem, np.empty(len(problem.deadline), np.int64)
        _place(
            _by_deadline(p), p.deadline, p.lane_free.copy(), p.lane, p.ready, p.duration, p.back, p.value,
            p.server, p.place, self.wishes(p), self.place, self.rejects_late, plan,
        )  # fmt: skip
        return plan


class EarliestFinish(Rule):
    """The soonest result. Rejects a task that would be late anyway."""

    rejects_late = True


class Local(Rule):
    """The vehicle's own computer."""

    def wishes(self, problem: Problem) -> Ints:
        return problem.own


class Nearest(Rule):
    """The edge server of the vehicle's RSU."""

    place = Place.EDGE.value

    def wishes(self, problem: Problem) -> Ints:
        return problem.nearest


class Cloud(Rule):
    """The cloud, or of several the one with the soonest result."""

    place = Place.CLOUD.value


class Random(Rule):
    """Any computer that is allowed, each as likely as another."""

    def wishes(self, problem: Problem) -> Ints:
        wishes = np.empty(len(problem.deadline), np.int64)
        _at_random(problem.server, problem.value, self.rng.random(len(wishes)), problem.server.copy(), wishes)
        return wishes


class RoundRobin(Rule):
    """The computers that are allowed, in turn."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.turn = -1

    def wishes(self, problem: Problem) -> Ints:
        p, wishes = problem, np.empty(len(problem.deadline), np.int64)
        self.turn = _in_turn(_by_deadline(p), p.server, p.place, p.value, self.turn, wishes)
        return wishes


def _by_deadline(problem: Problem) -> Ints:
    return ONE_TASK if len(problem.deadline) == 1 else np.argsort(problem.deadline, kind="stable")


@kernel
def _place(
    order: Ints, deadline: Floats, free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, server: Ints, place: Ints, wishes: Ints, wanted_place: int, rejects_late: bool, plan: Ints,
) -> None:  # fmt: skip
    for i in order:
        wish = wishes[i] if len(wishes) else ANY
        chosen, best = REJECT, (3, math.inf, math.inf)
        for option in range(len(lane)):
            if value[i, option] > FORBIDDEN:
                rank = 0 if server[option] == wish else 1 if place[option] == wanted_place else 2
                result = max(free[lane[option]], ready[i, option]) + duration[i, option] + back[i, option]
                if (rank, result, free[lane[option]]) < best:
                    chosen, best = option, (rank, result, free[lane[option]])
        plan[i] = REJECT if rejects_late and best[1] > deadline[i] + SLACK_S else chosen
        if plan[i] != REJECT:
            free[lane[chosen]] = max(free[lane[chosen]], ready[i, chosen]) + duration[i, chosen]


@kernel
def _at_random(server: Ints, value: Floats, draws: Floats, allowed: Ints, wishes: Ints) -> None:
    for i in range(len(wishes)):
        count = 0
        for option in range(len(server)):
            seen = count - 1
            while seen >= 0 and allowed[seen] != server[option]:
                seen -= 1
            if seen < 0 and value[i, option] > FORBIDDEN:
                allowed[count] = server[option]
                count += 1
        wishes[i] = allowed[int(draws[i] * count)] if count else ANY


@kernel
def _in_turn(order: Ints, server: Ints, place: Ints, value: Floats, last: int, wishes: Ints) -> int:
    for i in order:
        wishes[i], least = ANY, VEHICLES + 1
        for option in range(len(server)):
            turn = server[option] if place[option] in (Place.EDGE.value, Place.CLOUD.value) else VEHICLES
            ahead = (turn - last - 1) % (VEHICLES + 1)
            if value[i, option] > FORBIDDEN and ahead < least:
                wishes[i], least = server[option], ahead
        if wishes[i] != ANY:
            last = (last + 1 + least) % (VEHICLES + 1)
    return last
