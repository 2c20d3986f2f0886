"""A task's way from its decision to its outcome, stage by stage. Compiled.

Each stage returns the next one and when it begins. A stage whose end is already certain is booked at
once, so a task on planned lanes behind a first-come band needs no further event. Any other is left with
a station, or posted for `Journeys` to take up at its time on SimPy's clock.
"""

import math

from vecsim.model.compiled import formula
from vecsim.model.outcome import Outcome
from vecsim.model.problem import SLACK_S, Place
from vecsim.model.utility import utility
from vecsim.world.coverage import chance, distance_m, in_range, link, position, present, rsu_link, serving
from vecsim.world.heaps import push
from vecsim.world.state import BOOKED, CLOSED, COMING, HEAPS, PLANNED, SHARED, Row, State
from vecsim.world.timeline import count_arrival, occupy
from vecsim.world.transfers import inputs_s, transfer

UPLOAD, FORWARD, ARRIVE, RUN, RETURN, DOWNLINK, END = range(7)
IN_BAND, AT_COMPUTER, DONE = range(7, 10)
EXPECTED, WAIT_TO_FORWARD, ON_LINKS, AT_LANE, WAIT_TO_RETURN, ON_LINKS_BACK, ENDED, RELEASED = range(10, 18)
ALARM, NEWS = range(18, 20)
"""Those after DONE are posted: the last two for a station and for a computer, the others for a task."""
Next = tuple[int, float]
LOSS_DRAW = 1 << 40  # keeps the keys of these draws apart from those of shadowing


def resume(w: State, slot: int, stage: int, time: float, now: float) -> int:
    """Go on from a stage that waited for an event. Returns how many posts there are."""
    w.now = now
    advance(w, slot, stage, time)
    return w.posted


@formula
def advance(w: State, slot: int, stage: int, time: float) -> None:
    task = w.tasks[slot]
    while stage <= END:
        if stage == UPLOAD:
            stage, time = _upload(w, task, time)
        elif stage == FORWARD:
            stage, time = _forward(w, task, time)
        elif stage == ARRIVE:
            stage, time = _arrive(w, task, time)
        elif stage == RUN:
            stage, time = _run(w, task, time)
        elif stage == RETURN:
            stage, time = _return(w, task, time)
        elif stage == DOWNLINK:
            stage, time = _downlink(w, task, time)
        else:
            stage = end(w, task, time)
    if stage > DONE:
        post(w, slot, stage, time)
    elif stage < DONE:
        station = len(w.computers) + task.channel if stage == IN_BAND else task.computer
        push(w, HEAPS * station + COMING, 2 * slot, max(time, w.now))
        watch(w, station, max(time, w.now))


@formula
def watch(w: State, number: int, time: float) -> None:
    """Ask for an alarm at a station's next change. One that has become too early rings, and sets the next."""
    if w.alarms and time < w.stations[number].alarm:
        w.stations[number].alarm = time
        post(w, number, ALARM, time)


@formula
def post(w: State, slot: int, stage: int, time: float) -> None:
    entry = w.posts[w.posted]
    entry.time, entry.stage, entry.slot = time, stage, slot
    w.posted += 1


@formula
def tell(w: State, number: int) -> None:
    """Where schedulers see an older copy of the lanes, have a computer's change sent on to it."""
    if w.stale and not w.computers[number].told:
        w.computers[number].told = True
        post(w, number, NEWS, w.now)


@formula
def cycles_on(w: State, task: Row, computer: Row) -> float:
    """A clip costs what the computer's own detector was measured to take."""
    if task.clip >= 0 and computer.detector >= 0 and w.clip_cycles[task.clip, computer.detector] >= 0:
        return w.clip_cycles[task.clip, computer.detector]
    return task.cycles


@formula
def fail(task: Row, outcome: Outcome, time: float) -> Next:
    task.outcome = outcome.value
    return END, time


@formula
def _upload(w: State, task: Row, time: float) -> Next:
    computer = w.computers[task.computer]
    if task.inputs:
        local = task.place == Place.LOCAL
        node, downlink_bps = (task.rsu, task.rate) if local else (computer.node, math.inf)
        task.inputs_ready = max(task.inputs_ready, time + inputs_s(w, task, node, downlink_bps))
    if task.place == Place.LOCAL or not task.uploads:
        task.uploaded = time
        return ARRIVE, time
    if task.place == Place.NEIGHBOUR:
        _draw_tries(w, task)
        task.energy_vehicle += w.radio.power_w * task.airtime
        return FORWARD, time + task.airtime
    channel, start = w.channels[task.channel], max(time, task.silent_until)
    if w.band_waits:
        channel.free = max(time, channel.free) + task.size / task.rate / channel.share
        return IN_BAND, start
    stage, start = begin_upload(w, task, max(start, channel.free))
    if stage == END:
        return stage, start
    task.energy_vehicle += w.radio.power_w * min(task.airtime, w.rsus[task.rsu].fails_at - start)
    if w.shares_band:
        channel.free = start + task.airtime
    return FORWARD, start + task.airtime


