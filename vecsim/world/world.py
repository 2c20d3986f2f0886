"""One replication of the offloading world on SimPy's clock."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np
import simpy
from numpy.typing import ArrayLike
from simpy.core import EmptySchedule
from simpy.events import ProcessGenerator

from vecsim.errors import RunError
from vecsim.model.control import Allocation, Demand
from vecsim.model.problem import Problem
from vecsim.model.streams import Streams
from vecsim.model.struct import compiled
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.world import (
    arrivals,
    bound,
    coverage,
    enlisting,
    faults,
    graphs,
    placing,
    posing,
    stages,
    stations,
    workload,
)
from vecsim.world.backhaul import Routes
from vecsim.world.batches import Batches
from vecsim.world.bound import Bound
from vecsim.world.building import build_state, has_events, has_stations
from vecsim.world.content import Clips
from vecsim.world.events import call_at
from vecsim.world.graphs import Graphs
from vecsim.world.journeys import Journeys
from vecsim.world.layout import lay_out
from vecsim.world.reports import Neighbourhood, Slices, StaleView
from vecsim.world.slots import Slots

CONTROL_DUE = -1


class World:
    """Runs from one decision to the next, for whoever makes them: a scheduler, or an agent in training.

        while (problem := world.next_decision()) is not None:
            world.commit(scheduler.decide(problem))

    Where the band has slices, a decision may also be a `Demand`, which `allocate` answers.
    """

    def __init__(
        self,
        settings: OffloadingSettings,
        streams: Streams,
        record: Callable[[np.ndarray], None] = lambda tasks: None,
        bounded: bool = False,
    ) -> None:
        """`settings` are prepared. `record` is given the TASK records of ended tasks, in blocks."""
        self.settings, self.record, self.env = settings, record, simpy.Environment()
        self.layout, self.clips = lay_out(settings, streams), Clips(settings)
        self.routes = Routes(settings, self.layout)
        self.state = state = build_state(settings, self.layout, self.routes, self.clips, streams)
        self.bound = Bound(state) if bounded else None
        self.outages = (
            faults.outages(settings.faults, self.routes, state.duration_s, streams) if settings.faults else []
        )
        self.slots = Slots(state)
        self._graphs = Graphs(settings, self.slots) if workload.most_steps(settings) else None
        self.now = 0.0
        self._due = 0  # batches
        self._resubmitted: dict[float, list[int]] = {}
        self._batches = Batches(state)
        self._enlist, self._commit = state.bind(enlisting.enlist), state.bind(placing.commit)
        self._neighbourhood = Neighbourhood(state, self.layout) if settings.vehicles.v2v else None
        self._journeys = self._start_journeys()
        self.env.process(self._arrivals(workload.blocks(settings, self.layout, self.clips, streams)))
        if self._journeys and settings.radio.slices:
            self._slices = Slices(self._journeys, settings.radio.slices.period)
            self.env.process(self._control())

    def next_decision(self) -> Problem | Demand | None:
        """Run until something must be decided. None once every task has ended and is recorded.

        A problem's arrays are used again for later ones: `copy` one that is to be kept.
        """
        try:
            while not self._due:
                self.env.step()
        except EmptySchedule:
            if len(self.state.stations) and not self._journeys:
                self.state.bind(stations.settle_all)()
            self.record(self.slots.empty())
            assert not self.state.tasks["status"].any(), "a task has no outcome"
            return None
        if self._due == CONTROL_DUE:
            self._due = 0
            return self._slices.demand(self.now)
        problem, self._plan = self._batches[self._batches.pose()]
        problem.now = self.now
        return problem

    def commit(self, plan: ArrayLike) -> None:
        """Carry out a plan for the problem just posed: an option or -1 for each task."""
        self._plan[...] = plan
        self._due = self._commit()
        if (wrong := ~self._due) >= 0:
            raise RunError(f"gave task {wrong} option {self._plan[wrong]}, which is not allowed")
        if self._journeys:
            self._journeys.take_posts(self.now)

    def allocate(self, allocation: Allocation) -> None:
        """Set the shares of the band and the priorities of the caches, until they are next set."""
        self._slices.allocate(allocation, self.now)

    def _start_journeys(self) -> Journeys | None:
        settings, state, age_s = self.settings, self.state, self.settings.decisions.state_age
        if not has_events(settings):
            return None
        journeys = Journeys(self.env, self.slots, self.routes, self._submit)
        if age_s:
            journeys.handlers[stages.NEWS] = StaleView(self.env, state, age_s)
        if self.outages:
            faults.Breakdowns(self.env, journeys, self.outages, age_s)
        return journeys

    def _arrivals(self, blocks: Iterator[np.ndarray]) -> ProcessGenerator:
        """Wakes when tasks are due to be decided, and hands them to their RSUs."""
        env, interval_s, clock = self.env, self.settings.decisions.interval, 0.0
        enlist = self._open_round if self._journeys or self._neighbourhood else self._enlist
        timeout = env.timeout
        for tasks in blocks:
            self.record(self.slots.empty())
            times = tasks["decided"] = workload.decision_times(tasks["created"], interval_s)
            self.state.agenda = self.slots.fill(tasks)
            if self._graphs:
                self._graphs.add_steps(tasks, self.state.agenda)
            if self.bound:
                self.bound.add(tasks)
            lasts = np.flatnonzero(np.diff(times, append=np.inf)) if interval_s else np.arange(len(times))
            first = 0
            for time, stop in zip(times[lasts].tolist(), (lasts + 1).tolist(), strict=True):
                yield timeout(time - clock)
                self.now = clock = time
                self._due = enlist(first, stop, time)
                first = stop
            clock = min(env.now, clock)  # so that rounding errors do not add up

    def _open_round(self, first: int, stop: int, now: float) -> int:
        if self._neighbourhood:
            self._neighbourhood.refresh(now)
        due = self._enlist(first, stop, now)
        if self._journeys:
            self._journeys.take_posts(now)
        return due

    def _submit(self, slot: int, now: float) -> None:
        """Have a step, or a task that is tried again, decided at the next chance."""
        time = workload.decision_times(np.array(now), self.settings.decisions.interval).item()
        if time not in self._resubmitted:
            call_at(self.env, time, self._resubmit, time)
        self._resubmitted.setdefault(time, []).append(slot)

    @cached_property
    def _enlist_again(self) -> Callable[[int, float], None]:
        """Compiled only for worlds that have steps or faults."""
        return self.state.bind(enlisting.enlist_again)

    def _resubmit(self, time: float) -> None:
        self.now = time
        for slot in self._resubmitted.pop(time):
            self._enlist_again(slot, time)
        self._due = self._open_round(0, 0, self.now)

    def _control(self) -> ProcessGenerator:
        """Asks for an allocation at the end of each period, for as long as tasks are made."""
        period_s = self._slices.period_s
        for period in range(1, math.ceil(self.state.duration_s / period_s - 1e-9) + 1):
            yield self.env.timeout(period_s)
            self.now, self._due = period * period_s, CONTROL_DUE


def compile_kernels(settings: OffloadingSettings) -> None:
    """Compile what a world of these settings needs, or load it from Numba's cache."""
    events, queues, handover = has_events(settings), has_stations(settings), settings.radio.handover
    needed = {
        enlisting.enlist: True,
        posing.pose: not queues,
        posing.settle_and_pose: queues,
        placing.commit: True,
        enlisting.enlist_again: bool(workload.most_steps(settings) or settings.faults),
        graphs.step_ended: bool(workload.most_steps(settings)),
        stages.resume: events,
        stations.ring: queues and events,
        stations.disturb: queues and bool(settings.faults or settings.radio.slices),
        stations.settle_all: queues and not events,
        coverage.locate: True,
        coverage.trace_handovers: bool(handover.hysteresis or handover.interruption),
        bound.find_rsus: True,
        bound.surplus: True,
    }
    for kernel in filter(needed.get, needed):
        compiled(kernel)
    arrivals.compile_sweep()
