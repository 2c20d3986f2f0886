from types import SimpleNamespace

import numpy as np
import pytest

import vecsim
from tests.envs.roads import BUSY, SLICED
from vecsim.errors import InputError
from vecsim.learning import weights
from vecsim.scenario.loading import load
from vecsim.schedulers import dqn
from vecsim.schedulers.observation import Shape

pytest.importorskip("torch")
training = pytest.importorskip("vecsim.envs.training")
pytestmark = pytest.mark.usefixtures("own_folder")
UNSEEN = {"seed": 50, "replications": 3}


def utilities(scenario, changes, schedulers):
    return vecsim.run(scenario, UNSEEN | changes, schedulers=schedulers, jobs=1).summary["utility"].tolist()


def test_training_makes_dqn_better_than_it_was_and_than_greedy(tmp_path):
    changes, trained = {"duration": "40 s", "tasks.frames.rate": "0.5/s"}, []
    for steps in (1, 6000):
        settings = {"steps": steps, "warm_up": 500, "batch": 64, "update_every": 15, "target_every": 10}
        facts = vecsim.train(
            BUSY, {"name": "dqn", "training": settings}, tmp_path / str(steps), changes, quiet=True
        )
        trained.append({"name": "dqn", "label": f"after {steps}", "weights": str(tmp_path / str(steps))})
    before, after, greedy = utilities(BUSY, changes, [*trained, "greedy"])
    print(before, after, greedy)
    assert after > 1.1 * max(before, greedy)
    assert "6,000 steps" in facts["episodes"]
    assert weights.load(tmp_path / "6000", dqn.PURPOSE).array("curve.step", None)[-1] == 6000


def test_centring_takes_out_luck_and_blames_no_step_for_an_earlier_reward():
    from vecsim.envs.dqn_training import Centred

    episodes, rng = SimpleNamespace(shape=Shape(1, 1), waited_s=0.0, over=False), np.random.default_rng(0)
    replay = Centred(dqn.Training(replay=1000, discount=1.0), episodes)
    states = rng.random((2001, episodes.shape.size))
    replay.begin(states[0])
    for step in range(2000):  # a task earns its importance, and one action a prize besides
        episodes.over = step == 1999
        replay.add(0, states[step, 2] + 3 * (step == 1500), states[step + 1], False)
    stored = np.roll(replay.arrays("")["reward"], -1)[
        :999
    ]  # of steps 1001 to 1999, in a ring that has wrapped
    # Over any stretch, only the first task's importance and the last's are left.
    assert stored[:400].sum() == pytest.approx(states[1001, 2] - states[1401, 2], abs=1.0)
    assert stored[500:516].sum() == pytest.approx(states[1501, 2] - states[1517, 2], abs=0.15)
    assert stored[499] > 2


def test_broken_off_training_resumes_to_the_same_weights(tmp_path, monkeypatch):
    monkeypatch.setitem(
        pytest.importorskip("vecsim.learning.dqn").Dqn.train.__kwdefaults__, "checkpoint_every_s", 0
    )
    method = {"name": "dqn", "training": {"steps": 500, "warm_up": 50}}
    scenario = load(BUSY | {"schedulers": [method], "sweep": {"rsus.count": [3, 4]}})
    points, shares = [point.settings for point in scenario.points], []

    def break_off(share):
        if share > 0.5:
            raise KeyboardInterrupt

    def train(name, progress):
        training.train(points, scenario.settings.methods[0], tmp_path / name, progress)
        return weights.load(tmp_path / name, dqn.PURPOSE).arrays

    with pytest.raises(KeyboardInterrupt):
        train("resumed", break_off)
    resumed, whole = train("resumed", shares.append), train("whole", lambda share: None)
    assert shares[0] > 0.5 and all(np.array_equal(resumed[name], whole[name]) for name in whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_ddpg_learns_to_give_the_band_to_the_type_that_needs_it(tmp_path):
    settings = {"steps": 900, "update_every": 3, "batch": 64, "hidden": 32, "actor_learning_rate": 2e-3}
    vecsim.train(
        SLICED, {"name": "ddpg", "training": settings}, tmp_path / "w", {"duration": "20 s"}, quiet=True
    )
    equal, learnt = utilities(SLICED, {}, ["equal-shares", {"name": "ddpg", "weights": str(tmp_path / "w")}])
    print(equal, learnt)
    assert learnt > 1.2 * equal


@pytest.mark.parametrize(
    ("scenario", "name", "changes", "message"),
    [
        (BUSY, "ddpg", {}, "schedulers.ddpg: it controls slices"),
        (SLICED, "ddpg", {"radio.slices.period": "10 s"}, "at least two periods"),
        (BUSY, "dqn", {"tasks.frames.rate": "0/s"}, "nothing to learn from"),
        (BUSY, {"name": "dqn", "training": {"step": 5}}, {}, "did you mean 'steps'"),
    ],
)
def test_what_cannot_be_trained_is_refused(scenario, name, changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        vecsim.train(scenario, name, tmp_path / "w", changes, quiet=True)
    assert not list(tmp_path.iterdir())
