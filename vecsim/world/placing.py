"""From a plan to tasks on their way. Compiled."""

import math

from vecsim.model.compiled import formula
from vecsim.model.energy import compute_j
from vecsim.model.outcome import Outcome
from vecsim.model.problem import FORBIDDEN, REJECT, Place
from vecsim.world.coverage import link
from vecsim.world.enlisting import append
from vecsim.world.posing import (
    BACK,
    DURATION,
    LANE,
    OWN,
    READY,
    SERVER,
    SPEED,
    VALUE,
    free_room,
    neighbours_of,
    own_computer,
)
from vecsim.world.stages import END, EXPECTED, UPLOAD, advance, cycles_on, post, tell
from vecsim.world.state import PLANNED, State
from vecsim.world.transfers import request_service


def commit(w: State) -> int:
    """Carry out `w.plan`. Returns how many batches are still due, or ~task if its option is forbidden."""
    for i in range(w.batch_tasks):
        option = w.plan[i]
        known = 0 <= option < w.batch_options
        if option != REJECT and not (known and w.cells[VALUE, i * w.batch_options + option] > FORBIDDEN):
            return ~i
    begin, waiting = w.now + w.decision_s, w.rsus[w.due[w.due_first]]
    waiting.first_waiting = -1
    for k in range(w.batch_tasks):
        i = w.order[k]
        task = w.tasks[w.batch[i]]
        task.decided = begin
        placed = w.plan[i] != REJECT and _place(w, i, w.plan[i], begin)
        if not placed and w.plan[i] != REJECT and not w.stale:  # this very batch has filled its computer
            append(w, waiting, w.batch[i])
            continue
        if not placed:
            task.outcome = Outcome.REJECTED.value
        advance(w, w.batch[i], UPLOAD if placed else END, begin)
    w.due_first += waiting.first_waiting < 0
    if w.due_first == w.due_count:
        w.due_first = w.due_count = 0
    return w.due_count - w.due_first


@formula
def _place(w: State, i: int, option: int, begin: float) -> bool:
    """Promise a task its lane, unless the computer turns out to be full."""
    task, number = w.tasks[w.batch[i]], w.option_ints[SERVER, option]
    computer, cell = w.computers[number], i * w.batch_options + option
    task.room = free_room(computer, w.expected, begin)
    if task.room >= 0:
        w.expected[task.room] = math.inf
    elif computer.rooms > 0:
        return False
    task.computer, task.place, task.server_fails = number, computer.place, computer.fails_at
    task.lane, task.speed = w.lanes[w.option_ints[LANE, option]], w.option_floats[SPEED, option]
    task.duration, task.back = w.cells[DURATION, cell], w.cells[BACK, cell]
    task.inputs_ready = request_service(w, task, number, begin)
    if computer.place == Place.LOCAL and number != w.task_ints[OWN, i]:
        task.place = Place.NEIGHBOUR.value
        for k in range(neighbours_of(w, task)):
            trip = w.neighbours[k].index
            if own_computer(w, trip) == number:
                task.peer = trip
                task.rate, task.loss = link(w, task.x, task.y, ~trip, w.neighbours[k].x)
    joules = compute_j(cycles_on(w, task, computer), computer.capacitance, computer.frequency, task.speed)
    task.watts = joules / task.duration if task.duration > 0 else 0.0
    task.held, task.quality = True, computer.quality
    tell(w, number)
    w.expected[task.lane] = max(w.expected[task.lane], w.now + w.cells[READY, cell]) + task.duration
    if computer.order <= PLANNED:
        w.pending[task.lane] += task.duration
    else:
        computer.backlog += task.duration
        computer.held += 1
        computer.used = max(computer.used, task.lane + 1)
    if computer.order == PLANNED:
        post(w, w.batch[i], EXPECTED, w.now)
    return True
