import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from vecsim.experiment import statistics
from vecsim.study import Metric

SCORE = Metric("score", "Score", better="higher")


def table(samples):
    """From {(point, method): values}."""
    keys = [(*key, index) for key, values in samples.items() for index in range(len(values))]
    index = pd.MultiIndex.from_tuples(keys, names=["point", "method", "replication"])
    return pd.DataFrame({"score": np.concatenate(list(samples.values()))}, index)


def differences(samples, metric=SCORE, paired=True):
    workloads = {key: "same" if paired else key[1] for key in samples}
    return statistics.differences(table(samples), [metric], "base", workloads)


@given(st.integers(0, 999), st.integers(2, 30))
def test_an_interval_is_scipys(seed, count):
    values = np.random.default_rng(seed).lognormal(size=count)
    row = statistics.summarise(table({(0, "a"): values})).iloc[0]
    interval = stats.ttest_1samp(values, 0).confidence_interval()
    assert (row.score - row.score_ci95, row.score + row.score_ci95) == pytest.approx(interval)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("paired", [True, False])
def test_differences_are_scipys_at_the_corrected_level(seed, paired):
    rng = np.random.default_rng(seed)
    sizes = {"z": 4, "base": 6, "b": 9}
    samples = {(p, name): rng.normal(n / 4, n / 6, n) for p in (1, 0) for name, n in sizes.items()}
    found = differences(samples, paired=paired)
    assert list(found.index) == [(1, "z"), (1, "b"), (0, "z"), (0, "b")]
    for (point, name), row in found.iterrows():
        mine, base = samples[point, name], samples[point, "base"]
        pairs = min(len(mine), len(base))
        if paired:
            test = stats.ttest_rel(mine[:pairs], base[:pairs])
        else:
            test = stats.ttest_ind(mine, base, equal_var=False)
        assert (row.low, row.high) == pytest.approx(test.confidence_interval(1 - 0.05 / 4))
        assert row.p_value == pytest.approx(min(4 * test.pvalue, 1))
        assert (row.verdict == statistics.NO_DIFFERENCE) == (row.p_value >= 0.05)
        assert row.paired == paired


def test_among_equal_methods_one_experiment_in_twenty_finds_a_difference():
    rng, experiments = np.random.default_rng(0), 60
    keys = [(point, name) for point in range(5) for name in ("base", "a", "b", "c")]
    verdicts = (differences({key: rng.normal(size=5) for key in keys}).verdict for _ in range(experiments))
    fooled = sum((verdict != statistics.NO_DIFFERENCE).any() for verdict in verdicts)
    assert fooled <= stats.binom.ppf(0.995, experiments, 0.05)  # uncorrected, about 28 would be


def test_pairing_finds_what_the_spread_between_replications_hides():
    rng = np.random.default_rng(1)
    base = rng.normal(0, 10, 5)
    samples = {(0, "base"): base, (0, "a"): base + rng.normal(1, 0.1, 5)}
    assert differences(samples).verdict.item() == "better"
    assert differences(samples, Metric("score", "Cost", better="lower")).verdict.item() == "worse"
    assert differences(samples, Metric("score", "Size")).verdict.item() == "higher"
    assert differences(samples, paired=False).verdict.item() == statistics.NO_DIFFERENCE


@pytest.mark.parametrize("paired", [True, False])
def test_one_replication_gives_no_interval_and_no_verdict(paired):
    samples = {(0, "base"): [1.0], (0, "a"): [9.0]}
    row = differences(samples, paired=paired).iloc[0]
    assert (row.difference, row.verdict) == (8, statistics.TOO_FEW)
    assert np.isnan([row.low, row.high, row.p_value]).all()
    assert statistics.summarise(table(samples)).score_ci95.isna().all()


@pytest.mark.parametrize("paired", [True, False])
def test_rounding_is_not_a_difference(paired):
    samples = {(0, "base"): [0.3] * 4, (0, "a"): [0.1 + 0.2] * 4, (0, "b"): [0.4] * 4}
    assert list(differences(samples, paired=paired).verdict) == [statistics.NO_DIFFERENCE, "better"]


def test_a_value_that_is_missing_drops_its_pair_only():
    row = differences({(0, "base"): [1, np.nan, 2, 3], (0, "a"): [2, 50, 3.5, 4]}).iloc[0]
    assert (row.replications, row.difference) == (3, pytest.approx(3.5 / 3))


def test_the_baseline_alone_has_no_differences():
    assert differences({(0, "base"): [1.0, 2.0]}).empty


def test_intervals_cover_the_true_mean_latency_of_an_mm1_queue(run):
    changes = {"duration": "600 s", "warmup": "40 s", "replications": 3}
    summary = run(changes, schedulers="nearest", sweep={"seed": range(60)}).summary
    covered = ((summary.latency_mean_s - 2.0).abs() <= summary.latency_mean_s_ci95).sum()
    assert covered >= 52  # 95% of 60 is 57, and falls below 52 once in 350 times
    assert summary.latency_mean_s_ci95.median() < 1.2  # and not by being wide
