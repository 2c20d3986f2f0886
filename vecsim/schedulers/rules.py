"""Rules of thumb. Each takes tasks in deadline order, at full speed, on the chosen computer's earliest lane.

A rule names the computer that it wants for each task. Where that is missing, down or full, the task
takes the soonest result among the others, those of the rule's kind of place first.
"""

import math
from collections.abc import Callable
from typing import Annotated

import numpy as np

from vecsim.model.arrays import Ints
from vecsim.model.compiled import formula
from vecsim.model.ordering import by_deadline
from vecsim.model.problem import FORBIDDEN, REJECT, SLACK_S, Place, Problem, Refilled
from vecsim.model.struct import FloatField, GridField, IntField, Of, Struct, compiled
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.compiled import below, new_dice

ANY = -1
NO_WISH, OWN, NEAREST, AT_RANDOM, IN_TURN = range(5)
VEHICLES = 1 << 30  # in a round, all vehicles' computers have one turn, after the servers'
MAX_KEPT = 4096


class _Batch(Struct):
    """A problem's arrays, a rule's settings and state, and room to work in."""

    deadline: FloatField
    lane_free: FloatField
    lane: IntField
    ready: GridField
    duration: GridField
    back: GridField
    value: GridField
    server: IntField
    place: IntField
    own: IntField
    nearest: IntField
    wish: int
    wanted_place: int
    rejects_late: bool
    dice: Annotated[np.ndarray, Of(np.uint64)]
    turn: IntField
    free: FloatField
    allowed: IntField
    order: IntField
    plan: IntField


_READ = [name for name in _Batch.__annotations__ if name in Problem.__annotations__]


class Rule(Scheduler):
    wish = NO_WISH
    place = ANY
    rejects_late = False

    def __init__(self, rng: np.random.Generator) -> None:
        self.rng, self._dice, self._turn = rng, new_dice(rng), np.full(1, -1)
        self._kept: dict[int, tuple[Callable[[], None], Ints, Problem]] = {}

    def warm_up(self) -> None:
        compiled(_place)

    def decide(self, problem: Problem) -> Ints:
        place, plan, _ = self._kept.get(id(problem)) or self._bind(problem)
        place()
        return plan

    def _bind(self, problem: Problem) -> tuple[Callable[[], None], Ints, Problem]:
        order, plan = np.empty((2, len(problem.deadline)), np.int64)
        batch = _Batch(
            **{name: getattr(problem, name) for name in _READ},
            wish=self.wish,
            wanted_place=self.place,
            rejects_late=self.rejects_late,
            dice=self._dice,
            turn=self._turn,
            free=np.empty_like(problem.lane_free),
            allowed=np.empty_like(problem.server),
            order=order,
            plan=plan,
        )
        bound = batch.bind(_place), plan, problem
        if isinstance(problem, Refilled):  # gathering the arrays costs far more than using them
            if len(self._kept) == MAX_KEPT:
                self._kept.clear()
            self._kept[id(problem)] = bound
        return bound


class EarliestFinish(Rule):
    """The soonest result. Rejects a task that would be late anyway."""

    rejects_late = True


class Local(Rule):
    """The vehicle's own computer."""

    wish = OWN


class Nearest(Rule):
    """The edge server of the vehicle's RSU."""

    wish, place = NEAREST, Place.EDGE.value


class Cloud(Rule):
    """The cloud, or of several the one with the soonest result."""

    place = Place.CLOUD.value


class Random(Rule):
    """Any computer that is allowed, each as likely as another."""

    wish = AT_RANDOM


class RoundRobin(Rule):
    """The computers that are allowed, in turn."""

    wish = IN_TURN


def _place(b: _Batch) -> None:
    by_deadline(b.deadline, b.order, len(b.order))
    for lane in range(len(b.free)):
        b.free[lane] = b.lane_free[lane]
    for i in b.order:
        wish = _wish(b, i)
        chosen, best = REJECT, (3, math.inf, math.inf)
        for option in range(len(b.lane)):
            if b.value[i, option] > FORBIDDEN:
                rank = 0 if b.server[option] == wish else 1 if b.place[option] == b.wanted_place else 2
                free = b.free[b.lane[option]]
                result = max(free, b.ready[i, option]) + b.duration[i, option] + b.back[i, option]
                if (rank, result, free) < best:
                    chosen, best = option, (rank, result, free)
        b.plan[i] = REJECT if b.rejects_late and best[1] > b.deadline[i] + SLACK_S else chosen
        if b.plan[i] != REJECT:
            b.free[b.lane[chosen]] = max(best[2], b.ready[i, chosen]) + b.duration[i, chosen]


@formula
def _wish(b: _Batch, i: int) -> int:
    if b.wish == AT_RANDOM:
        return _at_random(b, i)
    if b.wish == IN_TURN:
        return _in_turn(b, i)
    return b.own[i] if b.wish == OWN else b.nearest[i] if b.wish == NEAREST else ANY


@formula
def _at_random(b: _Batch, i: int) -> int:
    count = 0
    for option in range(len(b.server)):
        if b.value[i, option] > FORBIDDEN:
            seen = count - 1
            while seen >= 0 and b.allowed[seen] != b.server[option]:
                seen -= 1
            if seen < 0:
                b.allowed[count] = b.server[option]
                count += 1
    return b.allowed[below(b.dice, count)] if count else ANY


@formula
def _in_turn(b: _Batch, i: int) -> int:
    wish, least = ANY, VEHICLES + 1
    for option in range(len(b.server)):
        turn = b.server[option] if b.place[option] in (Place.EDGE.value, Place.CLOUD.value) else VEHICLES
        ahead = (turn - b.turn[0] - 1) % (VEHICLES + 1)
        if b.value[i, option] > FORBIDDEN and ahead < least:
            wish, least = b.server[option], ahead
    if wish != ANY:
        b.turn[0] = (b.turn[0] + 1 + least) % (VEHICLES + 1)
    return wish
