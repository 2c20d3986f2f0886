import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from tests.video import films
from vecsim.video.inspection import inspect
from vecsim.video.keyframes import GAP_S, key_frames, smoothed


@pytest.mark.parametrize(
    ("name", "codec", "rate", "cuts"),
    [
        ("a.mp4", "libx264", 25, [30, 55, 120, 170]),
        ("a.mp4", "libx264", 10, [1, 47, 51, 199]),
        ("a.mp4", "mpeg4", 30, [100]),
        ("a.avi", "mpeg4", 25, list(range(10, 200, 10))),
        ("a.webm", "libvpx", 60, [64, 128]),
    ],
)
def test_the_key_frames_of_generated_video_are_its_cuts(tmp_path, name, codec, rate, cuts):
    path = films.write(tmp_path / name, films.shots(cuts, 200, seed=rate), rate, codec)
    assert inspect(path)["key_frame_numbers"] == cuts


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "mp4v"), ("a.avi", "MJPG"), ("a.avi", "XVID")])
def test_a_cut_between_colours_of_one_brightness_is_found(tmp_path, name, codec):
    writer = cv2.VideoWriter(str(tmp_path / name), cv2.VideoWriter_fourcc(*codec), 25, (160, 120))
    for colour in (0, 0, 255), (0, 130, 0), (76, 76, 76), (255, 255, 255):
        for _ in range(30):
            writer.write(np.full((120, 160, 3), colour, np.uint8))
    writer.release()
    assert inspect(tmp_path / name)["key_frame_numbers"] == [30, 60, 90]


def test_the_codecs_own_key_frames_are_not_key_frames(tmp_path):
    path = films.write(tmp_path / "a.mp4", films.shots([72], 100, seed=101), 10, "mpeg4")
    assert inspect(path)["key_frame_numbers"] == [72]


def test_a_still_picture_with_grain_has_none(tmp_path):
    still = next(films.shots({}, 1, shape=(240, 320)))
    grain = np.random.default_rng(0).normal(0, 3, (60, 240, 320))
    path = films.write(tmp_path / "a.mp4", (still + grain).clip(0, 255).astype(np.uint8), 25)
    assert inspect(path)["key_frames"] == 0


@given(st.dictionaries(st.integers(1, 99), st.floats(15, 200), min_size=1), st.sampled_from([5, 10, 25, 60]))
def test_weak_cuts_beside_strong_ones_are_found_to_the_frame(strengths, rate):
    difference = np.random.default_rng(0).uniform(1, 1.1, 300)
    for third, strength in strengths.items():
        difference[3 * third] = strength
    assert key_frames(difference, rate).tolist() == [3 * third for third in sorted(strengths)]


def test_calm_footage_has_its_peaks_even_in_a_video_with_cuts():
    time_s = np.arange(3000) / 25
    difference = 1 - 0.5 * np.cos(2 * np.pi * time_s / 4)
    difference[[100, 200]] = 100
    keys = key_frames(difference, 25)
    assert keys[keys > 750].tolist() == list(range(850, 3000, 100))


@given(st.integers(0, 1000), st.integers(1, 400), st.sampled_from([0.5, 10, 30, 240]))
def test_without_cuts_key_frames_are_peaks_and_keep_their_distance(seed, frames, rate):
    difference = np.random.default_rng(seed).uniform(0, 7, frames)
    keys = key_frames(difference, rate)
    assert set(keys) <= set(find_peaks(smoothed(difference, rate))[0])
    assert (np.diff(keys) >= round(GAP_S * rate)).all()


def test_fast_motion_with_every_frame_doubled_has_no_cuts():
    assert len(key_frames(np.tile([0.0, 30.0], 100), 30)) <= 2
