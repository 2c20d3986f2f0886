"""From waiting tasks to a decision problem. Compiled."""

import math

import numpy as np

from vecsim.model.compiled import formula
from vecsim.model.energy import compute_j, compute_s
from vecsim.model.ordering import by_deadline
from vecsim.model.problem import FORBIDDEN, SLACK_S, Place
from vecsim.model.utility import guided_value
from vecsim.world.coverage import find_neighbours, link, present
from vecsim.world.stages import cycles_on
from vecsim.world.state import PLANNED, Row, State
from vecsim.world.stations import settle
from vecsim.world.transfers import inputs_s, service_ready, transfer

# The rows of the state's flat buffers, named as in `Problem`.
TASK_FLOATS, (DEADLINE, SIZE, IMPORTANCE) = ("deadline", "size", "importance"), range(3)
TASK_INTS, (OWN, NEAREST) = ("own", "nearest"), range(2)
SPEED, LANE_FREE = range(2)
OPTION_INTS, (LANE, SERVER, SERVER_LANES, PLACE) = ("lane", "server", "server_lanes", "place"), range(4)
CELLS, (READY, DURATION, BACK, ENERGY, VALUE) = ("ready", "duration", "back", "energy", "value"), range(5)


def pose(w: State) -> int:
    """Fill the buffers with the next batch that is due, and return a number that stands for its shape.

    Returns -1 if the buffers are too small.
    """
    return _pose(w, _gather(w))


def settle_and_pose(w: State) -> int:
    """The same for a world with stations. Compiled apart, so that other worlds need not wait for it."""
    listed = _gather(w)
    for k in range(listed):
        if w.computers[w.listed[k]].order > PLANNED:
            settle(w, w.listed[k], w.now)
    return _pose(w, listed)


@formula
def _gather(w: State) -> int:
    """List the batch's tasks and computers. Returns how many computers there are."""
    n, slot = 0, w.rsus[w.due[w.due_first]].first_waiting
    while slot >= 0:
        w.batch[n], slot = slot, w.tasks[slot].next
        n += 1
    w.batch_tasks = n
    return _list_computers(w)


@formula
def _pose(w: State, listed: int) -> int:
    n = w.batch_tasks
    fits = n <= len(w.plan) and w.batch_options <= len(w.lanes) and n * w.batch_options <= w.cells.shape[1]
    if fits:
        _list_options(w, listed)
        _fill(w)
    for k in range(listed):
        w.computers[w.listed[k]].listed = False
    return (n << 42) + (w.batch_lanes << 21) + w.batch_options if fits else -1


@formula
def own_computer(w: State, trip: int) -> int:
    return w.first_vehicle + w.trips[trip].vehicle if w.first_vehicle >= 0 else -1


@formula
def neighbours_of(w: State, task: Row) -> int:
    trip = task.trip
    offers = w.v2v_range_m > 0 and task.job < 0 and present(w, trip, w.now)
    return find_neighbours(w, trip, task.x, task.y) if offers else 0


@formula
def _list_computers(w: State) -> int:
    """Every computer that some task of the batch can reach: servers, then the tasks' own, then neighbours."""
    w.batch_lanes = w.batch_options = count = 0
    previous = -1
    for i in range(w.batch_tasks):
        rsu = w.tasks[w.batch[i]].rsu
        if rsu >= 0 and rsu != previous:
            previous = rsu
            for k in range(w.reach.shape[1]):
                count = _list(w, count, w.reach[rsu, k], -1)
    if w.first_vehicle >= 0:
        for i in range(w.batch_tasks):
            count = _list(w, count, own_computer(w, w.tasks[w.batch[i]].trip), -1)
        for i in range(w.batch_tasks):
            for k in range(neighbours_of(w, w.tasks[w.batch[i]])):
                trip = w.neighbours[k].index
                count = _list(w, count, own_computer(w, trip), trip)
    return count


@formula
def _list(w: State, count: int, number: int, neighbour: int) -> int:
    computer = w.computers[number]
    if computer.listed:
        return count
    lanes = min(w.batch_tasks, computer.lanes)
    computer.listed, computer.first_option, computer.options = True, w.batch_options, lanes * computer.speeds
    computer.offered_as = Place.NEIGHBOUR.value if neighbour >= 0 else computer.place
    w.batch_lanes += lanes
    w.batch_options += computer.options
    w.listed[count] = number
    return count + 1


@formula
def _list_options(w: State, listed: int) -> None:
    """Lanes of one computer are alike, so n tasks need only its n earliest."""
    seen, lanes, option = w.seen, 0, 0
    for k in range(listed):
        computer = w.computers[w.listed[k]]
        first, wanted = computer.first_lane, min(w.batch_tasks, computer.lanes)
        last, last_free = -1, -math.inf
        for rank in range(wanted):
            lane = first + rank
            if wanted < computer.lanes:
                last_free, last = _next_lane(w, computer, last_free, last)
                lane = last
            w.lanes[lanes] = lane
            w.option_floats[LANE_FREE, lanes] = max(0.0, seen[lane] - w.now)
            for speed in range(computer.speeds):
                w.option_floats[SPEED, option] = w.speeds[computer.first_speed + speed]
                w.option_ints[LANE, option], w.option_ints[SERVER, option] = lanes, w.listed[k]
                w.option_ints[SERVER_LANES, option] = computer.lanes
                w.option_ints[PLACE, option] = computer.offered_as
                option += 1
            lanes += 1


