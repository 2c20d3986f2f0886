"""A problem as a learning agent sees it: one task at a time, in numbers from 0 to 1 of a fixed count.

The environment and the trained schedulers share this code, so a policy runs on what it was trained on.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import FORBIDDEN, REJECT, SLACK_S, Place, Problem
from vecsim.schedulers.compiled import inner, kernel

TASK = ("deadline", "size", "importance", "left")
COMPUTER = (
    "present", "backlog", "edge", "cloud", "own", "one_lane", "usual_duration", "usual_value", "usual_regret",
    "load", "waiting",
)  # fmt: skip
SPEED = ("on_time", "value", "backlog_after", "latency")
MEMORY_TASKS = 200  # of the running means
MEMORY_SPANS = 10.0  # of the load
NO_DEADLINE = 4.0  # times its soonest result on an idle computer stands in for a task's missing deadline

Observation = NDArray[np.float32]
Mask = NDArray[np.int8]
Records = NDArray[Any]
USUAL = np.dtype([("tasks", "f8"), ("span_s", "f8"), ("size", "f8"), ("stamp", "i8")])
"""Running means over tasks. `span_s`, that of their deadlines, is the unit of all times."""
KNOWN = np.dtype(
    [(name, "f8") for name in ("tasks", "duration_s", "value", "regret", "work_s", "recent_s", "seen_s")]
    + [("quickest_s", "f8"), ("best", "f8")]
    + [(name, "i8") for name in ("stamp", "lanes", "lane", "slot", "speeds")]
)
"""A computer's running means and then, if `stamp` is that of the present task, what it offers that task."""
EFFECT = np.dtype([("option", "i8"), ("lane", "i8"), ("end_s", "f8"), ("worth", "f8")])
"""What an action does."""


class Shape(NamedTuple):
    """Action 0 rejects. Action 1 + c x speeds + s takes computer c's earliest lane, at its speed s."""

    computers: int
    speeds: int
    allow_late: bool = False
    """Whether an option on which the task would be late can be taken."""

    @property
    def actions(self) -> int:
        return 1 + self.computers * self.speeds

    @property
    def size(self) -> int:
        """Of an observation."""
        return len(TASK) + self.computers * (len(COMPUTER) + self.speeds * len(SPEED))

    def split(self, observations: Any) -> tuple[Any, Any, Any]:
        """Views [..., TASK], [..., computers, COMPUTER] and [..., computers, speeds, SPEED]."""
        lead, middle = observations.shape[:-1], len(TASK) + self.computers * len(COMPUTER)
        return (
            observations[..., : len(TASK)],
            observations[..., len(TASK) : middle].reshape(*lead, self.computers, len(COMPUTER)),
            observations[..., middle:].reshape(*lead, self.computers, self.speeds, len(SPEED)),
        )


class Observer:
    """Builds each batch's plan task by task, in deadline order. One object serves one run.

    observer.begin(problem)
    while observer.left:
        observer.take(policy(*observer.observe()))
    """

    def __init__(self, shape: Shape) -> None:
        self.resize(shape)
        self.left = 0
        self._usual, self._known = np.zeros(1, USUAL), np.zeros(0, KNOWN)
        self._listed = np.zeros(0, np.int64)

    def resize(self, shape: Shape) -> None:
        self.shape, self._size = shape, shape.size
        self._effects = np.zeros(shape.actions, EFFECT)

    def begin(self, problem: Problem) -> int:
        """Take up a batch. Gives the most computers that any of its tasks may use."""
        p = self.problem = problem
        self.left = len(p.deadline)
        self.plan, self._free = np.empty(self.left, np.int64), p.lane_free.copy()
        self._order = p.deadline.argsort(kind="stable").tolist()
        while True:
            computers = _survey(
                p.deadline, p.size, p.ready, p.duration, p.back, p.value, p.server, p.server_lanes,
                float(p.now), self._usual, self._known, self._listed,
            )  # fmt: skip
            if computers >= 0:
                return computers
            self._known = np.concatenate([self._known, np.zeros(-computers, KNOWN)])
            self._listed = np.zeros(len(self._known), np.int64)

    @property
    def task(self) -> int:
        """The index in the problem of the task to decide; after the last, still that one."""
        return self._order[-self.left or -1]

    @property
    def options(self) -> Ints:
        """The problem's option that each action takes: -1 for rejecting and for a masked action."""
        return self._effects["option"].copy()

    def observe(self) -> tuple[Observation, Mask]:
        p = self.problem
        observation, mask = np.zeros(self._size, np.float32), np.zeros(len(self._effects), np.int8)
        _observe(
            self.task, max(self.left - 1, 0), p.deadline, p.size, p.importance, p.own, self._free, p.lane,
            p.ready, p.duration, p.back, p.value, p.server, p.place, float(p.now), self._usual, self._known,
            *self.shape, observation, mask, self._effects,
        )  # fmt: skip
        return observation, mask

    def take(self, action: int) -> float:
        """Decide the task just observed; a masked action rejects it. Gives the worth that the plan gains."""
        option, lane, end_s, worth = self._effects.item(action)
        self.plan[self.task] = option
        if option != REJECT:
            self._free[lane] = end_s
        self.left -= 1
        return worth


@inner
def _squash(amount: float, unit: float) -> float:
    """0 for none, a half for one unit, and 1 for no end."""
    return 1.0 - unit / (amount + unit) if amount > 0 else 0.0


@inner
def _faded(computer: Any, now: float, span_s: float) -> float:
    return computer.recent_s * math.exp(-max(now - computer.seen_s, 0.0) / (MEMORY_SPANS * span_s))


