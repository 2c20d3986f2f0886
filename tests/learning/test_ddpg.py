import numpy as np
import pytest

torch = pytest.importorskip("torch")

from vecsim.learning.ddpg import Ddpg  # noqa: E402
from vecsim.learning.ddpg_settings import DdpgSettings  # noqa: E402


def test_finds_the_optimal_policy_of_a_problem_with_delayed_reward():
    """The action is the next state, and the reward s - a^2. So the best action is discount / 2."""
    settings = DdpgSettings(
        discount=0.8,
        hidden=32,
        batch=64,
        actor_learning_rate=2e-3,
        critic_learning_rate=1e-2,
        target_rate=0.1,
    )
    ddpg, state = Ddpg(1, 1, settings), np.zeros(1, np.float32)
    ddpg.replay.begin(state)
    for action in ddpg.rng.uniform(-1, 1, (1000, 1)).astype(np.float32):
        ddpg.replay.add(action, state[0] - action[0] ** 2, action, False)
        state = action
    ddpg.learn(300)
    ddpg.learn(100, pace=0.2)
    assert ddpg.act(np.array([[-0.5], [0.0], [0.5]]))[:, 0] == pytest.approx([0.4] * 3, abs=0.1)


def test_noise_stays_in_range():
    actions = Ddpg(2, 3, DdpgSettings()).act(np.zeros((500, 2)), noise=1.0)
    assert actions.min() == -1 and actions.max() == 1 and actions.std() > 0.5
