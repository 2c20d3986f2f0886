"""Stable-Baselines3's PPO, with its default settings, beside `random`, `greedy` and its own untrained self.

python analysis/agents_ppo.py [SCENARIO] [--steps N]
"""

import argparse
import tempfile

import gymnasium
import torch
from stable_baselines3 import PPO

import vecsim
import vecsim.envs
from vecsim.schedulers.policy import Policy

UNSEEN = {"seed": 2027, "replications": 5}


def as_scheduler(model: PPO, env: gymnasium.Env, label: str) -> dict[str, object]:
    network = model.policy
    policy = Policy(lambda seen, mask: network.predict(seen, deterministic=True)[0], env.unwrapped.shape)
    return {"name": policy, "label": label}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", nargs="?", default="overload")
    parser.add_argument("--steps", type=int, default=50_000)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    env = gymnasium.make("vecsim/Offloading-v0", scenario=arguments.scenario)
    untrained = as_scheduler(PPO("MlpPolicy", env, seed=0), env, "untrained")
    trained = as_scheduler(PPO("MlpPolicy", env, seed=0).learn(arguments.steps), env, "ppo")
    schedulers = ["random", "greedy", untrained, trained]
    with tempfile.TemporaryDirectory() as out:
        results = vecsim.run(
            arguments.scenario, UNSEEN, schedulers=schedulers, out=out, jobs=1, figures=False
        )
    columns = ["scheduler", "utility", "utility_ci95", "on_time"]
    print(results.summary[columns].round(3).to_string(index=False))


if __name__ == "__main__":
    main()
