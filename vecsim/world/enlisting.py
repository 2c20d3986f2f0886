"""Tasks that are due, handed to the RSUs that decide them. Compiled."""

import math

from vecsim.model.compiled import formula
from vecsim.model.outcome import Outcome
from vecsim.world.coverage import position, rsu_link, serving
from vecsim.world.graphs import release, set_due
from vecsim.world.stages import DONE, end, post
from vecsim.world.state import LIVE, Row, State


def enlist(w: State, first: int, stop: int, now: float) -> int:
    """Hand a stretch of the agenda to the RSUs that cover its tasks. Returns how many batches are due."""
    w.now = now
    for k in range(first, stop):
        slot = w.agenda[k]
        task = w.tasks[slot]
        if task.status == LIVE:
            _enlist(w, slot)
        else:
            _enlist_first_steps(w, task)
    return w.due_count - w.due_first


def enlist_again(w: State, slot: int, now: float) -> None:
    """The same for a later step, or a task that is tried again."""
    w.now = now
    _enlist(w, slot)


@formula
def _enlist_first_steps(w: State, job: Row) -> None:
    slot = job.sibling
    while slot >= 0:
        step = w.tasks[slot]
        if step.awaits == 0:
            release(w, step, -1, job.created)
            _enlist(w, slot)
        slot = step.sibling


@formula
def _enlist(w: State, slot: int) -> None:
    task = w.tasks[slot]
    trip = task.trip
    task.x, task.y = position(w, trip, w.now)
    rsu, task.silent_until = serving(w, trip, task.x, task.y, w.now)
    # A step whose data is all on servers goes on there while its vehicle is out of reach.
    away = rsu < 0 and task.inputs and not task.uploads and w.tasks[task.cause].rsu >= 0
    if away:
        rsu, task.rate, task.silent_until = w.tasks[task.cause].rsu, w.tasks[task.cause].rate, math.inf
    task.rsu = rsu
    task.channel = rsu % len(w.rsus) * w.slices + task.kind % w.slices
    if rsu >= 0:
        if not away:
            task.rate, task.loss = rsu_link(w, task.x, task.y, rsu)
        w.channels[task.channel].tasks += 1
        w.channels[task.channel].offered_s += task.size / task.rate
    elif w.first_vehicle < 0 or task.inputs:
        task.outcome = Outcome.OUT_OF_COVERAGE.value
        stage = end(w, task, w.now)
        if stage != DONE:
            post(w, slot, stage, w.now)
        return
    if task.job >= 0:
        set_due(w, task)
    deciding = 0 if w.regional else rsu
    if w.rsus[deciding].first_waiting < 0:
        w.due[w.due_count] = deciding
        w.due_count += 1
    append(w, w.rsus[deciding], slot)


@formula
def append(w: State, rsu: Row, slot: int) -> None:
    if rsu.first_waiting < 0:
        rsu.first_waiting = slot
    else:
        w.tasks[rsu.last_waiting].next = slot
    rsu.last_waiting, w.tasks[slot].next = slot, -1
