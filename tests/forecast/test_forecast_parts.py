from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vecsim.forecast import intervals
from vecsim.forecast.features import Layout
from vecsim.forecast.fitted import sample_table
from vecsim.forecast.series import Series

START = np.datetime64("2024-01-01T00:00:00")


@given(
    step_s=st.sampled_from([420, 900, 3600, 86400]),
    origin=st.integers(0, 1499),
    lead=st.integers(1, 400),
    training=st.integers(40, 1500),
)
def test_a_state_is_the_same_without_the_future(step_s, origin, lead, training):
    rng = np.random.default_rng(origin)
    values, extra = np.where(rng.random((2, 1500)) < 0.1, np.nan, rng.normal(size=(2, 1500)))
    whole = Series("load", START, step_s, values, {"heat": extra})
    past = replace(whole, values=values[: origin + 1], extras={"heat": extra[: origin + 1]})
    layout, where = Layout.of(whole, training), (np.array([origin]), np.array([lead]))
    np.testing.assert_array_equal(
        np.hstack(layout.states(whole, *where)), np.hstack(layout.states(past, *where))
    )

    # Nor does it read further back than it says.
    values, extra = values.copy(), extra.copy()
    values[: max(origin - layout.look_back, 0)] = extra[: max(origin - layout.look_back, 0)] = 99
    recent = replace(whole, values=values, extras={"heat": extra})
    np.testing.assert_array_equal(
        np.hstack(layout.states(whole, *where)), np.hstack(layout.states(recent, *where))
    )


def test_half_widths_are_the_quantiles_of_each_hour():
    hours = np.resize(np.arange(24), 240_000)
    deviation = 1 + hours / 8
    errors = np.abs(np.random.default_rng(0).normal(0, deviation))
    assert intervals.half_widths(errors, hours, 0.9, 0) == pytest.approx(1.645 * deviation[:24], rel=0.03)


@pytest.mark.parametrize("lead", [1, 24])
@pytest.mark.parametrize("growth", [0.3, 1, 3])
def test_coverage_holds_when_errors_change_after_validation(lead, growth):
    errors, widths = np.abs(np.random.default_rng(0).normal(0, growth, 5000)), np.full(5000, 1.645)
    factors = intervals.factors(np.arange(5000), lead, errors, widths, 0.9)
    assert (factors[:lead] == 1).all()
    assert np.mean(errors <= widths * factors) == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("lead", [24, 96])
def test_intervals_catch_up_within_a_few_horizons(lead):
    errors, widths = np.abs(np.random.default_rng(0).normal(0, 2, 12 * lead)), np.full(12 * lead, 1.645)
    factors = intervals.factors(np.arange(12 * lead), lead, errors, widths, 0.9)
    assert np.mean((errors <= widths * factors)[3 * lead :]) == pytest.approx(0.9, abs=0.03)


def test_intervals_do_not_overshoot_at_the_longest_horizon():
    errors, widths = np.abs(np.random.default_rng(0).normal(0, 3, 14_400)), np.full(14_400, 1.645)
    assert intervals.factors(np.arange(14_400), 1440, errors, widths, 0.9).max() < 1.5 * 3


def test_the_samples_drawn_come_from_every_hour_and_keep_their_pairs():
    hours = np.arange(24_000) % 24
    table = sample_table((hours, -hours), (hours[:10], -hours[:10]))
    assert set(table["last_change"][table["source"] == "real"]) == set(range(24))
    assert np.array_equal(table["last_change"], -table["next_change"])