@formula
def _next_lane(w: State, computer: Row, last_free: float, last: int) -> tuple[float, int]:
    """In the order of (free, index). Idle lanes are all free now, so the search ends at the first of them."""
    best = math.inf, computer.first_lane
    for lane in range(computer.first_lane, computer.first_lane + computer.lanes):
        free = max(w.seen[lane], w.now)
        if free < best[0] and (free, lane) > (last_free, last):
            best = free, lane
            if free == w.now:
                break
    return best


@formula
def _fill(w: State) -> None:
    n = w.batch_tasks
    for cell in range(n * w.batch_options):
        w.cells[READY, cell] = w.cells[DURATION, cell] = w.cells[BACK, cell] = w.cells[ENERGY, cell] = 0.0
        w.cells[VALUE, cell] = FORBIDDEN
    for i in range(n):
        task = w.tasks[w.batch[i]]
        w.task_floats[DEADLINE, i] = task.due - w.now
        w.task_floats[SIZE, i], w.task_floats[IMPORTANCE, i] = task.size, task.importance
        w.task_ints[OWN, i], w.task_ints[NEAREST, i] = own_computer(w, task.trip), -1
        w.channels[task.channel].planned = max(w.decision_s, w.channels[task.channel].free - w.now)
    by_deadline(w.task_floats[DEADLINE], w.order, n)
    for k in range(n):
        _offer_vehicles(w, w.order[k])
        _offer_servers(w, w.order[k])


@formula
def _with_retransmissions(w: State, airtime_s: float, loss: float) -> tuple[float, float]:
    """The expected time on the air, and the chance that every try is lost."""
    tries, lost = 1.0, loss
    for _ in range(w.retransmissions):
        tries += lost
        lost *= loss
    return airtime_s * tries, lost


@formula
def _offer_vehicles(w: State, i: int) -> None:
    task = w.tasks[w.batch[i]]
    if w.first_vehicle < 0 or task.silent_until == math.inf:
        return
    ready = w.decision_s + inputs_s(w, task, task.rsu, task.rate)
    _offer(w, i, w.task_ints[OWN, i], ready, 0.0, 0.0, 0.0)
    for k in range(neighbours_of(w, task)):
        trip = w.neighbours[k].index
        rate, loss = link(w, task.x, task.y, ~trip, w.neighbours[k].x)
        airtime_s, loss = _with_retransmissions(w, task.size / rate, loss)
        _offer(w, i, own_computer(w, trip), w.decision_s + airtime_s, task.result / rate, airtime_s, loss)


@formula
def _offer_servers(w: State, i: int) -> None:
    task = w.tasks[w.batch[i]]
    rsu = task.rsu
    if rsu < 0:
        return
    channel = w.channels[task.channel]
    airtime_s, loss = _with_retransmissions(w, task.size / task.rate, task.loss if task.uploads else 0.0)
    uploaded = max(channel.planned, task.silent_until - w.now) + airtime_s / channel.share
    feasible = False
    for k in range(w.reach.shape[1]):
        number = w.reach[rsu, k]
        computer = w.computers[number]
        node = computer.node
        ready = service_ready(w, task, number, w.now + w.decision_s) - w.now
        if task.uploads:
            ready = max(ready, uploaded + transfer(w, rsu, node, task.size)[0])
        if task.inputs:
            ready = max(ready, w.decision_s + inputs_s(w, task, node, math.inf))
        back = transfer(w, node, rsu, task.result)[0] + task.result / task.rate if task.result >= 0 else 0.0
        feasible |= _offer(w, i, number, ready, back, airtime_s, loss)
        if w.task_ints[NEAREST, i] < 0 and computer.seen_up and computer.place == Place.EDGE:
            w.task_ints[NEAREST, i] = number
    if feasible and w.shares_band:
        channel.planned += airtime_s / channel.share


@formula
def free_room(computer: Row, free: np.ndarray, time: float) -> int:
    """A free room of a computer with a queue limit, or -1."""
    first = computer.first_lane + computer.lanes
    for room in range(first, first + computer.rooms):
        if free[room] <= time:
            return room
    return -1


@formula
def _offer(w: State, i: int, number: int, ready: float, back: float, airtime_s: float, loss: float) -> bool:
    """Fill in a task's options on one computer. Returns whether one is on time if the task is alone."""
    task, computer = w.tasks[w.batch[i]], w.computers[number]
    if not computer.seen_up or loss > w.max_loss or ready + back == math.inf:
        return False
    if computer.rooms > 0 and free_room(computer, w.seen, w.now + w.decision_s) < 0:
        return False
    cycles, content = cycles_on(w, task, computer), task.content * computer.content_per_bit
    age, allowed_s = w.now - task.created, task.due - task.created
    feasible = False
    for option in range(computer.first_option, computer.first_option + computer.options):
        speed = w.option_floats[SPEED, option]
        joules = w.radio.power_w * airtime_s + compute_j(
            cycles, computer.capacitance, computer.frequency, speed
        )
        if joules <= w.max_energy_j * task.share:
            duration = compute_s(cycles, computer.lane_hz, speed)
            latency = (
                age + max(w.option_floats[LANE_FREE, w.option_ints[LANE, option]], ready) + duration + back
            )
            value = guided_value(w.scale, w.guidance, joules / task.share, content, latency / allowed_s)
            cell = i * w.batch_options + option
            w.cells[READY, cell], w.cells[DURATION, cell], w.cells[BACK, cell] = ready, duration, back
            w.cells[ENERGY, cell], w.cells[VALUE, cell] = joules, task.share * value * (1 - loss)
            feasible |= latency <= allowed_s + SLACK_S
    return feasible
