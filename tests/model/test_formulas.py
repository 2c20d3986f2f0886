import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from vecsim.model import radio
from vecsim.model.energy import compute_j, compute_s
from vecsim.model.hardware import fit_quality
from vecsim.model.profile import Intensity, Profile
from vecsim.model.streams import Streams
from vecsim.model.utility import QOC, QOE, QOS, Scale, guided_value

PAPER = radio.Radio(bandwidth_hz=1e7, snr_at_1_m=10 ** ((26 + 174 - 70) / 10), exponent=4, threshold=1)


@pytest.mark.parametrize(
    ("distance_m", "snr_db", "rate_mbps", "loss"),
    [(100, 50.00, 157.77, 0.00001), (250, 34.08, 104.94, 0.00039), (500, 22.04, 65.39, 0.00623)],
)
def test_the_radio_at_the_papers_settings(distance_m, snr_db, rate_mbps, loss):
    assert 10 * math.log10(radio.mean_snr(PAPER, distance_m)) == pytest.approx(snr_db, abs=0.005)
    assert radio.rate_and_loss(PAPER, distance_m, 0)[0] / 1e6 == pytest.approx(rate_mbps, abs=0.005)
    assert radio.rate_and_loss(PAPER, distance_m, 0)[1] == pytest.approx(loss, abs=5e-6)


def test_a_whole_pass_and_the_reference_distance():
    assert radio.crossing_rate_bps(PAPER, 1000, 5) / 1e6 == pytest.approx(121.81, abs=0.005)
    assert radio.mean_snr(PAPER, 0) == radio.mean_snr(PAPER, 5)
    assert radio.rate_and_loss(PAPER, radio.reach_m(PAPER, 1, 0.01), 0)[1] == pytest.approx(0.01)


@given(st.floats(-28, 150))
def test_the_mean_rate_is_the_exponential_integral(snr_db):
    x = 10 ** (-snr_db / 10)
    assert radio.mean_rate_bps(1, 1 / x) == pytest.approx(
        math.exp(x) * special.exp1(x) / math.log(2), rel=1e-7
    )


def test_three_megabits_on_one_thread():
    assert compute_j(3e9, 1e-28, 2.5e9, 1) == pytest.approx(1.875)
    assert compute_s(3e9, 2.5e9, 1) == pytest.approx(1.2)


def test_only_qoc_sees_content_and_scores_are_clipped():
    scale = Scale(0.5, 0.5, energy_reference_j=4, content_reference=10)
    assert guided_value(scale, QOC, 1, 5, 0.2) == 0.375 + 0.25
    assert guided_value(scale, QOS, 1, 5, 0.2) == 0.375 + 0.4
    assert guided_value(scale, QOE, 1, 5, 0.25) == pytest.approx(0.375 + 0.5 / (1 + math.exp(-2)))
    assert guided_value(scale, QOC, 9, 99, 0.2) == 0.5
    assert guided_value(scale, QOS, 4, 5, 7) == 0
    assert guided_value(scale, QOS, 4, 5, 0) == guided_value(scale, QOE, 4, 5, 0) == 0.5


def test_a_profile_repeats_and_maps_points_to_times():
    times, factors = Profile(((2.0, 0.0), (3.0, 4.0)), period_s=5).until(9)
    assert (times.tolist(), factors.tolist()) == ([0, 2, 3, 5, 7, 8], [1, 0, 4, 1, 0, 4])
    assert Intensity(times, factors, 9).times_of(np.array([1, 4, 11, 14, 17.0])).tolist() == [1, 3.5, 6, 8.5]


def test_streams_differ_by_seed_replication_and_name_alone():
    draws = [
        Streams(s, r)(*name).random() for s in (0, 1) for r in (0, 1) for name in (["a"], ["b"], ["a", "b"])
    ]
    assert len(set(draws)) == len(draws)
    assert Streams(1, 1)("a", "b").random() == draws[-1]


def test_the_hardware_fit_predicts_rows_that_it_was_not_given():
    rng = np.random.default_rng(1)
    figures = np.exp(rng.uniform(0, 4, (80, 3)))
    accuracy = 0.3 + 0.6 * special.expit(np.log(figures) @ (0.8, 0.1, 0.5) - 2.5)
    predict = fit_quality(figures[:50], accuracy[:50] + rng.normal(0, 0.005, 50))
    assert np.abs(predict(figures[50:]) - accuracy[50:]).mean() < 0.01