@formula
def begin_upload(w: State, task: Row, start: float) -> Next:
    """A task's turn on the band has come. Sets its time on the air, unless it can no longer send."""
    if start > task.decided or w.decision_s > 0:  # it has moved on since the decision
        if w.rsus[task.rsu].fails_at <= start:
            return fail(task, Outcome.LOST_FAULT, max(task.decided, w.rsus[task.rsu].fails_at))
        if not in_range(w, task.trip, task.rsu, start):
            return fail(task, Outcome.OUT_OF_COVERAGE, start)
        if start > task.decided:
            x, y = position(w, task.trip, start)
            task.rate, task.loss = rsu_link(w, x, y, task.rsu)
    _draw_tries(w, task)
    return FORWARD, start


@formula
def _draw_tries(w: State, task: Row) -> None:
    tries, task.lost = 0, True
    while task.lost and tries <= w.retransmissions:
        draw = LOSS_DRAW + tries + 128 * task.attempt
        task.lost = task.loss > 0 and chance(w, draw, int(task.number), task.step) < task.loss
        tries += 1
    task.airtime = tries * task.size / task.rate


@formula
def _forward(w: State, task: Row, time: float) -> Next:
    if task.place != Place.NEIGHBOUR and w.rsus[task.rsu].fails_at < time:
        return fail(task, Outcome.LOST_FAULT, max(task.decided, w.rsus[task.rsu].fails_at))
    task.uploaded = time
    if task.lost:
        return fail(task, Outcome.LOST_RADIO, time)
    node = w.computers[task.computer].node
    if task.place == Place.NEIGHBOUR or node == task.rsu:
        return ARRIVE, time
    if w.links_queue:
        return ON_LINKS, time
    if w.links_fail and time > w.now:  # its way is not yet known
        return WAIT_TO_FORWARD, time
    seconds, fails_at = transfer(w, task.rsu, node, task.size)
    if fails_at < time + seconds:
        return fail(task, Outcome.LOST_FAULT, max(time, fails_at))
    return ARRIVE, time + seconds


@formula
def _arrive(w: State, task: Row, time: float) -> Next:
    if task.inputs_ready == math.inf:
        return fail(task, Outcome.LOST_FAULT, time)
    task.arrived = max(time, task.inputs_ready)
    order = w.computers[task.computer].order
    return RUN if order == BOOKED else AT_LANE if order == PLANNED else AT_COMPUTER, task.arrived


@formula
def earliest_lane(w: State, computer: Row) -> int:
    """The first that is idle, or else the one that is free soonest."""
    earliest = computer.first_lane
    for lane in range(computer.first_lane, computer.first_lane + computer.lanes):
        if w.booked[lane] <= w.now:
            return lane
        if w.booked[lane] < w.booked[earliest]:
            earliest = lane
    return earliest


@formula
def _run(w: State, task: Row, time: float) -> Next:
    """From `time` on the task's lane, once that is free. Under processor sharing, `time` is its finish."""
    computer = w.computers[task.computer]
    if PLANNED < computer.order < SHARED:
        task.lane = earliest_lane(w, computer)
    shared = computer.order == SHARED
    start = max(task.arrived, time - task.duration) if shared else max(time, w.booked[task.lane])
    finish = time if shared else start + task.duration
    if task.server_fails <= w.now and not shared:
        return fail(task, Outcome.LOST_FAULT, max(task.server_fails, task.arrived))
    expires = math.inf
    if computer.drop_expired and finish + task.back > task.deadline + SLACK_S:
        expires = task.deadline - task.back if shared else start
    stop = max(task.arrived, min(finish, task.server_fails, expires))
    # A task that a fault will cut short is booked whole: a shorter queue would give the fault away.
    if not shared and expires == math.inf:
        w.booked[task.lane] = finish
    _release(w, task, stop)
    done = 1.0 if stop >= finish else (stop - start) / task.duration if stop > start else 0.0
    joules = done * task.duration * task.watts
    if computer.place == Place.LOCAL:
        task.energy_vehicle += joules
    else:
        task.energy_infrastructure += joules
    count_arrival(w, task.computer, task.arrived)
    if not shared:  # else its station has done that
        occupy(w, task.computer, task.arrived, min(start, stop), 0.0, 1.0, 0.0)
        occupy(w, task.computer, start, stop, 1.0, 0.0, task.watts)
    task.started = start
    if stop < finish or expires < math.inf:
        return fail(task, Outcome.EXPIRED if expires < task.server_fails else Outcome.LOST_FAULT, stop)
    task.finished = finish
    return WAIT_TO_RETURN if w.returns_wait and finish > w.now else RETURN, finish


