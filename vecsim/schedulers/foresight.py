"""Foresight: charge each option for the harm that its lane time will do to tasks still to come.

Each server has a curve: what it can expect to earn from now on, against its backlog. An option costs
the fall of that curve over the time that it takes. The curve is learned by relative value iteration in
which the batches seen stand in for those to come. Every batch teaches it at every backlog at once,
and a task counts only for what it would earn here beyond its best offer elsewhere.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import SLACK_S, Place, Problem
from vecsim.schedulers.base import Scheduler
from vecsim.schedulers.compiled import inner, kernel
from vecsim.schedulers.synthetic import sample_problem

BINS, FINEST_S, GROWTH = 112, 0.01, 0.11
BACKLOG_S = FINEST_S * np.expm1(GROWTH * np.arange(BINS))
"""The backlogs at which a curve is held: a millisecond apart at first, and up to half an hour."""
P = np.array([0.15, 20, 3, 0.5, 1.0, 1.0])

CURVE = np.dtype([("earns", "f8", BINS), ("lessons", "f8")])
"""One for each server, after the first, which all vehicles' computers share."""
COMPUTER = np.dtype([("seen_s", "f8"), ("lane", "i8")])
"""When it was last an option, and its earliest lane in the present batch, counted from 1."""
LANE = np.dtype(
    [
        ("lead", "i8"),  # the earliest lane of its server, which holds the fields below `end_s`
        ("end_s", "f8"),  # under the trial plan
        ("added_s", "f8"),  # what the trial plan adds to the backlog
        ("share", "f8"),  # 1 / lanes: the lanes of a server are pooled into one backlog
        ("curve", "i8"),
        ("server", "i8"),
    ]
)
OFFER = np.dtype([("lead", "i8"), ("added_s", "f8"), ("best", "f8"), ("second", "f8")])
"""A task's server in the trial plan, its net value there, and its best on any other server."""
Records = NDArray[Any]


class Foresight(Scheduler):
    """Hands a planner each problem with the price of lane time taken off its values."""

    def __init__(self, planner: Scheduler) -> None:
        self.planner = planner
        self.curves, self.computers = np.zeros(1, CURVE), np.zeros(0, COMPUTER)
        self.scratch = np.empty((2, BINS))
        if hasattr(planner, "convergence"):
            self.convergence = planner.convergence

    def decide(self, problem: Problem) -> ArrayLike:
        value = problem.value
        problem.value = self.priced(problem)
        try:
            return self.planner.decide(problem)
        finally:
            problem.value = value

    def warm_up(self) -> None:
        self.planner.warm_up()
        Foresight(self.planner).priced(sample_problem())

    def priced(self, problem: Problem) -> Floats:
        """The values less their prices. Then learns from the batch."""
        p = problem
        computers, curves = _extent(p.server, p.place)
        if computers > len(self.computers):
            unseen = np.full(2 * computers - len(self.computers), np.array((np.inf, 0), COMPUTER))
            self.computers = np.concatenate([self.computers, unseen])
        if curves > len(self.curves):
            self.curves = np.concatenate([self.curves, np.zeros(2 * curves - len(self.curves), CURVE)])
        net = np.empty_like(p.value)
        _price_and_learn(
            p.deadline, p.lane_free, p.lane, p.ready, p.duration, p.back, p.value, p.server, p.server_lanes,
            p.place, float(p.now), p.deadline.argsort(kind="stable"), self.curves, self.computers,
            np.zeros(len(p.lane_free), LANE), np.zeros(len(p.deadline), OFFER), self.scratch, net, P,
        )  # fmt: skip
        return net


@inner
def _on_vehicle(place: int) -> bool:
    return place == Place.LOCAL.value or place == Place.NEIGHBOUR.value


@kernel
def _extent(server: Ints, place: Ints) -> tuple[int, int]:
    """How many computers and curves these options need."""
    computers = curves = 0
    for option in range(len(server)):
        computers = max(computers, server[option] + 1)
        if not _on_vehicle(place[option]):
            curves = max(curves, server[option] + 2)
    return computers, curves


@inner
def _between(earns: Floats, below: int, backlog_s: float) -> float:
    part = min((backlog_s - BACKLOG_S[below]) / (BACKLOG_S[below + 1] - BACKLOG_S[below]), 1.0)
    return earns[below] + part * (earns[below + 1] - earns[below])


@inner
def _at(earns: Floats, backlog_s: float) -> float:
    return _between(
        earns, int(min(math.log(1 + max(backlog_s, 0.0) / FINEST_S) / GROWTH, BINS - 2)), backlog_s
    )


@inner
def _cost(earns: Floats, backlog_s: float, added_s: float) -> float:
    return max(_at(earns, backlog_s) - _at(earns, backlog_s + added_s), 0.0)


