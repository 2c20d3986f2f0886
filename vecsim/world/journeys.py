"""The stages of a task that wait for an event: stations' alarms, queueing links and planned lanes."""

import math
from collections import OrderedDict
from collections.abc import Callable
from functools import cached_property
from typing import Any

from simpy import Environment

from vecsim.model.outcome import Outcome
from vecsim.world import graphs, stages, stations
from vecsim.world.backhaul import Routes
from vecsim.world.events import Served, call_at
from vecsim.world.slots import Slots
from vecsim.world.state import LINK, STAMPS, State


class PlannedLane:
    """Runs tasks in the order in which they were placed, and waits for one that has not arrived."""

    def __init__(self, run: Served) -> None:
        self.run = run
        self.placed: OrderedDict[int, bool] = OrderedDict()  # whether each has arrived

    def expect(self, slot: int) -> None:
        self.placed[slot] = False

    def arrive(self, slot: int, time: float) -> None:
        if slot not in self.placed:  # since a fault
            return self.run(slot, time)
        self.placed[slot] = True
        return self._start(time)

    def forget(self, slot: int, time: float) -> None:
        if self.placed.pop(slot, None) is not None:
            self._start(time)

    def _start(self, time: float) -> None:
        while next(iter(self.placed.values()), False):
            self.run(self.placed.popitem(last=False)[0], time)


class Journeys:
    """Takes up what `stages` posts, at its time on SimPy's clock, and then hands the task back."""

    def __init__(self, env: Environment, slots: Slots, routes: Routes, submit: Served) -> None:
        """`submit` has a task decided again."""
        self.env, self.routes, self.submit = env, routes, submit
        self.state: State = slots.state
        self.task = slots.field
        self.link: dict[str, Any] = {name: self.state.links[name].data for name in LINK.names or ()}
        self.planned: dict[int, PlannedLane] = {}  # by lane
        self._resume = self.state.bind(stages.resume)
        if len(self.state.stations):
            self._ring = self.state.bind(stations.ring)
        if len(self.state.steps):
            self._step_ended = self.state.bind(graphs.step_ended)
        self._taken: list[tuple[float, int, int]] = []
        self._posted = self.state.view("posted")
        self.handlers: dict[int, Served] = {
            stages.EXPECTED: self._expect,
            stages.WAIT_TO_FORWARD: lambda slot, time: self.resume(slot, stages.FORWARD, time, time),
            stages.ON_LINKS: self._send_up,
            stages.AT_LANE: lambda slot, time: self.planned[self.task["lane"][slot]].arrive(slot, time),
            stages.WAIT_TO_RETURN: lambda slot, time: self.resume(slot, stages.RETURN, time, time),
            stages.ON_LINKS_BACK: self._send_back,
            stages.ENDED: self._ended,
            stages.RELEASED: submit,
            stages.ALARM: self._answer,
        }

    def take_posts(self, now: float) -> None:
        """In the order of their posting: what a handler posts waits for those before it."""
        if count := self._posted[0]:
            self._posted[0] = 0
            taken, nested = self._taken, bool(self._taken)
            taken += self.state.posts[:count].tolist()
            if nested:
                return
            for time, stage, slot in taken:  # which may grow meanwhile
                if time > now:
                    call_at(self.env, time, self.handlers[stage], slot, time)
                else:
                    self.handlers[stage](slot, now)
            taken.clear()

    def resume(self, slot: int, stage: int, time: float, now: float) -> None:
        if self._resume(slot, stage, time, now):
            self.take_posts(now)

    def _lose(self, slot: int, time: float, now: float) -> None:
        self.task["outcome"][slot] = Outcome.LOST_FAULT
        self.resume(slot, stages.END, time, now)

    # Stations

    def _answer(self, station: int, time: float) -> None:
        if self._ring(station, time):
            self.take_posts(time)

    @cached_property
    def _disturb(self) -> Callable[..., None]:
        """Compiled only for worlds that have faults or slices."""
        return self.state.bind(stations.disturb)

    def disturb(self, station: int, time: float, fails: bool = False) -> None:
        """Have a computer's station, or a channel's after them, take up a fault or a new share."""
        state = self.state
        if len(state.stations):
            channel = station - len(state.computers)
            speed = state.channels["share"].item(channel) if channel >= 0 else 1.0
            self._disturb(station, time, fails, speed)
        self.take_posts(time)

    # The backhaul

    def _node(self, slot: int) -> int:
        return self.state.computers["node"].item(self.task["computer"][slot])

    def _send_up(self, slot: int, time: float) -> None:
        path = self.routes.path(self.task["rsu"][slot], self._node(slot))
        self._hop(slot, path, self.task["size"][slot], stages.ARRIVE, time)

    def _send_back(self, slot: int, time: float) -> None:
        path = self.routes.path(self._node(slot), self.task["peer"][slot])
        self._hop(slot, path, self.task["result"][slot], stages.DOWNLINK, time)

    def _hop(self, slot: int, path: list[int] | None, bits: float, then: int, time: float) -> None:
        if path is None:
            return self._lose(slot, time, time)
        link, index = self.link, path.pop()
        if link["fails_at"][index] > time:
            link["free"][index] = max(time, link["free"][index]) + bits * link["per_bit"][index]
        across = max(time, link["free"][index]) + link["delay"][index]
        if link["fails_at"][index] < across or link["fails_at"][index] <= time:
            return self._lose(slot, max(time, link["fails_at"][index]), time)
        if not path:
            return self.resume(slot, then, across, time)
        return call_at(self.env, across, self._hop, slot, path, bits, then, across)

    # Planned lanes

    def _run(self, slot: int, time: float) -> None:
        self.resume(slot, stages.RUN, time, time)

    def _expect(self, slot: int, time: float) -> None:
        lane = self.task["lane"][slot]
        if lane not in self.planned:
            self.planned[lane] = PlannedLane(self._run)
        self.planned[lane].expect(slot)

    def empty_lanes(self, lanes: range, time: float) -> None:
        """After a fault, planned lanes wait for none of the tasks that were promised them."""
        for number in lanes:
            if placed := self.planned.get(number):
                self.planned[number], self.state.pending[number] = PlannedLane(self._run), 0
                for slot, arrived in placed.placed.items():
                    self.task["duration"][slot] = 0.0  # it is no longer part of `pending`
                    if arrived:
                        self._run(slot, time)

    # The end

    def _ended(self, slot: int, time: float) -> None:
        task = self.task
        if lane := self.planned.get(task["lane"][slot]):
            lane.forget(slot, time)
        lost = task["outcome"][slot] == Outcome.LOST_FAULT
        if lost and task["attempt"][slot] < self.state.retries and time < task["deadline"][slot]:
            task["attempt"][slot] += 1
            for stamp in STAMPS[1:]:
                task[stamp][slot] = math.inf
            for field in ("computer", "place", "lane", "room"):
                task[field][slot] = -1
            self.submit(slot, time)
        elif task["job"][slot] >= 0:
            if self._step_ended(slot, time):
                self.take_posts(time)
        else:
            task["attempt"][slot] = self.state.retries
            self.resume(slot, stages.END, task["ended"][slot], time)
