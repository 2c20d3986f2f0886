"""`vecsim train` for the agents, `dqn` and `ddpg`."""

import hashlib
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from vecsim.errors import SettingError, require
from vecsim.learning import weights
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.settings import Method
from vecsim.schedulers import ddpg, dqn, registry
from vecsim.world.outlook import Outlook
from vecsim.world.study import with_references

Progress = Callable[[float], None]


def train(
    points: Sequence[OffloadingSettings], method: Method, out: Path, progress: Progress
) -> dict[str, str]:
    """Each episode is one of the points, with a seed from 2^32 up, which no ordinary run has."""
    require("torch", "learn")
    if not all(Outlook(settings).tasks for settings in points):
        raise SettingError("tasks", "none is made, so there is nothing to learn from")
    began, learn = time.monotonic(), _dqn if method.name == "dqn" else _ddpg
    # The networks are so small that more threads would only wait for each other.
    with threadpool_limits(1):
        curve = learn(with_references(points), method, out, progress)
    earned, tenth = curve["reward"], max(len(curve["reward"]) // 10, 1)
    first, last = earned[:tenth].mean(), earned[-tenth:].mean()
    return {
        "episodes": f"{len(earned):,} ({curve['step'][-1]:,.0f} steps)",
        "reward a task": f"{first:.3f} in the first tenth, {last:.3f} in the last",
        "learning curve": "the arrays curve.step, curve.reward and curve.loss in the weights",
        "time": f"{time.monotonic() - began:.0f} s",
    }


def _dqn(
    points: Sequence[OffloadingSettings], method: Method, out: Path, progress: Progress
) -> dict[str, Any]:
    from vecsim.envs.dqn_training import fit

    training = _training(method.parse_options(dqn.Dqn.Options, registry.KEY), points[0])
    # The name ties the checkpoint to these worlds, so that training on others does not resume from it.
    worlds = repr([settings.model_copy(update={"schedulers": ()}) for settings in points])
    checkpoint = out.with_name(f"{out.name}.{hashlib.sha256(worlds.encode()).hexdigest()[:8]}.checkpoint")
    arrays, curve = fit(points, training, checkpoint, progress)
    curve["reward"] = curve["reward"] / np.diff(curve["step"], prepend=0)
    curve = _save(out, dqn.PURPOSE, arrays, curve, {"training": dict(training)})
    checkpoint.unlink(missing_ok=True)
    return curve


def _ddpg(
    points: Sequence[OffloadingSettings], method: Method, out: Path, progress: Progress
) -> dict[str, Any]:
    from vecsim.envs.ddpg_training import fit

    options, types = method.parse_options(ddpg.Ddpg.Options, registry.KEY), list(points[0].tasks)
    equal = Method(name="equal-shares", label=method.label, options={"placement": options.placement})
    for settings in points:
        registry.check_fit(registry.build(equal, np.random.default_rng(0)), method, settings)
        if list(settings.tasks) != types:
            raise SettingError("sweep", "every point must have the same task types")
    training = _training(options, points[0])
    arrays, curve = fit(points, training, lambda rng: registry.build(equal, rng), progress)
    facts = {"types": types, "placement": options.placement, "training": dict(training)}
    return _save(out, ddpg.PURPOSE, arrays, curve, facts)


def _training(options: Any, settings: OffloadingSettings) -> Any:
    given = options.training
    return given if "seed" in given.model_fields_set else given.model_copy(update={"seed": settings.seed})


def _save(out: Path, purpose: str, arrays: Any, curve: Any, facts: dict[str, Any]) -> dict[str, Any]:
    curve = {name: np.nan_to_num(curve[name]) for name in ("step", "reward", "loss")}
    weights.save(out, purpose, arrays | {f"curve.{name}": column for name, column in curve.items()}, facts)
    return curve
