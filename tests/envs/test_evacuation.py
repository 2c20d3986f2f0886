import numpy as np
import pytest

from vecsim.crowd import study
from vecsim.errors import InputError
from vecsim.scenario.loading import load
from vecsim.study import Job

gymnasium = pytest.importorskip("gymnasium")
from gymnasium.utils.env_checker import check_env  # noqa: E402

import vecsim.envs  # noqa: E402, F401

ID = "vecsim/Evacuation-v0"


@pytest.mark.parametrize(("observation", "shape"), [("density", (109,)), ("images", (4, 84, 84))])
def test_passes_gymnasiums_checks(observation, shape):
    env = gymnasium.make(ID, observation=observation, render_mode="rgb_array")
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0].shape == shape
    assert env.render().shape == (480, 480, 3)


def test_plays_the_replications_of_a_run():
    scenario = load("evacuation", {"duration": "15 s", "seed": 5, "controllers": ["shuttle"]})
    env, settings = gymnasium.make(ID, scenario=scenario), scenario.settings
    for replication in range(2):
        env.reset(seed=None if replication else 5)
        shuttle = study.build(settings.methods[0], study.scene_of(settings), None)
        steps = [env.step(shuttle.decide(env.unwrapped.task.episode)) for _ in range(30)]
        timeline = study.run(Job(settings, settings.methods[0], replication)).tables["timeline"]
        assert np.cumsum([step[1] for step in steps]).tolist() == timeline["evacuated"][1:].tolist()
        assert [step[2:4] for step in steps] == [(False, False)] * 29 + [(False, True)]


def test_an_empty_room_terminates():
    env = gymnasium.make(ID, overrides={"room.inlets": [], "people.count": 1})
    env.reset(seed=0)
    while not any(ends := env.step(4)[2:4]):
        pass
    assert ends == (True, False)


def test_images_show_the_robot_where_it_is_with_the_newest_last():
    env = gymnasium.make(ID, observation="images", overrides={"people.count": 0})
    env.reset(seed=0, options={"start": (8.4, 4.15)})
    stack = env.step(0)[0]
    for frame, y in zip(stack, [4.15, 4.15, 4.15, 4.45], strict=True):
        rows, columns = np.nonzero(frame == 128)
        # The view spans 5.85 to 11.85 m across and 2.5 to 8.5 m up, at 14 pixels a metre.
        assert (5.85 + (columns.mean() + 0.5) / 14, 8.5 - (rows.mean() + 0.5) / 14) == pytest.approx(
            (8.4, y), abs=0.04
        )
        assert len(rows) == pytest.approx(14**2, rel=0.15)


def test_the_density_grid_adds_up_to_the_people_in_view():
    area = [["7 m", "5 m"], ["10.5 m", "7.5 m"]]
    env = gymnasium.make(ID, overrides={"people.count": 8, "people.area": area})
    assert env.reset(seed=0)[0][:36].sum() == pytest.approx(8 * np.pi * 0.3**2, rel=1e-5)


def test_people_smaller_than_a_pixel_are_rendered():
    outline = [[f"{x} m", f"{y} m"] for x, y in ((-400, 0), (11, 0), (11, 11), (-400, 11))]
    env = gymnasium.make(ID, overrides={"room.outline": outline, "people.count": 20}, render_mode="rgb_array")
    env.reset(seed=0)
    assert (env.render() == (0x00, 0x72, 0xB2)).all(axis=2).sum() == pytest.approx(20, abs=1)


def test_a_wrong_argument_is_refused():
    with pytest.raises(InputError, match="did you mean 'images'"):
        gymnasium.make(ID, observation="image")
