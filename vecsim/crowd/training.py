"""`vecsim train` for the controllers that learn or search."""

import time
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.crowd import parking
from vecsim.crowd.controllers import Parked
from vecsim.crowd.geometry import place
from vecsim.crowd.learners import Learner
from vecsim.crowd.registry import KEY, built_in
from vecsim.crowd.scene import Scene
from vecsim.crowd.task import Task
from vecsim.errors import SettingError, require
from vecsim.learning import weights
from vecsim.learning.settings import DqnSettings
from vecsim.scenario.crowd import CrowdSettings
from vecsim.scenario.settings import Method


def train(
    settings: CrowdSettings, method: Method, out: Path, progress: Callable[[float], None]
) -> dict[str, str]:
    cls = None if method.file else built_in(method)
    if cls is None or not issubclass(cls, Parked | Learner):
        raise SettingError((KEY, method.label), "it has nothing to train; dqn, dqn-cnn and parked have")
    scene, options, began = Scene(settings), method.parse_options(cls.Options, KEY), time.monotonic()
    if issubclass(cls, Learner):
        facts = _learn(cls, scene, options, out, progress)
    else:
        facts = _park(scene, options, out, progress)
    return facts | {"time": f"{time.monotonic() - began:.0f} s"}


def _park(scene: Scene, options: Any, out: Path, progress: Callable[[float], None]) -> dict[str, str]:
    survey, grid = parking.search(scene, options.seeds, progress), scene.grid
    survey.save(out)
    return {
        f"from {place(grid.position(start))}": f"park at {place(grid.position(spot))}"
        for start, spot in zip(grid.starts, survey.spots, strict=True)
    }


def _learn(
    cls: type[Learner], scene: Scene, options: Any, out: Path, progress: Callable[[float], None]
) -> dict[str, str]:
    require("torch", "learn")
    from vecsim.learning.dqn import Dqn
    from vecsim.learning.networks import arrays_of, seeded

    changes = {"seed": scene.settings.seed} | options.training
    with seeded(DqnSettings(**changes).seed):
        sense, network, defaults = cls.untrained(scene, options)
    dqn = Dqn(network, DqnSettings(**defaults | changes), sense.frames)
    # The name ties the checkpoint to this set-up, so that no other resumes from it.
    set_up = repr((parking.fingerprint(scene), sense.shape, options.roaming))
    checkpoint = out.with_name(f"{out.name}.{zlib.crc32(set_up.encode()):08x}.checkpoint")
    task = Task(scene, sense, cls.ACTIONS, options.roaming)
    dqn.train(task, watch=lambda: progress(dqn.share_done), checkpoint=checkpoint)

    curve = np.array(dqn.curve["reward"], np.float32)
    if len(curve) > 1 and dqn.steps - dqn.curve["step"][-2] < scene.decisions:
        curve = curve[:-1]  # cut short by the last step
    metadata = {"fingerprint": scene.fingerprint, "shape": sense.shape, "training": dict(dqn.settings)}
    weights.save(out, cls.purpose(), arrays_of(network) | {"curve": curve}, metadata)
    checkpoint.unlink(missing_ok=True)
    tenth = max(len(curve) // 10, 1)
    return {
        "episodes": f"{len(curve):,} ({dqn.steps:,} steps, {dqn.updates:,} updates on {dqn.device.type})",
        "evacuated": f"{curve[:tenth].mean():.0f} at first, {curve[-tenth:].mean():.0f} in the last tenth",
    }
