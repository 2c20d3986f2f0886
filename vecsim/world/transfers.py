"""How long data takes over the backhaul, services included. Compiled."""

import math

from vecsim.model.compiled import formula
from vecsim.model.problem import Place
from vecsim.world.state import Row, State

CACHE_POLICIES = ("lru", "lfu", "static")
LRU, LFU, STATIC = range(3)


@formula
def transfer(w: State, source: int, target: int, bits: float) -> tuple[float, float]:
    """The time that bits take from node to node, stored and forwarded, and when that way next fails."""
    seconds, fails_at = 0.0, math.inf
    while target != source:
        index = w.last_link[source, target]
        if index < 0:
            return math.inf, -math.inf
        hop = w.links[index]
        seconds += hop.delay + bits * hop.per_bit + max(0.0, hop.free - w.now)
        fails_at = min(fails_at, hop.fails_at)
        target = hop.source
    return seconds, fails_at


@formula
def inputs_s(w: State, step: Row, node: int, downlink_bps: float) -> float:
    """The time until the inputs of a step that lie on servers are at a node, and down a link from there."""
    if not step.inputs:
        return 0.0
    job = w.tasks[step.job]
    seconds, k, before = 0.0, 0, w.tasks[job.sibling]
    while before.step < step.step:
        edge = w.edges[step.step, k]
        if edge.exists and before.place != Place.LOCAL:
            bits, source = edge.share * job.size + edge.bits, w.computers[before.computer].node
            seconds = max(seconds, transfer(w, source, node, bits)[0] + bits / downlink_bps)
        k, before = k + 1, w.tasks[before.sibling]
    return seconds


@formula
def _is_cached(w: State, task: Row, server: int) -> bool:
    return task.service >= 0 and server < len(w.holdings)


@formula
def service_ready(w: State, task: Row, server: int, asked: float) -> float:
    """When a server would have a task's service, if it were asked for it now."""
    if not _is_cached(w, task, server):
        return asked
    return max(asked, min(w.holdings[server, task.service].ready, asked + w.services[task.service].fetch_s))


@formula
def request_service(w: State, task: Row, server: int, asked: float) -> float:
    """Use a task's service, fetching it on a miss. Returns when it is there."""
    ready = service_ready(w, task, server, asked)
    if not _is_cached(w, task, server):
        return ready
    holding, bits = w.holdings[server, task.service], w.services[task.service].bits
    hit = holding.ready < math.inf
    w.cache_clock += 1
    holding.last_use = w.cache_clock
    holding.uses += 1
    channel = w.channels[server * w.slices + task.kind % w.slices]
    channel.requests += 1
    channel.misses += not hit
    if task.created >= w.warmup_s:
        w.requests += 1
        w.hits += hit
    if not hit and w.cache_policy != STATIC and bits <= w.cache_bits:
        computer = w.computers[server]
        while computer.cache_free < bits * (1 - 1e-9):
            victim = _least_wanted(w, server)
            w.holdings[server, victim].ready = math.inf
            computer.cache_free += w.services[victim].bits
        computer.cache_free -= bits
        holding.ready = ready
    return ready


@formula
def _least_wanted(w: State, server: int) -> int:
    victim, least = 0, math.inf
    for service in range(len(w.services)):
        holding = w.holdings[server, service]
        if holding.ready < math.inf:
            recency = 1.0 / (w.cache_clock - holding.last_use + 1)
            priority = w.channels[server * w.slices + w.services[service].kind % w.slices].cache_priority
            wanted = priority * (recency if w.cache_policy == LRU else holding.uses + recency)
            if wanted < least:
                victim, least = service, wanted
    return victim
