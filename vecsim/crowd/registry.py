"""From a controller's name in a scenario to an object that steers."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from vecsim.crowd.controllers import Controller, NoRobot, Parked, Random, Shuttle
from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import MOVES
from vecsim.crowd.learners import Compact, Convolutional
from vecsim.crowd.scene import Scene
from vecsim.errors import InputError, RunError, SettingError, suggest
from vecsim.scenario.settings import Method
from vecsim.schedulers import custom, user_files

KEY = "controllers"
BUILT_IN: dict[str, type[Controller]] = {
    "none": NoRobot,
    "random": Random,
    "shuttle": Shuttle,
    "parked": Parked,
    "dqn": Compact,
    "dqn-cnn": Convolutional,
}


def build(method: Method, scene: Scene, rng: np.random.Generator) -> Controller:
    cls = Custom if method.file is not None else built_in(method)
    if cls.has_robot:
        _ = scene.grid  # its faults are the robot's, not this controller's
    options = method if cls is Custom else method.parse_options(cls.Options, KEY)
    with _located(method):
        return cls(scene, options, rng)


def built_in(method: Method) -> type[Controller]:
    if method.name not in BUILT_IN:
        problem = f"unknown controller '{method.name}'; {suggest(method.name, BUILT_IN)}"
        raise SettingError((KEY, method.label), problem)
    return BUILT_IN[method.name]


class Custom(Controller):
    """A user's class with the one method `decide(self, episode)`, whose answers are checked."""

    def __init__(self, scene: Scene, options: Any, rng: np.random.Generator) -> None:
        super().__init__(scene, options, rng)
        cls = user_files.class_in_file(options.file, options.name)
        self._inner = custom.instance(cls, options.options, rng)

    def decide(self, episode: Episode) -> int:
        action = self._inner.decide(episode)
        if not isinstance(action, int | np.integer) or not 0 <= action < len(MOVES):
            raise RunError(
                f"controller '{self.options.label}' returned {action!r:.80}; "
                "a move is 0 (up), 1 (down), 2 (left), 3 (right) or 4 (stay)"
            )
        return int(action)


@contextmanager
def _located(method: Method) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise SettingError((KEY, method.label, *error.key), error.problem) from error
    except InputError as error:
        raise SettingError((KEY, method.label), str(error)) from error
