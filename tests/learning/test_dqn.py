import numpy as np
import pytest

from vecsim.errors import InputError
from vecsim.learning.replay import Batch
from vecsim.learning.settings import DqnSettings

torch = pytest.importorskip("torch")
from vecsim.learning.dqn import Dqn  # noqa: E402
from vecsim.learning.networks import arrays_of, mlp, seeded  # noqa: E402

torch.set_num_threads(1)
# Three states and three actions. The last action pays best, but is allowed in state 0 alone.
NEXT = np.array([[1, 0, 2], [2, 0, 1], [0, 3, 2]])  # 3 ends the episode
REWARD = np.array([[0.0, 0.1, 0.2], [0.5, 0.0, 5.0], [0.6, 1.0, 5.0]])
ALLOWED = np.array([[1, 1, 1], [1, 1, 0], [1, 1, 0], [1, 1, 1]], bool)
STATES = np.eye(4, dtype=np.float32)


class SmallMdp:
    """Cut off after four steps, so that treating truncation as the end would give the wrong values."""

    def reset(self, *, seed):
        self.state, self.left = seed % 3, 4
        return STATES[self.state], {"action_mask": ALLOWED[self.state]}

    def step(self, action):
        assert ALLOWED[self.state, action]
        reward, self.state = REWARD[self.state, action], NEXT[self.state, action]
        self.left -= 1
        return (
            STATES[self.state],
            reward,
            self.state == 3,
            self.left == 0,
            {"action_mask": ALLOWED[self.state]},
        )


def learner(**changes):
    settings = {"steps": 1200, "discount": 0.7, "learning_rate": 0.02, "final_learning_rate": 0}
    settings |= {"warm_up": 30, "target_every": 20, "batch": 32, "device": "cpu"}
    with seeded(0):
        return Dqn(mlp(4, 16, 3), DqnSettings(**settings | changes))


def test_finds_the_optimal_values_of_a_small_mdp():
    optimal = np.zeros((3, 3))
    for _ in range(200):
        optimal = REWARD + 0.7 * np.append(np.where(ALLOWED[:3], optimal, -np.inf).max(axis=1), 0)[NEXT]
    dqn = learner()
    dqn.train(SmallMdp())
    assert dqn.values(STATES[:3])[ALLOWED[:3]] == pytest.approx(optimal[ALLOWED[:3]], abs=0.01)
    assert np.mean(dqn.curve["reward"][-50:]) > np.mean(dqn.curve["reward"][:50])


def test_learns_every_reward_at_once_from_fixed_data():
    dqn = learner(steps=300, discount=0, reward_scale=0.5)
    dqn.train(None, sample=Batch(STATES[:3], None, REWARD).sample)
    assert dqn.values(STATES[:3]) == pytest.approx(REWARD / 2, abs=0.01)
    assert dqn.curve["step"] == [100, 200, 300]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path):
    whole, cut, resumed = (learner(steps=120, n_step=2) for _ in range(3))
    whole.train(SmallMdp())

    def interrupt():
        if cut.steps > 70:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cut.train(SmallMdp(), watch=interrupt, checkpoint=tmp_path / "c", checkpoint_every_s=0)
    seen = []
    resumed.train(SmallMdp(), watch=lambda: seen.append(resumed.steps), checkpoint=tmp_path / "c")
    assert seen[0] > 70
    np.testing.assert_equal(arrays_of(resumed.network), arrays_of(whole.network))
    np.testing.assert_equal(resumed.curve, whole.curve)
    with pytest.raises(InputError, match="n_step 2, not 1"):
        learner().train(SmallMdp(), checkpoint=tmp_path / "c")
