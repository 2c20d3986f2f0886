import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.learning.replay import Replay


@given(
    episodes=st.lists(st.tuples(st.integers(1, 9), st.booleans()), min_size=1, max_size=12),
    n_step=st.integers(1, 4),
    frames=st.integers(2, 4),
)
def test_samples_are_the_transitions_that_happened(episodes, n_step, frames):
    replay, truth, label = Replay(20, 0.5, n_step, frames), {}, 0
    for length, terminates in episodes:
        labels = range(label, label + length + 1)
        label += length + 1
        stacks = [
            np.array([[max(k - back, labels[0])] for back in range(frames)][::-1], np.uint8) for k in labels
        ]
        replay.begin(stacks[0], [True, False])
        for t in range(length):
            replay.add(labels[t], labels[t], stacks[t + 1], terminates and t == length - 1, [True, t % 2])
            end = min(t + n_step, length)
            reward = sum(0.5 ** (k - t) * labels[k] for k in range(t, end))
            discount = 0 if terminates and end == length else 0.5 ** (end - t)
            truth[labels[t]] = (stacks[t], reward, stacks[end], discount, [True, (end - 1) % 2])
    batch = replay.sample(400, np.random.default_rng(0))
    assert batch.states.dtype == np.uint8
    assert set(batch.actions) >= {k for k in truth if k >= label - 20 + frames - 1}
    for action, row in zip(*np.unique(batch.actions, return_index=True), strict=True):
        columns = (batch.states, batch.rewards, batch.next_states, batch.discounts, batch.next_masks)
        np.testing.assert_equal([column[row] for column in columns], truth[action])


def test_keeps_one_byte_a_pixel_of_each_frame():
    replay = Replay(1000, 1.0, frames=4)
    stack = np.zeros((4, 84, 84), np.uint8)
    replay.begin(stack)
    for _ in range(99):
        replay.add(0, 0.0, stack, False)
    assert sum(array.nbytes for array in replay.arrays("").values()) == pytest.approx(100 * 84 * 84, rel=0.01)


def test_pools_of_continuous_actions_join():
    batches = []
    for value in (0.25, 0.5):
        replay = Replay(10, 0.9)
        replay.begin([value])
        replay.add([value, -value], 1.0, [0.0], False)
        batches.append(replay.sample(2, np.random.default_rng(0)))
    assert batches[0].joined(batches[1]).actions.tolist() == [[0.25, -0.25]] * 2 + [[0.5, -0.5]] * 2
