"""The order in which a batch's tasks upload and run. Compiled."""

from vecsim.model.arrays import Floats, Ints
from vecsim.model.compiled import formula


@formula
def by_deadline(deadline: Floats, order: Ints, count: int) -> None:
    """Fill `order` with the first tasks by deadline, and then by index. Shell's sort, as it needs no room."""
    for i in range(count):
        order[i] = i
    gap = count
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for i in range(gap, count):
            task, at = order[i], i
            while at >= gap and (deadline[order[at - gap]], order[at - gap]) > (deadline[task], task):
                order[at] = order[at - gap]
                at -= gap
            order[at] = task
