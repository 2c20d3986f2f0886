"""Foresight: charge each option for the harm that its lane time will do to tasks still to come.

Each server has a curve: what it can expect to earn from now on, against its backlog. An option costs
the fall of that curve over the time that it takes. The curve is learned by relative value iteration in
which the batches seen stand in for those to come. Every batch teaches it at every backlog at once,
and a task counts only for what it would earn here beyond its best offer elsewhere.
"""

import math
from typing import Any, NamedTuple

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
PER_BIN_S = 1 / np.diff(BACKLOG_S)
LEAST_LEARNING_RATE = 0.08
"""The rate starts at 1 and falls to this, at which a curve follows a new load within seconds."""
FIRST_LESSONS = 10
BATCH_DISCOUNT = 0.25
"""A large batch leaves less backlog than it plans for, since the tasks that it rejects are not uploaded."""

CURVE = np.dtype([("earns", "f8", BINS), ("lessons", "f8")])
"""One for each server, after the first, which all vehicles' computers share."""
COMPUTER = np.dtype([("seen_s", "f8"), ("lane", "i8")])
"""When it was last an option, and its earliest lane in the present batch."""
LANE = np.dtype(
    [
        ("lead", "i8"),  # the earliest lane of its server, which stands for the server
        ("server", "i8"),
        ("curve", "i8"),
        ("share", "f8"),  # 1 / the server's lanes, which are pooled into one backlog
        ("end_s", "f8"),  # under the trial plan
        ("added_s", "f8"),  # of a lead: what the trial plan adds to the backlog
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
        self.lanes, self.offers = np.empty(0, LANE), np.empty(0, OFFER)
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

    def priced(self, p: Problem) -> Floats:
        """The values less their prices. Then learns from the batch."""
        computers, curves = _extent(p.server, p.place)
        self.computers = _grown(self.computers, computers, (np.inf, 0))
        self.curves = _grown(self.curves, curves)
        self.lanes, self.offers = _grown(self.lanes, len(p.lane_free)), _grown(self.offers, len(p.deadline))
        net = np.empty_like(p.value)
        _price_and_learn(
            p.deadline, p.lane_free, p.lane, p.ready, p.duration, p.back, p.value, p.server, p.server_lanes,
            p.place, float(p.now), p.deadline.argsort(kind="stable"), self.curves, self.computers,
            self.lanes, self.offers, self.scratch, net,
        )  # fmt: skip
        return net


def _grown(records: Records, needed: int, fill: object = 0) -> Records:
    if needed <= len(records):
        return records
    return np.concatenate([records, np.full(2 * needed - len(records), np.array(fill, records.dtype))])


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


class _Tasks(NamedTuple):
    """The part of a `Problem` that compiled code needs."""

    deadline: Floats
    lane_free: Floats
    lane: Ints
    ready: Floats
    duration: Floats
    back: Floats
    value: Floats
    order: Ints  # by deadline


@kernel
def _price_and_learn(
    deadline: Floats, lane_free: Floats, lane: Ints, ready: Floats, duration: Floats, back: Floats,
    value: Floats, server: Ints, server_lanes: Ints, place: Ints, now: float, order: Ints, curves: Records,
    computers: Records, lanes: Records, offers: Records, scratch: Floats, net: Floats,
) -> None:  # fmt: skip
    p = _Tasks(deadline, lane_free, lane, ready, duration, back, value, order)
    for index in range(len(lane_free)):
        lanes[index].lead, lanes[index].added_s = -1, 0.0
    for i in order:
        offers[i].lead, offers[i].added_s = 0, 0.0
    for o in range(len(lane)):
        computers[server[o]].lane = lane[o]
    for o in range(len(lane)):
        if lane_free[lane[o]] < lane_free[computers[server[o]].lane]:
            computers[server[o]].lane = lane[o]
    for o in range(len(lane)):
        here = lanes[lane[o]]
        here.lead, here.share, here.server = computers[server[o]].lane, 1 / server_lanes[o], server[o]
        here.curve = 0 if _on_vehicle(place[o]) else server[o] + 1

    for _ in range(min(len(order), 2)):
        _try_plan(p, curves, lanes, offers)
    _charge(p, curves, lanes, net)
    for lead in range(len(lane_free)):
        if lanes[lead].lead == lead:
            computer = computers[lanes[lead].server]
            if computer.seen_s <= now:
                _learn(
                    p,
                    lead,
                    lanes[lead].share,
                    offers,
                    now - computer.seen_s,
                    curves[lanes[lead].curve],
                    scratch,
                )
            computer.seen_s = now


@inner
def _end_on_time(p: _Tasks, i: int, o: int, free_s: float) -> float:
    """When a task would end on a lane that is free at this time, or inf if that is too late."""
    end_s = max(free_s, p.ready[i, o]) + p.duration[i, o]
    return end_s if end_s + p.back[i, o] <= p.deadline[i] + SLACK_S else np.inf


@inner
def _try_plan(p: _Tasks, curves: Records, lanes: Records, offers: Records) -> None:
    """Let each task in turn take its best offer given the others', to see how long the backlogs will get."""
    for index in range(len(p.lane_free)):
        lanes[index].end_s = p.lane_free[index]
    for i in p.order:
        offer = offers[i]
        lanes[offer.lead].added_s -= offer.added_s
        offer.added_s = offer.best = offer.second = 0.0
        pick, pick_end_s = -1, 0.0
        for o in range(len(p.lane)):
            here = lanes[p.lane[o]]
            end_s = _end_on_time(p, i, o, here.end_s)
            if p.value[i, o] <= offer.second or end_s == np.inf:
                continue
            added_s = (end_s - here.end_s) * here.share
            backlog_s = p.lane_free[here.lead] + lanes[here.lead].added_s
            net = p.value[i, o] - _cost(curves[here.curve].earns, backlog_s, added_s)
            if here.lead != offer.lead:
                offer.second = max(offer.second, min(net, offer.best))
            if net > offer.best:
                offer.lead, offer.added_s, offer.best, pick, pick_end_s = here.lead, added_s, net, o, end_s
        if pick >= 0:
            lanes[p.lane[pick]].end_s = pick_end_s
            lanes[offer.lead].added_s += offer.added_s


@inner
def _charge(p: _Tasks, curves: Records, lanes: Records, net: Floats) -> None:
    """A task alone pays the curve's fall exactly. Many pay its slope where the trial plan ends."""
    others = 1 - 1 / max(len(p.order), 1)
    for i in p.order:
        for o in range(len(p.lane)):
            net[i, o] = p.value[i, o]
            here, free_s = lanes[p.lane[o]], p.lane_free[p.lane[o]]
            if p.value[i, o] >= 0 and _end_on_time(p, i, o, free_s) < np.inf:
                ahead_s = others * lanes[here.lead].added_s
                idle_s = max((p.ready[i, o] - free_s) * here.share - ahead_s, 0.0)
                added_s = idle_s + p.duration[i, o] * here.share
                backlog_s = p.lane_free[here.lead] + max(ahead_s - others * added_s / 2, 0.0)
                net[i, o] -= (1 - BATCH_DISCOUNT * others) * _cost(
                    curves[here.curve].earns, backlog_s, added_s
                )


@inner
def _learn(
    p: _Tasks, lead: int, share: float, offers: Records, since_s: float, curve: Any, scratch: Floats
) -> None:
    """Move a curve towards that of a server which works for `since_s` and then meets this batch."""
    earns, after, before = curve.earns, scratch[0], scratch[1]
    for k in range(BINS):
        after[k] = before[k] = earns[k]
    start, stop = 0, len(p.lane)
    while p.lane[start] != lead:
        start += 1
    while p.lane[stop - 1] != lead:
        stop -= 1
    for position in range(len(p.order) - 1, -1, -1):
        i, changed = p.order[position], 0
        elsewhere = offers[i].second if offers[i].lead == lead else offers[i].best
        for o in range(start, stop):
            if p.lane[o] != lead or p.value[i, o] <= elsewhere:
                continue
            below = 0
            for k in range(BINS):
                end_s = _end_on_time(p, i, o, BACKLOG_S[k])
                if end_s == np.inf:
                    break
                backlog_s = BACKLOG_S[k] + (end_s - BACKLOG_S[k]) * share
                below = _walk(below, backlog_s)
                before[k] = max(before[k], p.value[i, o] - elsewhere + _between(after, below, backlog_s))
                changed = max(changed, k + 1)
        for k in range(changed):
            after[k] = before[k]

    curve.lessons += 1
    rate, below = max(LEAST_LEARNING_RATE, FIRST_LESSONS / (FIRST_LESSONS + curve.lessons)), 0
    for k in range(BINS):
        backlog_s = max(BACKLOG_S[k] - since_s, 0.0)
        below = _walk(below, backlog_s)
        earns[k] += rate * (_between(before, below, backlog_s) - before[BINS - 1] - earns[k])


@inner
def _walk(below: int, backlog_s: float) -> int:
    """The bin of a backlog, from that of a smaller one."""
    while below < BINS - 2 and BACKLOG_S[below + 1] <= backlog_s:
        below += 1
    return below


@inner
def _between(earns: Floats, below: int, backlog_s: float) -> float:
    part = min((backlog_s - BACKLOG_S[below]) * PER_BIN_S[below], 1.0)
    return earns[below] + part * (earns[below + 1] - earns[below])


@inner
def _at(earns: Floats, backlog_s: float) -> float:
    below = min(math.log(1 + max(backlog_s, 0.0) / FINEST_S) / GROWTH, BINS - 2)
    return _between(earns, int(below), backlog_s)


@inner
def _cost(earns: Floats, backlog_s: float, added_s: float) -> float:
    return max(_at(earns, backlog_s) - _at(earns, backlog_s + added_s), 0.0)
