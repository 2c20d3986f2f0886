import warnings

import numpy as np
import pandas as pd
import pytest

import vecsim
from tests.envs.roads import BUSY, SLICED
from vecsim.errors import InputError
from vecsim.model.control import Allocation
from vecsim.scenario.settings import Method
from vecsim.schedulers import registry
from vecsim.schedulers.policy import Policy
from vecsim.study import Job
from vecsim.world import study

gymnasium = pytest.importorskip("gymnasium")
pytest.importorskip("vecsim.envs")
pytestmark = pytest.mark.usefixtures("own_folder")
NAME = "vecsim/Offloading-v0"

EVERYTHING = {
    "vehicles.computer": {"frequency": "2 GHz", "speeds": [1.0, 0.7, 0.4]},
    "vehicles.v2v": {"range": "200 m", "neighbours": 2},
    "cloud": {"threads": 8, "threads_per_task": 2, "frequency": "3 GHz"},
    "servers.threads_per_task": 1,
    "rsus.radius": "400 m",
    "decisions": {"scope": "region", "reach": 2, "max_energy": "2 J"},
}
EVENTS = {
    "servers.discipline": "edf",
    "servers.queue_limit": 3,
    "radio.sharing": "equal",
    "tasks.frames.split": 2,
    "faults": {"servers": {"up": {"exponential": "3 s"}, "down": "1 s"}, "retries": 1},
}


def make(scenario=BUSY, overrides=(), **options):
    return gymnasium.make(NAME, scenario=scenario, overrides=overrides, **options)


def play(env, act, **reset):
    """The observations, the rewards, and how the episode ended."""
    observation, info = env.reset(**reset)
    observations, rewards, ended = [observation], [], [False]
    while not any(ended):
        observation, reward, *ended, info = env.step(act(observation, info["action_mask"]))
        observations.append(observation)
        rewards.append(reward)
    return np.array(observations), np.array(rewards), ended


def following(env, name):
    """A scheduler's plans, as actions."""
    env, state = env.unwrapped, {"plan": {}}

    def act(observation, mask):
        if "scheduler" not in state:
            state["scheduler"] = registry.build(Method(name=name, label=name), env.streams("scheduler"))
        if not state["plan"]:
            state["plan"] = dict(enumerate(state["scheduler"].decide(env.problem)))
        return env.action_for(state["plan"].pop(env.task))

    return act


def run_records(env, name, replication, folder):
    job = Job(env.unwrapped.settings, Method(name=name, label=name), replication, folder / "tasks.parquet")
    study.run(job)
    return pd.read_parquet(job.records)


def last_allowed(observation, mask):
    return np.flatnonzero(mask)[-1]


@pytest.mark.parametrize("overrides", [{}, EVERYTHING, EVENTS])
def test_passes_gymnasiums_checker(overrides):
    from gymnasium.utils.env_checker import check_env

    with warnings.catch_warnings():
        warnings.simplefilter("error")
        check_env(make(BUSY, overrides).unwrapped)


@pytest.mark.parametrize(
    ("name", "overrides"),
    [
        ("nearest", {}),
        ("priced", {}),
        ("random", EVERYTHING),
        ("earliest-finish", EVERYTHING),
        ("round-robin", EVENTS),
    ],
)
def test_a_rule_gives_the_task_records_of_a_run(name, overrides, tmp_path):
    env = make(BUSY, overrides, keep_tasks=True, allow_late=name not in ("priced", "earliest-finish"))
    for replication, seed in enumerate([BUSY["seed"], None]):
        observations, *_ = play(env, following(env, name), seed=seed)
        tasks = env.unwrapped.tasks()
        assert len(tasks) > 50 and (tasks["outcome"] == "on_time").any()
        pd.testing.assert_frame_equal(tasks, run_records(env, name, replication, tmp_path), check_exact=True)
        assert all(map(env.observation_space.contains, observations))


def test_control_gives_the_task_records_of_a_controller(tmp_path):
    controller = registry.build(Method(name="load-shares", label="load"), np.random.default_rng(0))
    env = make(SLICED, keep_tasks=True, control=controller.control)
    play(env, following(env, "priced"), seed=BUSY["seed"])
    pd.testing.assert_frame_equal(env.unwrapped.tasks(), run_records(env, "load-shares", 0, tmp_path))


@pytest.mark.parametrize("overrides", [{}, EVENTS])
def test_rewards_sum_to_the_utility_of_the_tasks(overrides):
    env = make(BUSY, overrides | {"warmup": "0 s"}, keep_tasks=True)
    rewards = play(env, following(env, "earliest-finish"), seed=1)[1]
    assert rewards.sum() == pytest.approx(env.unwrapped.tasks()["utility"].sum()) and rewards.sum() > 1


def test_planned_rewards_are_earned_where_nothing_is_left_to_chance():
    certain = {"radio": {"model": "fixed", "rate": "100 Mbit/s", "sharing": "none"}, "rsus.radius": "2 km"}
    earned, planned = (
        play(env := make(BUSY, certain, reward=reward), following(env, "greedy"), seed=1)[1]
        for reward in ("earned", "planned")
    )
    assert planned.sum() == pytest.approx(earned.sum())
    assert np.count_nonzero(planned) > np.count_nonzero(earned)  # which pays a batch at its last task


