"""Steps a second of `vecsim/Offloading-v0`, resets included. Exits with 1 if `overload` misses its target.

python benchmarks/environment.py [SCENARIO]...
"""

import sys
import time

import gymnasium
import numpy as np
from throughput import bare_timeout_s

import vecsim.envs  # noqa: F401

STEPS, ROUNDS = 30_000, 3
TARGET_STEPS, TARGET_TIMEOUTS = 20_000, 55


def step_s(env: gymnasium.Env) -> float:
    """The CPU time of a step, with actions drawn evenly from all."""
    actions = np.random.default_rng(0).integers(env.action_space.n, size=STEPS).tolist()
    started = time.process_time()
    env.reset(seed=0)
    for action in actions:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()
    return (time.process_time() - started) / STEPS


def main() -> None:
    timeout_s, missed = min(bare_timeout_s(300_000) for _ in range(ROUNDS)), False
    for scenario in sys.argv[1:] or ("overload", "highway", "shifting"):
        env = gymnasium.make("vecsim/Offloading-v0", scenario=scenario)
        seconds = min(step_s(env) for _ in range(ROUNDS))
        print(f"{scenario:12} {1 / seconds:8,.0f} steps/s {seconds / timeout_s:5.1f} bare timeouts a step")
        missed |= scenario == "overload" and seconds > max(1 / TARGET_STEPS, TARGET_TIMEOUTS * timeout_s)
    sys.exit(missed)


if __name__ == "__main__":
    main()
