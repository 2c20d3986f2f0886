"""Dual prices for one batch: what each task is worth to others, and so what lane time is worth.

Let every lane take any task that it likes, but charge it the task's fee. Each lane's best plan is
then a dynamic programme over task and time, whose table says what the rest of the lane's time is
worth. Fees rise for tasks that several lanes want and fall for those that none does: subgradient
descent on the Lagrangian dual of "a task runs at most once".
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints
from vecsim.model.problem import REJECT
from vecsim.schedulers.choices import Batch, Choices, finish_after
from vecsim.schedulers.compiled import inner, kernel

Table = NDArray[np.float32]

FIRST_STEP, LAST_STEP = 0.1, 0.003  # of a task's best value
MOMENTUM = 0.35
FULL_ROUND_EVERY = 3
"""The rounds between look only at choices that some lane has taken."""
CELLS = 128
"""Of each lane's time."""
CELL_TIMES = np.arange(CELLS, dtype=np.float32)


class Prices(NamedTuple):
    table: Table  # [rows, cells] what a lane can still earn, net of fees, from a time on; see `row`
    cells_per_s: Floats  # [lanes]
    fee: Floats  # [n]
    use: Floats  # [choices] the share of rounds in which its lane took it, late rounds counting most

    @classmethod
    def none(cls, batch: Batch) -> "Prices":
        """Lane time is free."""
        table = np.zeros((1, 2), np.float32)
        return cls(table, np.zeros(batch.lanes), np.zeros(batch.tasks), np.zeros(len(batch.choices)))

    @classmethod
    def of(cls, batch: Batch, rounds: int) -> "Prices":
        """Also sets each choice's `row`."""
        choices, count = batch.choices, len(batch.choices)
        table = _aligned_rows(count + 3)
        table[0] = 0
        prices = cls(table, (CELLS - 1) / batch.horizon, 0.9 * batch.best, np.zeros(count))
        steps = FIRST_STEP * (LAST_STEP / FIRST_STEP) ** (np.arange(rounds) / rounds)
        weights = np.arange(1, rounds + 1) ** 2.0
        _descend(
            choices, batch.best, prices, steps,
            weights / weights.sum(), np.zeros((3, batch.tasks)), np.empty(count, np.int64),
            table.reshape(-1), np.empty(batch.lanes, np.int64), np.empty(batch.lanes),
        )  # fmt: skip
        return prices


def _aligned_rows(rows: int) -> Table:
    """A table that starts on a cache line, so that no vector store spans two."""
    cells = np.empty(rows * CELLS + 16, np.float32)
    skipped = -cells.ctypes.data % 64 // 4
    return cells[skipped : skipped + rows * CELLS].reshape(rows, CELLS)


@inner
def remaining(prices: Prices, choice: Any, time_s: float) -> float:
    """What the choice's lane can earn from the later tasks, if it is free at this time."""
    table = prices.table
    x = min(time_s * prices.cells_per_s[choice.lane], table.shape[1] - 1.000001)
    cell = np.uint32(x)
    low = table[choice.row, cell]
    return low + (x - cell) * (table[choice.row, cell + np.uint32(1)] - low)


@inner
def gain(prices: Prices, choice: Any, free: float, finish: float) -> float:
    """A choice's value less the price of the lane time that it takes."""
    return choice.value + remaining(prices, choice, finish) - remaining(prices, choice, free)


@kernel
def _descend(
    choices: Choices, best: Floats, prices: Prices, steps: Floats, weights: Floats, by_task: Floats,
    active: Ints, flat: Table, head: Ints, free: Floats,
) -> None:  # fmt: skip
    fee, takers, drift, mean_fee = prices.fee, by_task[0], by_task[1], by_task[2]
    rounds = len(steps)
    for turn in range(rounds + 1):
        count = 0
        for index in range(len(choices)):
            active[count] = index
            count += turn % FULL_ROUND_EVERY == 0 or turn == rounds or prices.use[index] > 0
        _tabulate(choices, active[:count], prices, flat, head)
        if turn == rounds:
            break
        _follow(choices, active[:count], prices, free, takers, weights[turn])
        for task in range(len(fee)):
            excess = takers[task] - 1 if takers[task] or fee[task] else 0.0
            drift[task] = MOMENTUM * drift[task] + (1 - MOMENTUM) * excess
            # Like lanes flock to one task, and an unchecked rise would drive them all off it.
            rise = min(steps[turn] * best[task] * drift[task], 0.51 * best[task] - 0.5 * fee[task])
            fee[task] = min(max(fee[task] + rise, 0.0), best[task])
            mean_fee[task] += max(0.15, 1 / (turn + 1)) * (fee[task] - mean_fee[task])
            takers[task] = 0
            if turn == rounds - 1:
                fee[task] = mean_fee[task]


@inner
def _tabulate(choices: Choices, active: Ints, prices: Prices, flat: Table, head: Ints) -> None:
    """The dynamic programme of all lanes, from the last task to the first. `head` is a lane's newest row."""
    table = prices.table
    for lane in range(len(head)):
        head[lane] = 0
    # A shifted row reads on into the next, through `flat`; so rows are dealt from the end, clear of it.
    newest, task, lane, source = len(table) - 1, -1, -1, 0
    for position in range(len(active) - 1, -1, -1):
        choice = choices[active[position]]
        row_begun = choice.task == task and choice.lane == lane
        choice.row = source if row_begun else head[choice.lane]
        net = np.float32(choice.value - prices.fee[choice.task])
        if net <= 0:
            continue
        if not row_begun:
            task, lane, source = choice.task, choice.lane, choice.row
            head[lane] = newest = newest - 1
            for cell in range(CELLS):
                table[newest, cell] = table[source, cell]
        # Before `ready` the task ends at one time; then `length` cells on; at last off the table.
        # One loop of fixed length over all three is several times quicker than three short ones.
        per_s = prices.cells_per_s[lane]
        length = min(choice.duration * per_s, CELLS - 1)
        whole, part = np.uint64(length), np.float32(length - int(length))
        start, stop = np.float32(choice.ready * per_s), np.float32((choice.due - choice.duration) * per_s)
        off = np.float32(CELLS - 1 - length)
        early = np.float32(remaining(prices, choice, choice.ready + choice.duration))
        late, low = table[source, CELLS - 1], flat[np.uint64(source * CELLS) + whole :]
        for cell in range(CELLS):
            time = CELL_TIMES[cell]
            after = low[cell] + part * (low[cell + 1] - low[cell])
            after = early if time <= start else late if time >= off else after
            table[newest, cell] = np.fmax(table[newest, cell], net + after if time <= stop else np.float32(0))


@inner
def _follow(
    choices: Choices, active: Ints, prices: Prices, free: Floats, takers: Floats, weight: float
) -> None:
    """Let each lane take what its table advises, and count the takers of each task."""
    for lane in range(len(free)):
        free[lane] = 0.0
    pick, most = REJECT, 0.0
    for position in range(len(active)):
        choice = choices[active[position]]
        fee, finish = prices.fee[choice.task], finish_after(choice, free[choice.lane])
        if choice.value > fee and finish <= choice.due:
            net = gain(prices, choice, free[choice.lane], finish) - fee
            if net > most:
                pick, most = active[position], net
        if pick != REJECT:
            after = choices[active[min(position + 1, len(active) - 1)]]
            if position + 1 == len(active) or after.lane != choice.lane or after.task != choice.task:
                free[choice.lane] = finish_after(choices[pick], free[choice.lane])
                takers[choice.task] += 1
                prices.use[pick] += weight
                pick, most = REJECT, 0.0
