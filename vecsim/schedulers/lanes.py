"""A plan held lane by lane, so that a change is judged without running the whole plan again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch, Choices, finish_after
from vecsim.schedulers.compiled import inner, kernel

SLOT = np.dtype([("choice", "i8"), ("finish", "f8"), ("latest", "f8")])
"""A place in a lane's queue. `latest` is the last start that keeps it and all behind it on time."""
Queues = NDArray[Any]
"""[lanes, slots] Each lane's choices in running order, between two end marks."""
END = np.iinfo(np.int64).max


def empty_queues(batch: Batch) -> Queues:
    queues = np.empty((batch.lanes, batch.tasks + 2), SLOT)
    _clear(queues)
    return queues


@kernel
def _clear(queues: Queues) -> None:
    for lane in range(len(queues)):
        queues[lane, 0].finish, queues[lane, 1].choice, queues[lane, 1].latest = 0.0, END, np.inf


@inner
def slot_of(queues: Queues, lane: int, index: int) -> int:
    """Where a choice stands in its lane's queue, or would. For `END`, one more than the queue's length."""
    slot = 1
    while queues[lane, slot].choice < index:
        slot += 1
    return slot


@inner
def fits(choices: Choices, queues: Queues, index: int) -> bool:
    """Whether a task that is not in the plan can take this choice and leave all on time."""
    choice = choices[index]
    slot = slot_of(queues, choice.lane, index)
    finish = finish_after(choice, queues[choice.lane, slot - 1].finish)
    return finish <= min(choice.due, queues[choice.lane, slot].latest)


@inner
def best_fit(choices: Choices, first: Ints, queues: Queues, task: int) -> int:
    """The most valuable choice that fits, or `REJECT`."""
    found, value = REJECT, 0.0
    for index in range(first[task], first[task + 1]):
        if choices[index].value > value and fits(choices, queues, index):
            found, value = index, choices[index].value
    return found


@inner
def put(choices: Choices, queues: Queues, plan: Ints, index: int) -> float:
    """Add a choice to the plan. Gives its value."""
    choice = choices[index]
    queue = queues[choice.lane]
    at = slot_of(queues, choice.lane, index)
    slot, moving, latest = at, index, 0.0  # each slot from here on moves one back
    while moving != END:
        here = queue[slot]
        here.finish = finish_after(choices[moving], queue[slot - 1].finish)
        here.choice, here.latest, moving, latest = moving, latest, here.choice, here.latest
        slot += 1
    queue[slot].choice, queue[slot].latest = END, np.inf
    _mark_latest(choices, queue, at)
    plan[choice.task] = index
    return choice.value


@inner
def take(choices: Choices, queues: Queues, plan: Ints, index: int) -> float:
    """Remove a choice from the plan. Gives its value."""
    choice = choices[index]
    queue = queues[choice.lane]
    slot = at = slot_of(queues, choice.lane, index)
    while True:
        here = queue[slot]
        here.choice, here.latest = queue[slot + 1].choice, queue[slot + 1].latest
        if here.choice == END:
            break
        here.finish = finish_after(choices[here.choice], queue[slot - 1].finish)
        slot += 1
    _mark_latest(choices, queue, at - 1)
    plan[choice.task] = REJECT
    return choice.value


@inner
def _mark_latest(choices: Choices, queue: Queues, last: int) -> None:
    for slot in range(last, 0, -1):
        choice = choices[queue[slot].choice]
        queue[slot].latest = min(choice.due, queue[slot + 1].latest) - choice.duration
