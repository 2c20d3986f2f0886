"""Priority queues that allocate nothing: skew heaps, linked through nodes that belong to tasks. Compiled.

`w.branches` holds node numbers, or -1: first each heap's root, then each node's two children.
"""

import math

from vecsim.model.compiled import formula
from vecsim.world.state import State


@formula
def least(w: State, heap: int) -> float:
    """The lowest key; inf if the heap is empty."""
    node = w.branches[heap]
    return w.nodes[node].key if node >= 0 else math.inf


@formula
def push(w: State, heap: int, node: int, key: float) -> None:
    """Equal keys leave in the order of their coming."""
    w.tickets += 1
    w.nodes[node].key, w.nodes[node].ticket = key, w.tickets
    w.branches[w.heaps + 2 * node] = w.branches[w.heaps + 2 * node + 1] = -1
    _merge(w, heap, w.branches[heap], node)


@formula
def pop(w: State, heap: int) -> int:
    node = w.branches[heap]
    remove(w, node)
    return node


@formula
def remove(w: State, node: int) -> None:
    left = w.heaps + 2 * node
    _merge(w, w.nodes[node].branch, w.branches[left], w.branches[left + 1])


@formula
def _merge(w: State, branch: int, a: int, b: int) -> None:
    while a >= 0 and b >= 0:
        if (w.nodes[b].key, w.nodes[b].ticket) < (w.nodes[a].key, w.nodes[a].ticket):
            a, b = b, a
        _hang(w, branch, a)
        branch = w.heaps + 2 * a
        a = w.branches[branch + 1]
        _hang(w, branch + 1, w.branches[branch])
    _hang(w, branch, max(a, b))


@formula
def _hang(w: State, branch: int, node: int) -> None:
    w.branches[branch] = node
    if node >= 0:
        w.nodes[node].branch = branch
