"""An evacuation as a task to learn, with Gymnasium's `reset` and `step` but no need of Gymnasium."""

from typing import Any

from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import Node
from vecsim.crowd.scene import Scene
from vecsim.crowd.senses import Sense
from vecsim.model.streams import Streams


class Task:
    """The reward is the people who leave. The robot has the first `actions` of the grid's moves.

    It starts on any node with chance `roaming`, and otherwise on one of the scenario's starts.
    """

    episode: Episode

    def __init__(self, scene: Scene, sense: Sense, actions: int, roaming: float = 0.0) -> None:
        self.scene, self.sense, self.actions, self.roaming = scene, sense, actions, roaming

    def reset(self, *, seed: int) -> tuple[Any, dict[str, Any]]:
        streams, grid = Streams(seed), self.scene.grid
        rng = streams("start")
        column, row = rng.choice(grid.nodes if rng.random() < self.roaming else grid.starts)
        return self.begin(streams, (column, row))

    def begin(self, streams: Streams, start: Node) -> tuple[Any, dict[str, Any]]:
        self.episode = Episode(self.scene, streams, start)
        return self.sense(self.episode), self._info()

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        episode = self.episode
        reward = float(episode.step(action))
        return self.sense(episode), reward, episode.empty, episode.over and not episode.empty, self._info()

    def _info(self) -> dict[str, Any]:
        return {"action_mask": usable(self.episode, self.actions), "evacuated": self.episode.evacuated}


def usable(episode: Episode, actions: int) -> Any:
    """A mask of the first `actions` moves. Where none of them is possible, all are the same as staying."""
    allowed = episode.allowed[:actions]
    return allowed.copy() if allowed.any() else ~allowed
