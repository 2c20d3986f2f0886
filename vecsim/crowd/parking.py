"""The search for the best place to park, on seeds that no run uses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from vecsim.crowd.episode import Episode
from vecsim.crowd.grid import DOWN, LEFT, RIGHT, STAY, UP, Grid, Node
from vecsim.crowd.scene import Scene
from vecsim.learning import weights
from vecsim.model.arrays import Floats, Ints
from vecsim.model.streams import Streams

PURPOSE = "the parked controller"
SEARCH_SEED = 1 << 62
# Successive halving: how many spots stay in the race, and each one's episodes per seed of the map.
ROUNDS = ((16, 2), (6, 4), (2, 8))


def walk_to(grid: Grid, spot: Node) -> Callable[[Episode], int]:
    """Take a shortest way to the spot, and stay. With no way there, stay put.

    Held up, it steps aside, to either side in turn, so that someone caught against a wall gets away.
    """
    moves = grid.moves_to(spot)
    best = np.where(np.isfinite(moves.min(axis=2)), moves.argmin(axis=2), STAY)

    def decide(episode: Episode) -> int:
        move = int(best[episode.node])
        if episode.held_up and move != STAY:
            return ((LEFT, RIGHT) if move in (UP, DOWN) else (UP, DOWN))[episode.decisions % 2]
        return move

    return decide


@dataclass(frozen=True)
class Survey:
    evacuated: Floats  # by node, with the robot standing there from the start; -1 where it does not fit
    spots: Ints  # for each of the grid's starts, the best node to walk to
    fingerprint: str

    def save(self, path: Path) -> None:
        arrays = {"evacuated": self.evacuated, "spots": self.spots}
        weights.save(path, PURPOSE, arrays, {"fingerprint": self.fingerprint})

    @classmethod
    def read(cls, path: Path) -> Self:
        saved = weights.load(path, PURPOSE)
        return cls(
            saved.array("evacuated", None, None), saved.array("spots", None, 2), saved.fact("fingerprint")
        )


def fingerprint(scene: Scene) -> str:
    """A survey holds for one set-up and its starts."""
    return f"{scene.fingerprint} {scene.grid.starts}"


def search(scene: Scene, seeds: int, progress: Callable[[float], None] = lambda share: None) -> Survey:
    """Map every node, then race the best from each start, since the walk there counts too."""
    grid, done = scene.grid, 0
    total = seeds * (len(grid.nodes) + len(grid.starts) * sum(spots * episodes for spots, episodes in ROUNDS))

    def trials(start: Node, spot: Node, replications: range) -> list[tuple[int, float]]:
        nonlocal done
        walk = walk_to(grid, spot)
        ends = [Episode(scene, Streams(SEARCH_SEED, number), start).play(walk) for number in replications]
        done += len(ends)
        progress(done / total)
        # Where as many get out, sooner is better.
        return [(end.evacuated, -end.time_inside_s) for end in ends]

    def best_first(scores: dict[Node, list[tuple[int, float]]]) -> list[Node]:
        return sorted(scores, key=lambda node: tuple(np.mean(scores[node], axis=0)), reverse=True)

    standing = {node: trials(node, node, range(seeds)) for node in grid.nodes}
    evacuated = np.full(grid.free.shape, -1.0)
    for node, scores in standing.items():
        evacuated[node] = np.mean(scores, axis=0)[0]
    spots = []
    for start in grid.starts:
        reached = np.isfinite(grid.moves_to(start).min(axis=2))
        racing, used = [node for node in best_first(standing) if reached[node]], seeds
        walked: dict[Node, list[tuple[int, float]]] = {}
        for kept, episodes in ROUNDS:
            fresh = range(used, used := used + seeds * episodes)
            walked = {node: walked.get(node, []) + trials(start, node, fresh) for node in racing[:kept]}
            racing = best_first(walked)
        spots.append(racing[0])
    return Survey(evacuated, np.array(spots), fingerprint(scene))