@kernel
def _price_and_learn(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, server: Ints, server_lanes: Ints, place: Ints, now: float, order: Ints, curves: Records,
    computers: Records, lanes: Records, offers: Records, scratch: Floats, net: Floats, P: Floats,
) -> None:  # fmt: skip
    tasks, options = value.shape
    for o in range(options):
        computers[server[o]].lane = lane[o]
    for o in range(options):
        computer = computers[server[o]]
        if lane_free[lane[o]] < lane_free[computer.lane]:
            computer.lane = lane[o]
    for index in range(len(lanes)):
        lanes[index].lead = -1
    for o in range(options):
        here = lanes[lane[o]]
        here.lead, here.share, here.server = computers[server[o]].lane, 1 / server_lanes[o], server[o]
        here.curve = 0 if _on_vehicle(place[o]) else server[o] + 1

    # A trial plan, in which each task in turn answers the others, shows how long the backlogs will get.
    for _ in range(1 if tasks == 1 else int(P[2])):
        for index in range(len(lanes)):
            lanes[index].end_s = lane_free[index]
        for i in order:
            offer = offers[i]
            lanes[offer.lead].added_s -= offer.added_s
            offer.added_s = offer.best = offer.second = 0.0
            pick, pick_end = -1, 0.0
            for o in range(options):
                here = lanes[lane[o]]
                end = max(here.end_s, ready[i, o]) + duration[i, o]
                if value[i, o] <= offer.second or end + back[i, o] > deadline[i] + SLACK_S:
                    continue
                added_s = (end - here.end_s) * here.share
                backlog_s = lane_free[here.lead] + lanes[here.lead].added_s
                worth = value[i, o] - _cost(curves[here.curve].earns, backlog_s, added_s)
                if here.lead != offer.lead:
                    offer.second = max(offer.second, min(worth, offer.best))
                if worth > offer.best:
                    offer.lead, offer.added_s, offer.best, pick, pick_end = here.lead, added_s, worth, o, end
            if pick >= 0:
                lanes[lane[pick]].end_s = pick_end
                lanes[offer.lead].added_s += offer.added_s

    others = (tasks - 1) / tasks
    for i in range(tasks):
        for o in range(options):
            net[i, o] = value[i, o]
            here, free = lanes[lane[o]], lane_free[lane[o]]
            wait_s = max(ready[i, o] - free, 0.0)
            if value[i, o] >= 0 and free + wait_s + duration[i, o] + back[i, o] <= deadline[i] + SLACK_S:
                ahead_s = others * lanes[here.lead].added_s
                added_s = max(wait_s * here.share - ahead_s * P[5], 0.0) + duration[i, o] * here.share
                backlog_s = lane_free[here.lead] + max(ahead_s - others * added_s * P[3], 0.0)
                net[i, o] -= P[4] * _cost(curves[here.curve].earns, backlog_s, added_s)

    for lead in range(len(lanes)):
        here = lanes[lead]
        if here.lead != lead:
            continue
        curve, computer = curves[here.curve], computers[here.server]
        since_s, computer.seen_s = now - computer.seen_s, now
        if since_s < 0:
            continue
        after, before = scratch[0], scratch[1]
        for k in range(BINS):
            after[k] = before[k] = curve.earns[k]
        for position in range(tasks - 1, -1, -1):
            i = order[position]
            elsewhere = offers[i].second if offers[i].lead == lead else offers[i].best
            reach = 0
            for o in range(options):
                if lane[o] == lead and value[i, o] > elsewhere:
                    latest_s = deadline[i] - back[i, o] - duration[i, o] + SLACK_S
                    earned = value[i, o] - elsewhere
                    reach = max(
                        reach,
                        _offer(after, before, earned, ready[i, o], duration[i, o], latest_s, here.share),
                    )
            for k in range(reach):
                after[k] = before[k]
        curve.lessons += 1
        _drain_into(curve.earns, before, since_s, max(P[0], P[1] / (P[1] + curve.lessons)))


@inner
def _offer(
    after: Floats,
    before: Floats,
    earned: float,
    ready_s: float,
    duration_s: float,
    latest_s: float,
    share: float,
) -> int:
    """Raise `before` at each backlog where taking a task beats passing it. Gives how many could take it."""
    k = below = 0
    while k < BINS and max(BACKLOG_S[k], ready_s) <= latest_s:
        backlog_s = BACKLOG_S[k] + (max(ready_s - BACKLOG_S[k], 0.0) + duration_s) * share
        while below < BINS - 2 and BACKLOG_S[below + 1] <= backlog_s:
            below += 1
        before[k] = max(before[k], earned + _between(after, below, backlog_s))
        k += 1
    return k


@inner
def _drain_into(earns: Floats, before: Floats, since_s: float, rate: float) -> None:
    """Move a curve towards that of a server which works for `since_s` and then meets the batch."""
    below = 0
    for k in range(BINS):
        backlog_s = max(BACKLOG_S[k] - since_s, 0.0)
        while below < BINS - 2 and BACKLOG_S[below + 1] <= backlog_s:
            below += 1
        earns[k] += rate * (_between(before, below, backlog_s) - before[BINS - 1] - earns[k])
