"""`vecsim/Evacuation-v0`: steer the robot of a crowd scenario."""

from typing import Any, get_args

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from vecsim.crowd.drawing import PALETTE, whole_room
from vecsim.crowd.grid import MOVES
from vecsim.crowd.scene import Scene
from vecsim.crowd.senses import PAPER_PIXELS, Camera, Density, Pixels
from vecsim.crowd.task import Task
from vecsim.errors import InputError, suggest
from vecsim.model.streams import Streams
from vecsim.scenario.loading import Overrides, load

OBSERVATIONS = ("density", "images")
RENDER_PIXELS = 480


class EvacuationEnv(gymnasium.Env[NDArray[Any], Any]):
    """The actions are up, down, left, right and stay. The reward is the people who leave in the step.

    `reset(seed=s)` and the plain resets after it play the replications of `vecsim run --set seed=s` in order.
    `options={"start": (x_m, y_m)}` starts the robot elsewhere.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012 (Gymnasium's own attribute)

    def __init__(
        self,
        scenario: Any = "evacuation",
        overrides: Overrides = (),
        observation: str = "density",
        pixels: int = PAPER_PIXELS,
        render_mode: str | None = None,
    ) -> None:
        if observation not in OBSERVATIONS:
            raise InputError(f"unknown observation '{observation}'; {suggest(observation, OBSERVATIONS)}")
        if pixels not in get_args(Pixels):
            raise InputError(f"pixels is 84, 42 or 21, not {pixels!r}")
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"render_mode is None or 'rgb_array', not {render_mode!r}")
        loaded = load(scenario, overrides)
        if loaded.kind != "crowd":
            raise InputError(
                f"vecsim/Evacuation-v0 needs a crowd scenario, and {loaded.name} is {loaded.kind}"
            )
        if len(loaded.points) > 1:
            raise InputError(
                f"{loaded.name} has a sweep, and an environment one room: override sweep with None"
            )
        with loaded.located():
            scene = Scene(loaded.settings)
            sense = Density(scene) if observation == "density" else Camera(scene, pixels)
        self.task = Task(scene, sense, len(MOVES))
        self.action_space = spaces.Discrete(len(MOVES))
        if observation == "density":
            self.observation_space = spaces.Box(0, 1, sense.shape, np.float32)
        else:
            self.observation_space = spaces.Box(0, 255, sense.shape, np.uint8)
        self.render_mode = render_mode
        self._canvas = whole_room(scene.floor.walls, RENDER_PIXELS)
        self._next: Streams | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None or self._next is None:
            self._next = Streams(int(self.np_random.integers(1 << 62)) if seed is None else seed)
        streams, self._next = self._next, Streams(self._next.seed, self._next.replication + 1)
        scene, start = self.task.scene, (options or {}).get("start")
        node = scene.start(streams.replication) if start is None else scene.grid.node_at(start, ("start",))
        return self.task.begin(streams, node)

    def step(self, action: int) -> tuple[NDArray[Any], float, bool, bool, dict[str, Any]]:
        if self.task.episode.over:
            raise gymnasium.error.ResetNeeded("the evacuation is over: call reset")
        if not 0 <= action < len(MOVES):
            raise InputError(f"an action is a whole number from 0 to {len(MOVES) - 1}, not {action!r}")
        return self.task.step(int(action))

    def action_masks(self) -> NDArray[np.bool_]:
        """The moves that are possible now, under the name that sb3-contrib looks for."""
        return self.task.episode.allowed.copy()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        episode = self.task.episode
        picture = self._canvas.draw(episode.people, episode.square)
        picture.putpalette(PALETTE)
        return np.array(picture.convert("RGB"))
