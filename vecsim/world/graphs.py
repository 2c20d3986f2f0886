"""Tasks made of steps. Each step is placed like a task, once its inputs are done.

A task's steps have records of their own from the start, linked by `sibling`, and keep them until it ends.
"""

import numpy as np

from vecsim.model.arrays import Ints
from vecsim.model.compiled import formula
from vecsim.model.outcome import Outcome
from vecsim.model.problem import SLACK_S, Place
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.tasks import Data, TaskType
from vecsim.world.slots import Slots
from vecsim.world.stages import RELEASED, close, post
from vecsim.world.state import EDGE, FREE, IDLE, LIVE, STEP, Row, State


class Graphs:
    """The steps of all task types, numbered through so that each comes after those that it waits for."""

    def __init__(self, settings: OffloadingSettings, slots: Slots) -> None:
        self.slots, kinds = slots, list(settings.tasks.values())
        self.counts = np.array([len(kind.graph) for kind in kinds])
        self.firsts = self.counts.cumsum() - self.counts
        steps, edges = (
            np.zeros(self.counts.sum(), STEP),
            np.zeros((self.counts.sum(), self.counts.max()), EDGE),
        )
        for kind, first, count in zip(kinds, self.firsts, self.counts, strict=True):
            _describe(kind, steps[first : first + count], edges[first : first + count])
        slots.state.steps, slots.state.edges = steps, edges

    def add_steps(self, tasks: np.ndarray, slots: Ints) -> None:
        """For those of these new tasks that have any."""
        counts, state = self.counts[tasks["kind"]], self.slots.state
        starts, steps = counts.cumsum() - counts, tasks.repeat(counts)
        steps["step"] = np.arange(len(steps)) + (self.firsts[tasks["kind"]] - starts).repeat(counts)
        kinds = state.steps[steps["step"]]
        steps["job"], steps["awaits"], steps["share"] = slots.repeat(counts), kinds["awaits"], kinds["share"]
        steps["cycles"] *= kinds["share"]
        steps["result"] = np.where(kinds["result"] > 0, kinds["result"] * steps["result"], -1)
        steps["clip"], steps["decided"], steps["status"] = -1, np.inf, IDLE
        taken, whole = self.slots.fill(steps), counts > 0
        sibling = state.tasks["sibling"]
        sibling[taken[:-1]] = taken[1:]
        sibling[taken[(starts + counts - 1)[whole]]] = -1
        sibling[slots[whole]] = taken[starts[whole]]


def _describe(kind: TaskType, rows: np.ndarray, edges: np.ndarray) -> None:
    steps = kind.graph
    number, work = {name: k for k, name in enumerate(steps)}, sum(step.work for step in steps.values())
    for k, step in enumerate(steps.values()):
        rows["share"][k], rows["awaits"][k] = step.work / work, len(step.after)
        if data := step.input or (None if step.after else Data(share=1.0)):
            rows[["input_share", "input_bits", "uploads"]][k] = data.share, data.bits, True
        for name, data in step.after.items():
            edges[k, number[name]] = data.share, data.bits, True
    leads_on = edges["exists"][:, : len(steps)].astype(bool)
    for k in reversed(range(len(steps))):
        rows["ahead"][k] = rows["share"][k] + rows["ahead"][leads_on[:, k]].max(initial=0)
        rows["depth"][k] = 1 + rows["depth"][leads_on[:, k]].max(initial=0)
    ends = ~leads_on.any(axis=0)
    rows["result"] = ends / max(1, ends.sum())


@formula
def release(w: State, step: Row, cause: int, time: float) -> None:
    """Make a task of a step whose inputs are done. It uploads those that lie on the vehicle."""
    job, kind = w.tasks[step.job], w.steps[step.step]
    step.size, step.uploads = kind.input_share * job.size + kind.input_bits, kind.uploads
    k, slot = 0, job.sibling
    while w.tasks[slot].step < step.step and kind.awaits:
        edge, before = w.edges[step.step, k], w.tasks[slot]
        if edge.exists and before.place == Place.LOCAL:
            step.size, step.uploads = step.size + edge.share * job.size + edge.bits, True
        elif edge.exists:
            step.inputs = True
        k, slot = k + 1, before.sibling
    step.created, step.cause, step.status = time, cause, LIVE
    job.awaits += 1


@formula
def set_due(w: State, step: Row) -> None:
    """The deadline that schedulers see: the task's, less later steps' needs and part of the slack."""
    job, kind = w.tasks[step.job], w.steps[step.step]
    if kind.depth > 1 and job.deadline < np.inf:
        own_s = w.decision_s + step.size / step.rate + step.cycles / w.top_hz
        later_s = (kind.ahead - kind.share) * job.cycles / w.top_hz
        later_s += (kind.depth - 1) * (w.interval_s + w.decision_s)
        slack_s = max(0.0, job.deadline - w.now - own_s - later_s)
        # Slack goes on slower speeds, by the work, and on queues, which are alike for every step.
        own_part = (kind.share / kind.ahead + 1 / kind.depth) / 2
        step.due = job.deadline - later_s - (1 - own_part) * slack_s
    step.due = max(step.due, step.created + SLACK_S)


def step_ended(w: State, slot: int, now: float) -> int:
    """Release the steps that waited only for this one. Returns how many posts there are."""
    w.now = now
    step = w.tasks[slot]
    job = w.tasks[step.job]
    step.status = IDLE
    job.awaits -= 1
    job.energy_vehicle += step.energy_vehicle
    job.energy_infrastructure += step.energy_infrastructure
    if job.outcome <= Outcome.LATE.value:
        job.outcome, job.cause = step.outcome, slot
    column, later = step.step - w.tasks[job.sibling].step, step.sibling
    while later >= 0 and job.outcome <= Outcome.LATE.value:
        following = w.tasks[later]
        if w.edges[following.step, column].exists:
            following.awaits -= 1
            if following.awaits == 0:
                release(w, following, slot, step.ended)
                post(w, later, RELEASED, now)
        later = following.sibling
    if job.awaits == 0:
        _sum_up(w, job)
    return w.posted


@formula
def _sum_up(w: State, job: Row) -> None:
    """A task's record is that of the path to its last step, or to its first failure."""
    last, slot = w.tasks[job.cause], job.cause
    job.x, job.y, job.rsu, job.channel = last.x, last.y, last.rsu, last.channel
    job.computer, job.place, job.lane, job.speed = last.computer, last.place, last.lane, last.speed
    job.decided = job.uploaded = job.arrived = job.started = job.finished = job.ended = job.created
    while slot >= 0:
        step = w.tasks[slot]
        job.decided += min(step.decided, step.ended) - step.created
        job.uploaded += min(step.uploaded, step.ended) - step.created
        job.arrived += min(step.arrived, step.ended) - step.created
        job.started += min(step.started, step.ended) - step.created
        job.finished += min(step.finished, step.ended) - step.created
        job.ended += step.ended - step.created
        slot = step.cause
    content_per_bit, slot = 0.0, job.sibling
    while slot >= 0:
        step = w.tasks[slot]
        if step.finished < np.inf:
            content_per_bit += step.share * w.computers[step.computer].content_per_bit
            job.quality += step.share * step.quality
        step.status, slot = FREE, step.sibling
    close(w, job, content_per_bit)