def test_a_task_that_a_full_queue_sends_back_is_paid_for_once():
    changes = {"radio": {"model": "ideal"}, "servers.queue_limit": 1, "tasks.frames.burst": 8}
    earned, planned = (
        play(make(BUSY, changes | {"warmup": "0 s"}, reward=reward), last_allowed, seed=1)[1]
        for reward in ("earned", "planned")
    )
    assert planned.sum() == pytest.approx(earned.sum()) and planned.min() < 0


def test_a_policy_as_a_scheduler_does_what_it_did_in_the_environment():
    env = make(BUSY, EVERYTHING, keep_tasks=True, allow_late=True)
    scores = np.random.default_rng(0).normal(size=(env.action_space.n, *env.observation_space.shape))

    def act(observation, mask):  # leans on every feature, and takes masked actions too
        return (np.sin(20 * scores @ observation) + 0.5 * mask).argmax()

    play(env, act, seed=BUSY["seed"])
    run = vecsim.run(BUSY, EVERYTHING, schedulers=[Policy(act, env.unwrapped.shape)], jobs=1).tasks
    assert run["server"].nunique() > 4
    for column in ("server", "speed", "latency_s", "utility"):
        assert np.array_equal(run[column], env.unwrapped.tasks()[column], equal_nan=True)


def test_a_masked_action_rejects():
    env = make(shape=(5, 2))  # there is no fifth computer
    masked, rejected = (play(env, lambda *_, action=action: action, seed=1) for action in (10, 0))
    assert np.array_equal(masked[0], rejected[0]) and not masked[1].any()


def test_late_options_are_masked_unless_allowed():
    outcomes = []
    for allow_late in (False, True):
        play(env := make(keep_tasks=True, allow_late=allow_late), last_allowed, seed=1)
        outcomes.append((env.unwrapped.tasks()["outcome"] == "late").mean())
    assert outcomes[0] < 0.05 and outcomes[1] > 0.5
    with pytest.raises(InputError, match="allow_late=True"):
        play(env := make(), following(env, "nearest"), seed=1)


def test_the_mask_comes_in_both_forms():
    env = make(BUSY, EVERYTHING)

    def act(observation, mask):
        assert np.array_equal(env.unwrapped.action_masks(), mask == 1)
        assert np.array_equal(env.unwrapped.options[1:] >= 0, mask[1:])
        return env.action_space.sample(mask)

    env.action_space.seed(0)
    assert len(play(env, act, seed=1)[1]) > 50


def test_a_time_limit_truncates_and_the_end_of_the_tasks_terminates():
    observations, _, ended = play(env := make(), last_allowed, seed=1)
    assert ended == [False, True] and observations[-1].any()
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    _, rewards, ended = play(make(BUSY, {"tasks.frames.rate": None, "tasks.frames.at": "2 s"}), last_allowed)
    assert ended == [True, False] and len(rewards) == 60


def test_an_episode_without_tasks_is_one_empty_step():
    _, rewards, ended = play(make(BUSY, {"tasks.frames.rate": "1e-9/s"}), last_allowed, seed=1)
    assert rewards.tolist() == [0] and any(ended)


def test_seeds_and_replications():
    env = make()
    first, second, again = (play(env, last_allowed, seed=seed)[0] for seed in (7, None, 7))
    assert np.array_equal(first, again) and not np.array_equal(first[:20], second[:20])
    assert np.array_equal(play(env, last_allowed, seed=7, options={"replication": 1})[0], second)


@pytest.mark.parametrize("mode", ["sync", "async"])
def test_vector_environments_play_as_single_ones_and_start_again(mode):
    alone = [play(make(), last_allowed, seed=seed)[0] for seed in (3, 4)]
    envs = gymnasium.make_vec(NAME, 2, mode, scenario=BUSY)
    observations, info = envs.reset(seed=3)
    seen = [observations]
    for _ in range(max(map(len, alone)) + 5):
        observations, *_, info = envs.step([last_allowed(None, mask) for mask in info["action_mask"]])
        seen.append(observations)
    envs.close()
    for k, expected in enumerate(alone):
        assert np.array_equal(np.array(seen)[: len(expected), k], expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "evacuation"}, "needs an offloading scenario"),
        ({"overrides": {"sweep.seed": [1, 2]}}, "has a sweep"),
        ({"reward": "planed"}, "did you mean 'planned'"),
        ({"shape": (0, 2)}, "a shape is two whole numbers"),
        ({"control": lambda demand: Allocation(1.0)}, "radio.slices"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        make(**options)


def test_bad_actions_and_early_records_are_refused():
    env = make(keep_tasks=True).unwrapped
    env.reset(seed=0)
    for action in (-1, 9, 1.5, None):
        with pytest.raises(InputError, match="from 0 to 8"):
            env.step(action)
    with pytest.raises(InputError, match="played to its end"):
        env.tasks()


def test_ppo_of_stable_baselines3_learns_and_beats_random():
    ppo = pytest.importorskip("stable_baselines3").PPO
    overrides = {"duration": "20 s"}
    model = ppo(
        "MlpPolicy", make(BUSY, overrides), n_steps=256, n_epochs=4, gamma=0.8, learning_rate=3e-3, seed=0
    )

    def utility(scheduler=None):
        env = make(BUSY, overrides, keep_tasks=True, allow_late=scheduler == "random")
        play(env, following(env, scheduler) if scheduler else lambda seen, _: model.predict(seen)[0], seed=99)
        return env.unwrapped.tasks()["utility"].mean()

    untrained = utility()
    model.learn(4096)
    print(utility(), untrained, utility("random"))
    assert utility() > 1.15 * max(untrained, utility("random"))
