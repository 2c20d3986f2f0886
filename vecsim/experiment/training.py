"""Which training a scenario's method gets."""

import importlib
from collections.abc import Callable
from pathlib import Path

from vecsim.errors import InputError
from vecsim.scenario.loading import Scenario

AGENTS = ("dqn", "ddpg")


def train_method(scenario: Scenario, out: Path, progress: Callable[[float], None]) -> dict[str, str]:
    """Train the scenario's first method, and write its weights to `out`."""
    settings = scenario.settings
    method = settings.methods[0]
    agent = scenario.kind == "offloading" and method.file is None and method.name in AGENTS
    if len(scenario.points) > 1 and not agent:
        raise InputError("training takes one world, and this scenario has a sweep; add --set sweep=null")
    with scenario.located():
        if scenario.kind != "offloading":
            training = importlib.import_module(f"vecsim.{scenario.kind}.training")
        elif agent:
            training = importlib.import_module("vecsim.envs.training")
            settings = [point.settings for point in scenario.points]
        else:
            from vecsim.schedulers.training import train
            from vecsim.world.study import problems

            return train(settings, method, out, progress, problems=problems(settings))
        return training.train(settings, method, out, progress)