@kernel
def _survey(
    deadline: Floats, size: Floats, ready: Floats, duration: Floats, back: Floats, value: Floats,
    server: Ints, server_lanes: Ints, now: float, usuals: Records, known: Records, listed: Ints,
) -> int:  # fmt: skip
    """Add a batch to the running means. Gives minus the length that `known` needs, if it is too short."""
    for number in server:
        if number >= len(known):
            return -number - 1
    usual, most = usuals[0], 0
    for i in range(len(deadline)):
        usual.stamp += 1
        count, best, soonest_s = 0, 0.0, math.inf
        for o in range(len(server)):
            if value[i, o] > FORBIDDEN:
                computer = known[server[o]]
                if computer.stamp != usual.stamp:
                    computer.stamp, computer.lanes = usual.stamp, server_lanes[o]
                    computer.quickest_s, computer.best = math.inf, 0.0
                    listed[count] = server[o]
                    count += 1
                computer.quickest_s = min(computer.quickest_s, duration[i, o])
                computer.best, best = max(computer.best, value[i, o]), max(best, value[i, o])
                soonest_s = min(soonest_s, ready[i, o] + duration[i, o] + back[i, o])
        if count == 0:
            continue
        most = max(most, count)
        usual.tasks = min(usual.tasks + 1, MEMORY_TASKS)
        span_s = deadline[i] if deadline[i] < math.inf else NO_DEADLINE * soonest_s
        usual.span_s += (max(span_s, SLACK_S) - usual.span_s) / usual.tasks
        usual.size += (size[i] - usual.size) / usual.tasks

        # The time that each lane would give the task, if all shared it by their speeds.
        rate = 0.0
        for k in range(count):
            rate += known[listed[k]].lanes / max(known[listed[k]].quickest_s, SLACK_S)
        for k in range(count):
            computer = known[listed[k]]
            computer.tasks = min(computer.tasks + 1, MEMORY_TASKS)
            computer.duration_s += (computer.quickest_s - computer.duration_s) / computer.tasks
            computer.value += (computer.best - computer.value) / computer.tasks
            computer.regret += (best - computer.best - computer.regret) / computer.tasks
            computer.work_s += (1 / rate - computer.work_s) / computer.tasks
            computer.recent_s, computer.seen_s = _faded(computer, now, usual.span_s) + 1 / rate, now
    return most


@kernel
def _observe(
    i: int, left: int, deadline: Floats, size: Floats, importance: Floats, own: Ints, free: Floats,
    lane: Ints, ready: Floats, duration: Floats, back: Floats, value: Floats, server: Ints, place: Ints,
    now: float, usuals: Records, known: Records, computers: int, speeds: int, allow_late: bool,
    out: Observation, mask: Mask, effects: Records,
) -> None:  # fmt: skip
    usual = usuals[0]
    usual.stamp += 1
    span_s, count = usual.span_s, 0
    for action in range(len(effects)):
        effects[action].option, effects[action].worth = REJECT, 0.0
    mask[0] = 1
    out[0], out[1] = _squash(deadline[i], span_s), _squash(size[i], usual.size)
    out[2], out[3] = min(importance[i], 1.0), _squash(float(left), 1.0)

    for o in range(len(server)):
        if value[i, o] > FORBIDDEN:
            computer = known[server[o]]
            if computer.stamp != usual.stamp:
                computer.stamp, computer.lane, computer.slot, computer.speeds = usual.stamp, lane[o], count, 0
                count += 1
            elif free[lane[o]] < free[computer.lane]:
                computer.lane = lane[o]

    # Early in a run, the load has been watched for less than its whole memory.
    watched_s = -MEMORY_SPANS * span_s * math.expm1(-(max(now, 0.0) / span_s + 1) / MEMORY_SPANS)
    for o in range(len(server)):
        computer = known[server[o]]
        if computer.stamp != usual.stamp or lane[o] != computer.lane or computer.slot >= computers:
            continue
        free_s, speed = free[lane[o]], computer.speeds
        computer.speeds += 1
        if speed == 0:
            at = len(TASK) + computer.slot * len(COMPUTER)
            out[at], out[at + 1] = 1.0, _squash(free_s, span_s)
            out[at + 2], out[at + 3] = place[o] == Place.EDGE.value, place[o] == Place.CLOUD.value
            out[at + 4], out[at + 5] = server[o] == own[i], 1 / computer.lanes
            out[at + 6] = _squash(computer.duration_s, span_s)
            out[at + 7], out[at + 8] = min(computer.value, 1.0), min(computer.regret, 1.0)
            out[at + 9] = _squash(computer.recent_s, watched_s)
            out[at + 10] = _squash(left * computer.work_s, span_s)
        if speed < speeds and value[i, o] > FORBIDDEN:
            pair = computer.slot * speeds + speed
            end_s = max(free_s, ready[i, o]) + duration[i, o]
            on_time = end_s + back[i, o] <= deadline[i] + SLACK_S
            if on_time or allow_late:
                effect, mask[1 + pair] = effects[1 + pair], 1
                effect.option, effect.lane, effect.end_s = o, lane[o], end_s
                effect.worth = on_time * value[i, o]
            at = len(TASK) + computers * len(COMPUTER) + pair * len(SPEED)
            out[at], out[at + 1] = on_time, min(max(value[i, o], 0.0), 1.0)
            out[at + 2] = _squash(free_s + (end_s - free_s) / computer.lanes, span_s)
            out[at + 3] = _squash(end_s + back[i, o], span_s)
