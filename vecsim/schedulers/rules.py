"""Rules of thumb. Each takes tasks in deadline order, at full speed, on the chosen computer's earliest lane.

A rule names the computer that it wants for each task. Where that is missing, down or full, the task
takes the soonest result among the others, those of the rule's kind of place first.
"""

import math

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import FORBIDDEN, REJECT, SLACK_S, Place, Problem, Refilled
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.compiled import inner, kernel

ANY = -1
NO_WISHES = np.zeros(0, np.int64)
VEHICLES = 1 << 30  # in a round, all vehicles' computers have one turn, after the servers'


class Rule(Scheduler):
    place = ANY
    rejects_late = False

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self._posed: Problem | None = None

    def warm_up(self) -> None:
        one = np.zeros((1, 1))
        problem = Problem.bare(one[0], one[0], np.zeros(1, np.int64), one, one, one, one)
        type(self)(np.random.default_rng(0)).decide(problem)

    def wishes(self, problem: Problem) -> Ints:
        """The array that holds the computer wanted for each task."""
        return NO_WISHES

    def decide(self, problem: Problem) -> Ints:
        # Gathering the arguments costs more than using them, so a refilled problem has it done once.
        if problem is not self._posed:
            p, (order, self._plan) = problem, np.empty((2, len(problem.deadline)), np.int64)
            self._posed = problem if isinstance(problem, Refilled) else None
            self._arguments = (
                p.deadline, p.lane_free, p.lane, p.ready, p.duration, p.back, p.value, p.server, p.place,
                self.wishes(p), self.place, self.rejects_late, order, np.empty_like(p.lane_free), self._plan,
            )  # fmt: skip
        _place(*self._arguments)
        return self._plan


class Drawing(Rule):
    """A rule whose wishes are made anew for each problem."""

    def decide(self, problem: Problem) -> Ints:
        self._posed = None
        return super().decide(problem)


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


class Random(Drawing):
    """Any computer that is allowed, each as likely as another."""

    def wishes(self, problem: Problem) -> Ints:
        wishes = np.empty(len(problem.deadline), np.int64)
        _at_random(problem.server, problem.value, self.rng.random(len(wishes)), problem.server.copy(), wishes)
        return wishes


class RoundRobin(Drawing):
    """The computers that are allowed, in turn."""

    def __init__(self, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self.turn = -1

    def wishes(self, problem: Problem) -> Ints:
        p, wishes = problem, np.empty(len(problem.deadline), np.int64)
        self.turn = _in_turn(
            np.argsort(p.deadline, kind="stable"), p.server, p.place, p.value, self.turn, wishes
        )
        return wishes


@inner
def _sort(deadline: Floats, order: Ints) -> None:
    for i in range(len(order)):
        at = i
        while at > 0 and deadline[order[at - 1]] > deadline[i]:
            order[at] = order[at - 1]
            at -= 1
        order[at] = i


@kernel
def _place(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, server: Ints, place: Ints, wishes: Ints, wanted_place: int, rejects_late: bool,
    order: Ints, free: Floats, plan: Ints,
) -> None:  # fmt: skip
    _sort(deadline, order)
    for k in range(len(free)):
        free[k] = lane_free[k]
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
