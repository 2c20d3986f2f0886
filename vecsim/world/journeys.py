"""The stages of a task that wait for an event: shared bands, queueing links and self-ordering computers."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from simpy import Environment

from vecsim.model.outcome import Outcome
from vecsim.world import stages
from vecsim.world.backhaul import Routes
from vecsim.world.slots import Slots
from vecsim.world.state import LINK, PLANNED, RANKED, STAMPS, State
from vecsim.world.stations import PlannedLane, RankedQueue, Served, SharedResource, call_at


class Journeys:
    """Takes up what `stages` posts, at its time on SimPy's clock, and then hands the task back."""

    def __init__(
        self,
        env: Environment,
        slots: Slots,
        routes: Routes,
        disciplines: Sequence[str],
        equal_sharing: bool,
        submit: Served,
    ) -> None:
        """`disciplines` is by computer. `submit` has a task decided again."""
        self.env, self.routes, self.disciplines, self.submit = env, routes, disciplines, submit
        self.state: State = slots.state
        self.task = slots.field
        self.link: dict[str, Any] = {name: self.state.links[name].data for name in LINK.names or ()}
        self.order = self.state.computers["order"].data
        self.step_ended: Served | None = None
        self.changed: Callable[[float], None] | None = None  # told whenever a lane's state may have changed
        self.band_admits = math.inf if equal_sharing else 1
        self.bands: dict[int, SharedResource] = {}  # by channel
        self.planned: dict[int, PlannedLane] = {}  # by lane
        self.ranked: dict[int, RankedQueue] = {}  # by computer
        self.shared: dict[int, SharedResource] = {}
        self._resume = self.state.bind(stages.resume)
        self._posted = self.state.view("posted")
        self._handlers: dict[int, Served] = {
            stages.EXPECTED: self._expect,
            stages.IN_BAND: self._enter_band,
            stages.ON_LINKS: self._send_up,
            stages.AT_STATION: self._enter_station,
            stages.WAIT_TO_RUN: self._run,
            stages.WAIT_TO_RETURN: lambda slot, time: self.resume(slot, stages.RETURN, time, time),
            stages.ON_LINKS_BACK: self._send_back,
            stages.ENDED: self._ended,
        }

    def take_posts(self, now: float) -> None:
        if count := self._posted[0]:
            self._posted[0] = 0
            for time, stage, slot in self.state.posts[:count].tolist():
                if time > now:
                    call_at(self.env, time, self._handlers[stage], slot, time)
                else:
                    self._handlers[stage](slot, now)
        if self.changed:
            self.changed(now)

    def resume(self, slot: int, stage: int, time: float, now: float) -> None:
        if self._resume(slot, stage, time, now) or self.changed:
            self.take_posts(now)

    def _lose(self, slot: int, time: float, now: float) -> None:
        self.task["outcome"][slot] = Outcome.LOST_FAULT
        self.resume(slot, stages.END, time, now)

    # The radio

    def band(self, channel: int) -> SharedResource:
        if channel not in self.bands:
            self.bands[channel] = SharedResource(self.env, self._uploaded, admits=self.band_admits)
            self.bands[channel].speed = self.state.channels["share"].item(channel)
        return self.bands[channel]

    def _enter_band(self, slot: int, time: float) -> None:
        self.band(self.task["channel"][slot]).add(slot, self.task["airtime"][slot], time)

    def _uploaded(self, slot: int, time: float) -> None:
        self.resume(slot, stages.FORWARD, time, time)

    def silence(self, channel: int, time: float) -> None:
        """Lose the uploads of a channel whose RSU has failed."""
        if band := self.bands.get(channel):
            lost = band.remaining(time)
            band.remove(set(lost), time)
            for slot in lost:
                self._lose(slot, time, time)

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

    # Computers

    def _run(self, slot: int, time: float) -> None:
        self.resume(slot, stages.RUN, time, time)

    def _expect(self, slot: int, time: float) -> None:
        lane = self.task["lane"][slot]
        if lane not in self.planned:
            self.planned[lane] = PlannedLane(self._run)
        self.planned[lane].expect(slot)

    def _enter_station(self, slot: int, time: float) -> None:
        task = self.task
        number = task["computer"][slot]
        if self.order[number] == PLANNED:
            self.planned[task["lane"][slot]].arrive(slot, time)
        elif task["server_fails"][slot] <= time:
            self._lose(slot, time, time)
        elif self.order[number] == RANKED:
            if number not in self.ranked:
                first, lanes = self.state.computers[["first_lane", "lanes"]].item(number)
                self.ranked[number] = RankedQueue(self.env, range(first, first + lanes), self._run_on)
            rank = task["due"][slot] if self.disciplines[number] == "edf" else -task["priority"][slot]
            self.ranked[number].arrive(slot, rank, time)
        else:
            self._share(number, slot, time)

    def _run_on(self, slot: int, lane: int, time: float) -> float:
        self.task["lane"][slot] = lane
        self._run(slot, time)
        return self.state.booked.item(lane)

    def _share(self, number: int, slot: int, time: float) -> None:
        task, computers = self.task, self.state.computers
        if number not in self.shared:
            self.shared[number] = SharedResource(self.env, self._run, computers["lanes"].item(number))
        self.shared[number].add(slot, task["duration"][slot], time)
        if task["deadline"][slot] < math.inf and computers["drop_expired"].item(number):
            expires = max(time, task["deadline"][slot] - task["back"][slot])
            call_at(self.env, expires, self._expire, number, slot, time, expires)

    def _expire(self, number: int, slot: int, arrived: float, time: float) -> None:
        if self.task["held"][slot] and self.task["arrived"][slot] == arrived:  # else the slot has moved on
            self._cut_short(self.shared[number], time, slot)

    def _cut_short(self, computer: SharedResource, time: float, only: int | None = None) -> None:
        left = {slot: work_s for slot, work_s in computer.remaining(time).items() if only in (None, slot)}
        computer.remove(set(left), time)
        for slot, work_s in left.items():
            self.resume(slot, stages.RUN, time + work_s, time)

    def crash(self, number: int, time: float) -> None:
        """Lose what is waiting and running on a computer that has failed."""
        if number in self.ranked:
            self.ranked[number].reset(time)
        if number in self.shared:
            self._cut_short(self.shared[number], time)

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
        elif self.step_ended and task["job"][slot] >= 0:
            self.step_ended(slot, time)
        else:
            task["attempt"][slot] = self.state.retries
            self.resume(slot, stages.END, task["ended"][slot], time)
