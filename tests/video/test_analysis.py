import shutil
import sys
import tracemalloc

import numpy as np
import pytest

from tests.video import films
from vecsim.errors import InputError
from vecsim.video.analysis import analyse
from vecsim.video.clips import cut
from vecsim.video.inspection import inspect


@pytest.mark.parametrize(
    ("name", "facts"), [("vtest", (795, 768, 576, 79.5, 40)), ("solidWhiteRight", (221, 960, 540, 8.84, 5))]
)
def test_real_clips_are_read_whole(data, name, facts):
    path = data / f"video/{name}.mp4"
    seen = inspect(path)
    assert (seen["frames"], seen["width"], seen["height"], seen["duration_s"], len(seen["clips"])) == facts
    assert 0.99 < seen["size_bit"] / 8 / path.stat().st_size < 1
    assert 0.2 < seen["key_frames"] / seen["duration_s"] < 1
    for total in ("frames", "key_frames", "size_bit"):
        assert sum(clip[total] for clip in seen["clips"]) == seen[total]


@pytest.mark.parametrize("shape", [(40, 60), (401, 603)])
def test_difference_and_foreground_at_any_resolution(tmp_path, shape):
    pictures = np.full((60, *shape), 50, np.uint8)
    pictures[50:, :, : shape[1] // 4] = 150
    footage = analyse(films.write(tmp_path / "a.mkv", pictures, 10, "ffv1", "gray"))
    np.testing.assert_allclose(footage.difference, 25 * 219 / 255 * (np.arange(60) == 50), atol=0.4)
    np.testing.assert_allclose(footage.foreground, 0.25 * (np.arange(60) >= 50), atol=0.01)


def test_objects_are_counted_whatever_their_size_but_specks_are_not(tmp_path):
    pictures = np.zeros((60, 120, 160), np.uint8)
    pictures[50:, 10:90, 10:50] = pictures[50:, 10:16, 80:84] = pictures[50:, 100:102, 100:102] = 200
    footage = analyse(films.write(tmp_path / "a.mkv", pictures, 10, "ffv1", "gray"))
    assert footage.objects.tolist() == [0] * 50 + [2] * 10


@pytest.mark.parametrize("name", ["a.mp4", "a.avi", "a.ts", "a.h264"])
def test_clips_are_even_whatever_times_the_format_keeps(tmp_path, name):
    clips = cut(analyse(films.write(tmp_path / name, films.shots({}, 65), 25)), 0.4)
    assert clips.frames.tolist() == [10] * 6 + [5]
    np.testing.assert_allclose(clips.duration_s, [0.4] * 6 + [0.2])


def test_clips_follow_the_times_of_a_variable_frame_rate(tmp_path):
    ticks = [*range(20), *range(20, 40, 4), *range(80, 90)]
    footage = analyse(films.write(tmp_path / "a.mp4", films.noise(len(ticks)), ticks=ticks))
    assert cut(footage, 2).frames.tolist() == [20, 5, 10]
    assert cut(footage, 2, start_s=2, end_s=8).frames.tolist() == [5]


def test_one_frame_is_a_clip(tmp_path):
    seen = inspect(films.write(tmp_path / "a.mp4", films.noise(1)))
    assert (seen["frames"], seen["key_frames"], seen["duration_s"], len(seen["clips"])) == (1, 0, 0.1, 1)


def test_memory_does_not_hold_pictures(tmp_path):
    def peak(frames):
        path = films.write(tmp_path / f"{frames}.mp4", np.zeros((frames, 240, 320), np.uint8))
        tracemalloc.start()
        analyse(path)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(400) < peak(20) + 380 * 1000


def test_the_cache_goes_by_content(tmp_path, capsys):
    first = analyse(films.write(tmp_path / "a.mp4", films.noise(10)))
    assert capsys.readouterr() == ("", "Analysing a.mp4\n")
    copy = analyse(shutil.copy(first.path, tmp_path / "b.mp4"))
    assert capsys.readouterr() == ("", "")
    assert (copy.codec, copy.width, copy.size_bit.tolist()) == ("h264", 64, first.size_bit.tolist())
    assert analyse(films.write(first.path, films.noise(12))).frames == 12


@pytest.mark.parametrize("kept", [0, 3, 900])
def test_a_damaged_cache_entry_is_made_again(tmp_path, cache_folder, kept):
    path = films.write(tmp_path / "a.mp4", films.noise(10))
    before = inspect(path)
    (entry,) = cache_folder.rglob("*.npz")
    entry.write_bytes(entry.read_bytes()[:kept])
    assert inspect(path) == before


def test_a_cache_that_cannot_be_written_is_named(tmp_path, cache_folder):
    cache_folder.write_text("a file in the way")
    with pytest.raises(InputError, match="set VECSIM_CACHE"):
        analyse(films.write(tmp_path / "a.mp4", films.noise(2)))


def test_a_terminal_gets_a_bar_with_the_name_as_it_is(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    analyse(films.write(tmp_path / "[red].mp4", films.noise(10)))
    out, bar = capsys.readouterr()
    assert out == ""
    assert "[red].mp4" in bar
    assert "100%" in bar
