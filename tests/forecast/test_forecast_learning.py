import numpy as np
import pytest

torch = pytest.importorskip("torch")

from vecsim.forecast import dgql_training, gan, paper_training  # noqa: E402
from vecsim.learning.networks import seeded  # noqa: E402
from vecsim.learning.replay import Batch  # noqa: E402
from vecsim.learning.settings import DqnSettings  # noqa: E402


def test_the_q_network_forecasts_the_median_of_a_skewed_load(run, meter, daily):
    # Ridge forecasts the mean, which the spikes lift by 4.
    load = daily(60) + 40 * (np.random.default_rng(1).random(1440) < 0.1)
    file = meter(load)
    learned = run(
        file, {"name": "dqn", "networks": 1, "hidden": 32, "levels": 101, "weight_decay": 6, "dropout": 0.1}
    )
    errors = learned.tables["forecasts"]["forecast"] - learned.tables["forecasts"]["truth"]
    assert abs(np.median(errors)) < 1
    assert learned.row["mae"] < 0.85 * run(file, "ridge").row["mae"]


@pytest.mark.parametrize("name", ["gql", "dgql-paper"])
def test_the_papers_learners_master_a_cycle(run, meter, name):
    forecaster = {"name": name, "levels": 4, "episodes": 25, "generated": 0}
    result = run(meter(np.resize([10.0, 40, 20, 30], 400)), forecaster, horizon="3 h")
    assert result.row["mae"] == pytest.approx(0)
    rewards = result.tables["episodes"]["reward"]
    assert rewards[0] < -200 < -30 < rewards[-5:].mean()


def test_the_table_follows_the_rule_of_q_learning():
    learner = paper_training.TableLearner(
        paper_training.QTable(window=1, levels=3), DqnSettings(discount=0.5, learning_rate=0.95, device="cpu")
    )
    learner.network.table[:] = torch.tensor([[-1.0, -2, -3], [-4, -5, -6], [-9, -7, -8]])
    learner.update(Batch(np.array([[-1.0]]), np.array([2]), np.array([-0.5]), np.array([[1.0]])))
    assert learner.network.table[0].tolist() == pytest.approx([-1, -2, -3 + 0.95 * (-0.5 + 0.5 * -7 + 3)])


@pytest.mark.parametrize(
    "forecaster",
    [
        {"name": "dgql", "networks": 1, "epochs": 1, "hidden": 8},
        {"name": "dgql-paper", "episodes": 6, "gan_every": 2},
    ],
)
def test_the_second_pool_and_the_rru_reach_the_learner(run, meter, daily, hasty, forecaster):
    file = meter(daily())
    options = ({"generated": 0}, {"generated": 0.5, "rru": False}, {"generated": 0.5})
    results = [run(file, forecaster | each) for each in options]
    assert len({result.row["mae"] for result in results}) == 3
    assert ["samples" in result.tables for result in results] == [False, True, True]


def test_generated_samples_keep_their_spread_and_the_rru_fits_outcomes_to_states():
    rng = np.random.default_rng(0)
    states = rng.normal(size=(2000, 20))
    real = np.column_stack([states, np.abs(states[:, 0]) + rng.normal(0, 0.1, 2000)]).astype("f")
    misfit = {}
    for rectified in (False, True):
        with seeded(0):
            model = gan.Gan(real, outcomes=1, rectified=rectified)
            model.train(real, 250)
            made = model.generate(2000)
        assert np.median(made.std(axis=0)) == pytest.approx(1, abs=0.2)
        misfit[rectified] = np.sqrt(np.mean((made[:, -1] - np.abs(made[:, 0])) ** 2))
    assert 0.05 < misfit[True] < 0.5 * misfit[False]


def test_relative_entropy_is_that_of_two_normal_distributions():
    sample = torch.tensor([[0.5], [1.0], [4.0]])
    fitted, standard = (
        torch.distributions.Normal(sample.mean(), sample.std()),
        torch.distributions.Normal(0, 1),
    )
    expected = torch.distributions.kl_divergence(fitted, standard)
    assert gan.relative_entropy(sample).item() == pytest.approx(expected.item(), rel=1e-4)


def test_luck_seldom_lets_generated_samples_in():
    first, second = np.random.default_rng(0).exponential(size=(2, 200, 500))
    assert np.mean([dgql_training.clearly_lower(*pair) for pair in zip(first, second, strict=True)]) < 0.08
    assert dgql_training.clearly_lower(0.9 * first[0], first[0])
