"""Queues whose order depends on what comes later, so that they need events."""

import heapq
import itertools
import math
from collections import deque
from collections.abc import Callable
from typing import Any

from simpy import Environment

Served = Callable[[int, float], None]
"""Called with a task's slot and the time."""


def call_at(env: Environment, time: float, function: Callable[..., None], *arguments: object) -> None:
    delay = time - env.now
    env.timeout(delay if delay > 0 else 0, (function, arguments)).callbacks.append(_call)


def _call(event: Any) -> None:
    function, arguments = event.value
    function(*arguments)


class PlannedLane:
    """Runs tasks in the order in which they were placed, and waits for one that has not arrived."""

    def __init__(self, run: Served) -> None:
        self.run = run
        self.placed: dict[int, bool] = {}  # whether each has arrived
        self.order: deque[int] = deque()

    def expect(self, slot: int) -> None:
        self.placed[slot] = False
        self.order.append(slot)

    def arrive(self, slot: int, time: float) -> None:
        self.placed[slot] = True
        self._start(time)

    def forget(self, slot: int, time: float) -> None:
        if self.placed.pop(slot, None) is not None:
            self.order.remove(slot)
            self._start(time)

    def _start(self, time: float) -> None:
        while self.order and self.placed[self.order[0]]:
            slot = self.order.popleft()
            del self.placed[slot]
            self.run(slot, time)


class RankedQueue:
    """Gives a free lane to the waiting task of the lowest rank, and never takes one back."""

    def __init__(self, env: Environment, lanes: range, run: Callable[[int, int, float], float]) -> None:
        """`run(slot, lane, time)` starts a task, and returns when the lane is free again."""
        self.env, self.lanes, self.run = env, lanes, run
        self.idle = list(reversed(lanes))
        self.waiting: list[tuple[float, int, int]] = []
        self.arrivals = itertools.count()

    def arrive(self, slot: int, rank: float, time: float) -> None:
        heapq.heappush(self.waiting, (rank, next(self.arrivals), slot))
        self._start(time)

    def reset(self, time: float) -> None:
        """Free every lane, as a fault does."""
        self.idle = list(reversed(self.lanes))
        self._start(time)

    def _start(self, time: float) -> None:
        while self.idle and self.waiting:
            until = self.run(heapq.heappop(self.waiting)[2], self.idle[-1], time)
            if until > time:
                call_at(self.env, until, self._freed, self.idle.pop(), until, self.idle)

    def _freed(self, lane: int, time: float, idle: list[int]) -> None:
        if idle is self.idle:  # not from before a reset
            idle.append(lane)
            self._start(time)


class SharedResource:
    """Work is done at `speed` on each of `lanes` tasks, and shared equally when there are more.

    All tasks gain the same service, so one counter of it orders their ends. With `admits`, only so many
    are served at once, and the others wait in the order of their coming.
    """

    def __init__(self, env: Environment, served: Served, lanes: int = 1, admits: float = math.inf) -> None:
        self.env, self.served, self.lanes, self.admits = env, served, lanes, admits
        self.speed = 1.0
        self.gained = self.gained_at = 0.0
        self.ends: list[tuple[float, int]] = []  # the service gained by which each task is done
        self.waiting: deque[tuple[int, float]] = deque()
        self.alarm = math.inf

    def add(self, slot: int, work_s: float, time: float) -> None:
        self._catch_up(time)
        if len(self.ends) < self.admits:
            heapq.heappush(self.ends, (self.gained + work_s, slot))
        else:
            self.waiting.append((slot, work_s))
        self._set_alarm(time)

    def set_speed(self, speed: float, time: float) -> None:
        self._catch_up(time)
        self.speed = speed
        self._set_alarm(time)

    def remaining(self, time: float) -> dict[int, float]:
        """The work left to do, by task."""
        self._catch_up(time)
        return {slot: max(0.0, end - self.gained) for end, slot in self.ends} | dict(self.waiting)

    def remove(self, slots: set[int], time: float) -> None:
        self._catch_up(time)
        self.ends = sorted(end for end in self.ends if end[1] not in slots)
        self.waiting = deque(task for task in self.waiting if task[0] not in slots)
        self._set_alarm(time)

    def _catch_up(self, time: float) -> None:
        if count := len(self.ends):
            self.gained += (
                (time - self.gained_at) * self.speed * (self.lanes / count if count > self.lanes else 1)
            )
        self.gained_at = time

    def _next_end(self, time: float) -> float:
        count = len(self.ends)
        return time + (self.ends[0][0] - self.gained) / self.speed * (
            count / self.lanes if count > self.lanes else 1
        )

    def _set_alarm(self, time: float) -> None:
        """An alarm that has become too early is left to ring, and then sets the next."""
        if self.ends and (end := self._next_end(time)) < self.alarm:
            self.alarm = end if end > time else time
            call_at(self.env, end, self._ring, self.alarm)

    def _ring(self, time: float) -> None:
        if time != self.alarm:
            return
        self.alarm = math.inf
        self._catch_up(time)
        while self.ends and self._next_end(time) <= time * (1 + 1e-14):
            slot = heapq.heappop(self.ends)[1]
            if self.waiting:
                following, work_s = self.waiting.popleft()
                heapq.heappush(self.ends, (self.gained + work_s, following))
            self.served(slot, time)
        self._set_alarm(time)
