"""Bands and computers on which a task's end depends on the tasks that come after it. Compiled.

Until its next task comes, a station's state is a function of time, so it is brought up to date when it is
looked at. Only where something else hangs on its changes does it ask SimPy for an alarm at each.
"""

import math

from vecsim.model.compiled import formula
from vecsim.model.outcome import Outcome
from vecsim.world.coverage import in_range
from vecsim.world.heaps import least, pop, push, remove
from vecsim.world.stages import END, FORWARD, RUN, advance, begin_upload, earliest_lane, fail, watch
from vecsim.world.state import BAND, COMING, EDF, EXPIRING, FIFO, HEAPS, SERVING, SHARED, WAITING, Row, State
from vecsim.world.timeline import occupy


@formula
def settle(w: State, number: int, until: float) -> None:
    """Make every change of a station that is due by then."""
    station, heaps, now = w.stations[number], HEAPS * number, w.now
    while True:
        comes, expires = least(w, heaps + COMING), least(w, heaps + EXPIRING)
        time = min(comes, station.leaves, expires)
        if time > until or time == math.inf:
            break
        w.now = time
        _catch_up(w, number, time)
        if time == comes:
            slot, stage, at = _admit(w, number, pop(w, heaps + COMING) // 2)
        elif time == station.leaves:
            slot, stage, at = _serve(w, number)
        else:
            slot = w.branches[heaps + EXPIRING] // 2
            stage, at = RUN, time + _take_off(w, number, slot)
        if stage >= 0:
            advance(w, slot, stage, at)
        _foresee(w, number)
    w.now = now
    watch(w, number, time)


@formula
def _catch_up(w: State, number: int, time: float) -> None:
    """All tasks in service gain the same, so one counter of that service orders their ends."""
    station = w.stations[number]
    if station.serving:
        pace, busy = _pace(station), min(station.lanes, station.serving)
        station.gained += (time - station.clock) * pace
        if station.order == SHARED:
            w.computers[number].backlog -= (time - station.clock) * busy
            occupy(w, number, station.clock, time, busy, station.serving - busy, station.watts * pace)
    else:
        station.gained = station.watts = 0.0
    station.clock = time


@formula
def _pace(station: Row) -> float:
    return station.speed * min(1.0, station.lanes / station.serving)


@formula
def _foresee(w: State, number: int) -> None:
    """When a task next leaves the service or the queue, if none comes before."""
    station = w.stations[number]
    station.leaves = math.inf
    if _lets_in(w, number):
        station.leaves = station.clock
    elif station.serving:
        left_s = max(0.0, least(w, HEAPS * number + SERVING) - station.gained)
        station.leaves = station.clock + left_s / _pace(station)
    elif w.branches[HEAPS * number + WAITING] >= 0:
        station.leaves = max(station.clock, w.booked[earliest_lane(w, w.computers[number])])


@formula
def _lets_in(w: State, number: int) -> bool:
    """Whether a band has room for an upload that waits."""
    station = w.stations[number]
    return station.serving < station.admits and w.branches[HEAPS * number + WAITING] >= 0


@formula
def _admit(w: State, number: int, slot: int) -> tuple[int, int, float]:
    """Returns the task, the stage that it goes on to (-1 if it stays), and when."""
    station, task = w.stations[number], w.tasks[slot]
    if station.order == FIFO:
        return slot, RUN, w.now
    if station.order != BAND and task.server_fails <= w.now:
        return (slot, *fail(task, Outcome.LOST_FAULT, w.now))
    if station.order == SHARED:
        _put_on(w, number, slot, task.duration)
    else:
        rank = 0.0 if station.order == BAND else task.due if station.order == EDF else -task.priority
        push(w, HEAPS * number + WAITING, 2 * slot, rank)
    return slot, -1, w.now


@formula
def _serve(w: State, number: int) -> tuple[int, int, float]:
    station, heaps = w.stations[number], HEAPS * number
    if _lets_in(w, number):
        slot = pop(w, heaps + WAITING) // 2
        if begin_upload(w, w.tasks[slot], w.now)[0] == END:
            return slot, END, w.now
        _put_on(w, number, slot, w.tasks[slot].airtime)
        return slot, -1, w.now
    if not station.serving:
        return pop(w, heaps + WAITING) // 2, RUN, w.now
    slot = w.branches[heaps + SERVING] // 2
    _take_off(w, number, slot)
    if station.order != BAND:
        return slot, RUN, w.now
    task = w.tasks[slot]
    # As under first come, first served, it must be in range when an upload of its own would have begun.
    alone_from = w.now - task.airtime / station.speed
    if station.admits > 1 and alone_from > task.decided and not in_range(w, task.trip, task.rsu, alone_from):
        return (slot, *fail(task, Outcome.OUT_OF_COVERAGE, w.now))
    return slot, FORWARD, w.now


@formula
def _put_on(w: State, number: int, slot: int, work_s: float) -> None:
    station, task, heaps = w.stations[number], w.tasks[slot], HEAPS * number
    station.serving += 1
    station.watts += task.watts
    push(w, heaps + SERVING, 2 * slot, station.gained + work_s)
    if station.drops:
        push(w, heaps + EXPIRING, 2 * slot + 1, max(w.now, task.deadline - task.back))


@formula
def _take_off(w: State, number: int, slot: int) -> float:
    """End a task's service. Returns the work that it had left."""
    station, task = w.stations[number], w.tasks[slot]
    left_s = max(0.0, w.nodes[2 * slot].key - station.gained)
    station.serving -= 1
    station.watts -= task.watts
    remove(w, 2 * slot)
    if station.drops:
        remove(w, 2 * slot + 1)
    if station.order == BAND:
        task.energy_vehicle += w.radio.power_w * (task.airtime - left_s)
    else:  # it leaves the backlog whole
        w.computers[number].backlog += task.duration - left_s
    return left_s


def ring(w: State, number: int, now: float) -> int:
    """Answer a station's alarm. Returns how many posts there are."""
    w.now = now
    if w.stations[number].alarm <= now:
        w.stations[number].alarm = math.inf
    settle(w, number, now)
    return w.posted


def disturb(w: State, number: int, now: float, fails: bool, speed: float) -> None:
    """Give a station a new speed. One that `fails` also loses the tasks that it serves."""
    station = w.stations[number]
    w.now = now
    settle(w, number, now)
    _catch_up(w, number, now)
    station.speed = speed
    while fails and station.serving:
        slot = w.branches[HEAPS * number + SERVING] // 2
        left_s, band = _take_off(w, number, slot), station.order == BAND
        w.tasks[slot].outcome = Outcome.LOST_FAULT.value
        advance(w, slot, END if band else RUN, now if band else now + left_s)
    _foresee(w, number)
    settle(w, number, now)


def settle_all(w: State) -> None:
    """Follow the last tasks to their ends."""
    for number in range(len(w.stations)):
        settle(w, number, math.inf)
