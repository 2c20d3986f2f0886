"""Decision problems of many shapes, for training the prior and for testing schedulers."""

import numpy as np

from vecsim.model.problem import FORBIDDEN, Problem


def random_problem(rng: np.random.Generator, tasks: int, servers: int) -> Problem:
    """A batch whose load, deadlines, uploads, lanes, speeds and values are all drawn anew."""
    lanes = rng.integers(1, rng.choice([1, 1, 1, 2, 4]) + 1, servers)
    speeds = np.linspace(1, rng.uniform(0.3, 0.6), rng.choice([1, 2, 3, 4, 4, 6]))
    host = np.repeat(np.arange(servers), lanes)
    lane = np.repeat(np.arange(len(host)), len(speeds))
    server, speed = host[lane], np.tile(speeds, len(host))

    size = rng.uniform(0.46, 1.54, tasks) if rng.random() < 0.6 else rng.lognormal(0, 0.6, tasks)
    threads = rng.choice([1, 2, 5, 10] if rng.random() < 0.7 else [4], servers)
    rate = threads * rng.uniform(0.5, 1, servers)
    shortest_s = rng.choice([0.05, 0.05, 0.3, 0.9])
    deadline = rng.uniform(shortest_s, 1, tasks) if rng.random() < 0.8 else 0.03 ** rng.random(tasks)
    load = np.exp(rng.uniform(np.log(0.3), np.log(5)))
    # However few the tasks, the fastest lane has time for some of them.
    rate *= max(size.sum() / (load * rate[host].sum()), 4 / rate.max())
    duration = size[:, None] / (rate[server] * speed)

    upload = size * rng.uniform(0.005, 0.03, tasks)
    if rng.random() < 0.4:
        upload += deadline * rng.uniform(0.2, 0.8) * (rng.random(tasks) if rng.random() < 0.5 else 1)
    hops = rng.uniform(0, rng.choice([0.005, 0.05]), (tasks, servers))[:, server]
    lane_free = rng.uniform(0, rng.choice([0.05, 0.05, 0.5]), len(host))

    reference = np.quantile(size, 0.99)
    energy = np.minimum(size[:, None] * speed**2 / reference, 1)
    hardware = rng.uniform(0.6, 1, servers) * np.log2(1 + threads) / np.log2(1 + threads.max())
    content = np.minimum((rng.uniform(0.1, 1, tasks) * size)[:, None] * hardware[server] / reference, 1)
    alpha = rng.choice([0.2, 0.5, 0.5, 0.7])
    value = alpha * (1 - energy) + (1 - alpha) * content
    value[(rng.random((tasks, servers)) < rng.choice([0, 0.1, 0.5]))[:, server]] = FORBIDDEN
    if rng.random() < 0.15:
        deadline[rng.random(tasks) < 0.2] = np.inf
    # In the world's memory order, or Numba would compile everything a second time.
    tables = map(np.ascontiguousarray, (upload[:, None] + hops, duration, hops, value))
    return Problem.bare(deadline, lane_free, lane, *tables)


def sample_problem(tasks: int = 4) -> Problem:
    """A small one, always the same, on which to compile."""
    return random_problem(np.random.default_rng(1), tasks, servers=2)
