"""Branch and bound, for batches so small that trying every plan is quicker than starting a search."""

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch, Choices, finish_after
from vecsim.schedulers.compiled import kernel
from vecsim.schedulers.greedy import greedy_plan

MOST_TASKS = 12
MOST_STEPS = 20_000


def proven_best(batch: Batch) -> Ints | None:
    """The best plan, if few steps prove it so."""
    tasks = batch.tasks
    if tasks > MOST_TASKS:
        plan, perfect = greedy_plan(batch)
        return plan if perfect else None
    plan = np.empty(tasks, np.int64)
    trying, state = np.empty(tasks + 1, np.int64), np.zeros((2, tasks + 1))
    done = _branch(batch.choices, batch.first, batch.best, np.zeros(batch.lanes), trying, state, plan)
    return plan if done else None


@kernel
def _branch(
    choices: Choices, first: Ints, best: Floats, free: Floats, trying: Ints, state: Floats, plan: Ints
) -> bool:
    """Depth first. A task tries each of its choices and then, as `first[task + 1]`, rejection."""
    tasks = len(plan)
    loss, was_free = state[0], state[1]  # by depth; loss is against every task's having its best
    least, task = np.inf, 0
    trying[0] = 0
    for _ in range(MOST_STEPS):
        if task == tasks:
            least = loss[task]
            for i in range(tasks):
                plan[i] = trying[i] if trying[i] < first[i + 1] else REJECT
        if task == tasks or trying[task] > first[task + 1]:
            task -= 1
            if task < 0:
                return True
            if trying[task] < first[task + 1]:
                free[choices[trying[task]].lane] = was_free[task]
            trying[task] += 1
            continue
        rejects = trying[task] == first[task + 1]
        loss[task + 1] = loss[task] + best[task] - (0.0 if rejects else choices[trying[task]].value)
        possible = loss[task + 1] < least
        if possible and not rejects:
            choice = choices[trying[task]]
            was_free[task] = free[choice.lane]
            finish = finish_after(choice, was_free[task])
            possible = finish <= choice.due
            if possible:
                free[choice.lane] = finish
        if possible:
            task += 1
            trying[task] = first[task]
        else:
            trying[task] += 1
    return False