@formula
def _release(w: State, task: Row, time: float) -> None:
    """Take a task out of its computer's backlog, and estimate again when the lanes will be free."""
    computer = w.computers[task.computer]
    task.held = False
    tell(w, task.computer)
    if task.room >= 0:
        w.expected[task.room] = time
    if computer.order <= PLANNED:
        w.pending[task.lane] = max(0.0, w.pending[task.lane] - task.duration)
        w.expected[task.lane] = max(w.booked[task.lane], w.now) + w.pending[task.lane]
    else:
        computer.held -= 1
        computer.backlog = max(0.0, computer.backlog - task.duration) if computer.held else 0.0
        computer.used = max(computer.used, task.lane + 1)
        _spread_backlog(w, computer)


@formula
def _spread_backlog(w: State, computer: Row) -> None:
    """Idle lanes take a mean task each, and all lanes share the work that is left over."""
    left, mean_s = computer.held, computer.backlog / max(1, computer.held)
    lane, stop = computer.first_lane, computer.first_lane + computer.lanes
    while lane < stop and (left or lane < computer.used):
        taken = left > 0 and w.booked[lane] <= w.now
        w.expected[lane] = max(w.booked[lane], w.now) + taken * mean_s
        left, lane = left - taken, lane + 1
    computer.used = lane
    for lane in range(computer.first_lane, stop if left else 0):
        w.expected[lane] += left * mean_s / computer.lanes


@formula
def _return(w: State, task: Row, time: float) -> Next:
    if task.place == Place.LOCAL or task.result < 0:  # a step whose output stays where it is
        return _deliver(task, time)
    trip = task.trip
    x, y = position(w, trip, time)
    if task.place == Place.NEIGHBOUR:
        other = task.peer
        other_x, other_y = position(w, other, time)
        apart = distance_m(x, y, other_x, other_y)
        if apart > w.v2v_range_m or not (present(w, trip, time) and present(w, other, time)):
            return fail(task, Outcome.OUT_OF_COVERAGE, time)
        return _deliver(task, time + task.result / link(w, x, y, ~other, apart)[0])
    rsu, task.silent_until = serving(w, trip, x, y, time)
    if rsu < 0:
        return fail(task, Outcome.OUT_OF_COVERAGE, time)
    task.peer = rsu
    if task.result > 0:
        task.rate = rsu_link(w, x, y, rsu)[0]
    node = w.computers[task.computer].node
    if w.links_queue and node != rsu:
        return ON_LINKS_BACK, time
    seconds, fails_at = transfer(w, node, rsu, task.result)
    if fails_at < time + seconds:
        return fail(task, Outcome.LOST_FAULT, max(time, fails_at))
    return DOWNLINK, time + seconds


@formula
def _downlink(w: State, task: Row, time: float) -> Next:
    delivered = max(time, task.silent_until) + (task.result / task.rate if task.result > 0 else 0.0)
    if w.rsus[task.peer].fails_at < delivered:
        return fail(task, Outcome.LOST_FAULT, max(time, w.rsus[task.peer].fails_at))
    return _deliver(task, delivered)


@formula
def _deliver(task: Row, time: float) -> Next:
    task.outcome = Outcome.ON_TIME.value if time <= task.deadline + SLACK_S else Outcome.LATE.value
    return END, time


@formula
def end(w: State, task: Row, time: float) -> int:
    """Settle a task whose outcome is set. Returns ENDED if others have yet to hear of it, else DONE."""
    task.ended = time
    awaited = False
    if task.held:
        order = w.computers[task.computer].order
        if order == BOOKED and task.server_fails > w.now:  # its lane waits until it is known not to come
            w.booked[task.lane] = max(w.booked[task.lane], time)
        awaited = order == PLANNED
        _release(w, task, time)
    if awaited or task.job >= 0 or (task.outcome == Outcome.LOST_FAULT and task.attempt < w.retries):
        return ENDED
    close(w, task, w.computers[task.computer].content_per_bit)
    return DONE


@formula
def close(w: State, task: Row, content_per_bit: float) -> None:
    if task.outcome == Outcome.ON_TIME:
        joules = task.energy_vehicle + task.energy_infrastructure
        task.utility = utility(w.scale, joules, task.content * content_per_bit)
        w.earned += task.utility
        w.channels[task.channel].utility += task.utility
    task.status = CLOSED
