import numpy as np
import pytest

from tests.video import films
from vecsim.report import style
from vecsim.report.video import MOST_PICTURES, overview


@pytest.fixture
def drawn(tmp_path, monkeypatch):
    monkeypatch.setenv("VECSIM_CACHE", str(tmp_path))
    pictures = list(films.shots([7, 45], 60))
    path = films.write(tmp_path / "$a_$.mp4", pictures)

    def draw(clip_s):
        with style.theme():
            return pictures, overview(path, clip_s)

    return draw


def test_the_curve_marks_the_cuts_and_the_sheet_shows_them(drawn):
    pictures, figure = drawn(2)
    assert figure.axes[0].lines[-1].get_xdata() == pytest.approx([0.7, 4.5])
    cells = [axes for axes in figure.axes if axes.images]
    assert [cell.get_title("left") for cell in cells] == ["0 s, 1 key", "2 s, 0 key", "4 s, 1 key"]
    for cell, frame in zip(cells, (7, 30, 45), strict=True):
        assert np.abs(cell.images[0].get_array()[..., 0] - pictures[frame].astype(int)).mean() < 4


def test_a_long_video_gets_a_sheet_of_bounded_size(drawn):
    assert sum(len(axes.images) for axes in drawn(0.1)[1].axes) == MOST_PICTURES
