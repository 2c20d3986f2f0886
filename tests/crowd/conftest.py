import pytest

from vecsim.crowd.episode import Episode
from vecsim.crowd.scene import Scene
from vecsim.model.streams import Streams
from vecsim.scenario.loading import load


def with_metres(value):
    """Floats become lengths, so that geometry reads as numbers."""
    if isinstance(value, float):
        return f"{value} m"
    if isinstance(value, dict):
        return {key: with_metres(item) for key, item in value.items()}
    return [with_metres(item) for item in value] if isinstance(value, list) else value


@pytest.fixture(scope="session")
def scene():
    """The scene of `evacuation` with some keys changed; `a__b` is the key `a.b`."""

    def make(**changes):
        overrides = {key.replace("__", "."): with_metres(value) for key, value in changes.items()}
        return Scene(load("evacuation", overrides).settings)

    return make


@pytest.fixture(scope="session")
def placed(scene):
    """An episode with nobody but people at the given points."""

    def make(points, start=None, **changes):
        room = scene(people__count=len(points), room__inlets=[], **changes)
        episode = Episode(room, Streams(0), start and room.grid.nearest(*start))
        episode.people["x"], episode.people["y"] = zip(*points, strict=True)
        return episode

    return make
