import subprocess
import sys

import numpy as np
import pytest

from vecsim.errors import InputError, SettingError
from vecsim.learning import weights
from vecsim.scenario.settings import Method, Settings
from vecsim.schedulers import prior
from vecsim.schedulers.lessons import lessons_of
from vecsim.schedulers.synthetic import random_problem
from vecsim.schedulers.training import train


def lessons(seed):
    rng = np.random.default_rng(seed)
    return lessons_of(random_problem(rng, 30, 4), prior.load(prior.SHIPPED), rng)


def network_with(arrays):
    torch = pytest.importorskip("torch")
    from vecsim.schedulers.network import PriorNetwork

    network = PriorNetwork()
    network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    return network


def test_numpy_gives_what_torch_gives():
    torch, shipped, features = pytest.importorskip("torch"), prior.load(prior.SHIPPED), lessons(0)[0].features
    expected = network_with(shipped)(torch.tensor(features)).detach().numpy()
    assert prior.policy_weights(shipped, features) == pytest.approx(expected, abs=1e-4)


def test_the_shipped_prior_needs_no_torch():
    code = "import sys; from vecsim.schedulers import mcts as m; m.Mcts(None, m.MctsOptions())"
    subprocess.run([sys.executable, "-c", f"{code}; assert 'torch' not in sys.modules"], check=True)


def test_a_tasks_visit_shares_sum_to_one():
    for lesson in lessons(1):
        shares = np.bincount(lesson.task[lesson.group], lesson.share) + lesson.rejected
        assert shares == pytest.approx(1, abs=1e-5)


def test_training_lowers_the_loss_on_new_problems(tmp_path):
    pytest.importorskip("torch")
    rng, shares = np.random.default_rng(5), []
    method = Method(
        name="mcts", label="m", options={"training": {"problems": 20, "generations": 1, "epochs": 6}}
    )
    given = [random_problem(rng, tasks, 4) for tasks in (2, 20, 20)]
    facts = train(Settings(), method, tmp_path / "w.safetensors", shares.append, given)
    assert facts["problems searched"].startswith("20, 2 of them")
    assert shares == sorted(shares) and shares[-1] == 1
    trained, unpriced = prior.load(tmp_path / "w.safetensors"), [lessons(seed)[1] for seed in range(8)]
    before, after = network_with({name: 0 * array for name, array in trained.items()}), network_with(trained)
    assert sum(map(after.cross_entropy, unpriced)) < 0.9 * sum(map(before.cross_entropy, unpriced))


def test_only_a_tree_search_can_be_trained(tmp_path):
    with pytest.raises(SettingError, match="has no prior to train"):
        train(Settings(), Method(name="greedy", label="greedy"), tmp_path / "w", print, [])


@pytest.mark.parametrize(
    ("purpose", "changed", "message"),
    [
        ("another use", {}, "holds weights for another use"),
        (prior.PURPOSE, {"shared1.bias": np.zeros(3)}, "shape"),
    ],
)
def test_other_weights_are_refused(tmp_path, purpose, changed, message):
    weights.save(tmp_path / "w", purpose, prior.load(prior.SHIPPED) | changed)
    with pytest.raises(InputError, match=message):
        prior.load(tmp_path / "w")
