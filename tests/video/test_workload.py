import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from tests.video import films
from vecsim.errors import InputError
from vecsim.scenario.settings import validate
from vecsim.scenario.video import Video
from vecsim.video import detections
from vecsim.video.workload import clip_table


@pytest.fixture
def street(tmp_path):
    path = films.walkers(tmp_path / "street.mp4", [1, 4, 0, 3])
    return {"file": path, "annotations": path.with_suffix(".txt")}


def table(**keys):
    return clip_table(validate(Video, keys))


def test_people_found_and_quality(street, finder):
    clips = table(**street, classes={"small": "hog", "strong": "detr"})
    assert clips.classes == ("small", "strong")
    assert clips.people.tolist() == [20, 80, 0, 60]
    assert clips.found.T.tolist() == clips.reported.T.tolist() == [[20, 20, 0, 20], [20, 80, 0, 60]]
    assert clips.quality.tolist() == [3 / 8, 1]
    assert clips.notes == ()


def test_a_stride_saves_cycles_and_loses_those_who_walk_out_of_their_box(tmp_path, finder):
    # A box 10 wide has an IoU of 8/12 with itself one frame later, and 6/14 two frames later.
    path = films.walkers(tmp_path / "a.mp4", [2, 1], step=2)
    classes = {str(n): {"model": "detr", "stride": n, "cycles_per_frame": 1e6} for n in (1, 2, 3, 50)}
    clips = table(file=path, annotations=path.with_suffix(".txt"), classes=classes)
    assert clips.found.tolist() == [[40, 40, 28, 4], [20, 20, 14, 2]]
    assert clips.cycles.tolist() == [[20e6, 10e6, 7e6, 1e6]] * 2
    assert finder.looks == 40


def test_cost_is_cpu_time_by_the_clock_and_is_measured_once(street, finder, monkeypatch):
    ticks = iter(np.arange(1000) * 0.004)
    monkeypatch.setattr(detections.time, "thread_time", lambda: next(ticks))
    assert table(**street, classes={"a": "hog"}).cycles == pytest.approx(20 * 0.004 * 2.5e9)
    monkeypatch.setattr(detections.time, "thread_time", None)
    assert table(**street, classes={"a": "hog"}, clock="1 GHz").cycles == pytest.approx(20 * 0.004 * 1e9)


def test_a_threshold_above_the_scores_finds_nobody_yet_quality_is_above_zero(street, finder):
    clips = table(**street, classes={"a": {"model": "detr", "threshold": 0.99}})
    assert not clips.found.any()
    assert 0 < clips.quality[0] < 1e-3
    assert clips.notes == ("The class 'a' finds nobody in the video.",)


def test_without_annotations_the_strong_detector_is_the_truth_and_a_note_says_so(street, finder):
    clips = table(file=street["file"], classes={"small": "hog"})
    assert clips.people.tolist() == [20, 80, 0, 60]
    assert clips.quality.tolist() == [3 / 8]
    assert "no annotations" in clips.notes[0]
    assert "DETR" in clips.notes[0]


def test_without_classes_no_detector_runs(street, finder):
    clips = table(**street)
    assert (clips.people, clips.found.shape, finder.looks) == (None, (4, 0), 0)


@pytest.mark.parametrize("signal", ["key-frames", "motion", "foreground", "objects", "equal", "shuffled"])
def test_what_a_scheduler_sees_does_not_depend_on_who_is_annotated_where(street, finder, tmp_path, signal):
    (tmp_path / "other.txt").write_text("45,1,1,1,5,5")
    keys = {"importance": signal, "classes": {"a": "hog"}}
    one, other = (
        table(**street, **keys),
        table(file=street["file"], annotations=tmp_path / "other.txt", **keys),
    )
    assert one.people.tolist() != other.people.tolist()
    for seen in ("size_bit", "importance", "cycles"):
        np.testing.assert_array_equal(getattr(one, seen), getattr(other, seen))
    assert len(set(one.cycles[:, 0])) == 1


@pytest.mark.parametrize("signal", ["key-frames", "motion", "foreground"])
def test_importance_is_on_one_scale_across_videos(tmp_path, signal):
    calm = films.write(tmp_path / "a.mp4", films.shots({}, 40))
    busy = films.write(tmp_path / "b.MP4", films.shots(range(3, 40, 6), 40))
    alone = [table(file=path, importance=signal).importance for path in (calm, busy)]
    both = table(file=tmp_path, importance=signal)
    assert both.importance.tolist() == [*alone[0], *alone[1]]
    assert both.file.tolist() == [0, 0, 1, 1]
    assert 0 < alone[0].min() <= alone[0].max() < alone[1].min() <= alone[1].max() <= 1


def test_the_control_has_the_same_values_in_another_order(tmp_path):
    path = films.write(tmp_path / "a.mp4", films.shots([5, 12, 25, 62, 68, 75], 160))
    real = table(file=path).importance.tolist()
    assert real == pytest.approx([0.6, 0.4, 0.2, 0.8, 0.2, 0.2, 0.2, 0.2])
    controls = [table(file=path, importance="shuffled", shuffle_seed=seed) for seed in range(3)]
    assert all(sorted(control.importance) == sorted(real) for control in controls)
    assert len({tuple(real), *(tuple(control.importance) for control in controls)}) == 4
    assert "control" in controls[0].notes[-1]


def test_the_oracle_knows_the_counts_and_says_so(street):
    clips = table(**street, importance="oracle")
    assert clips.importance.tolist() == [0.25, 1, 0.01, 0.75]
    assert "oracle" in clips.notes[-1]


def test_a_part_of_the_video_costs_only_its_frames(street, finder):
    clips = table(**street, start="2 s", end="6 s", classes={"a": "detr"})
    assert (clips.start_s.tolist(), clips.found[:, 0].tolist(), finder.looks) == ([2, 4], [80, 0], 40)


def test_interrupted_detection_goes_on_where_it_was(street, finder, monkeypatch):
    monkeypatch.setattr(detections, "SAVE_EVERY_S", 0)
    finder.interrupt_at = 30
    with pytest.raises(KeyboardInterrupt):
        table(**street, classes={"a": "detr"})
    finder.interrupt_at = None
    assert table(**street, classes={"a": "detr"}).reported[:, 0].tolist() == [20, 80, 0, 60]
    assert finder.looks == 80


def test_parallel_workers_share_one_measurement(street, finder):
    with ThreadPoolExecutor(3) as pool:
        tables = list(pool.map(lambda name: table(**street, classes={name: "hog"}), "abc"))
    assert finder.looks == 80
    assert len({clips.cycles.tobytes() for clips in tables}) == 1


def test_a_changed_file_is_noticed_within_a_process(street, tmp_path):
    assert len(table(**street).size_bit) == 4
    shutil.copy(films.walkers(tmp_path / "short.mp4", [1]), street["file"])
    assert len(table(**street).size_bit) == 1


def test_inputs_that_leave_nothing_to_measure_are_refused(street, finder):
    with pytest.raises(InputError, match="the footage lasts 8 s"):
        table(**street, start="9 s")
    with pytest.raises(InputError, match="annotations have no people"):
        table(**street, start="4 s", end="6 s", classes={"a": "hog"})
    street["annotations"].write_text("81,1,1,1,5,5")
    with pytest.raises(InputError, match=r"annotates 81 frames, but street\.mp4 has 80"):
        table(**street, classes={"a": "hog"})


@pytest.mark.parametrize("box", ["900,40,30,80", "0.5,0.5,0.1,0.3"])
def test_annotations_on_another_scale_are_refused(street, box):
    street["annotations"].write_text(f"1,1,{box}")
    with pytest.raises(InputError, match="does not fit the 128 x 128 pixels"):
        table(**street, classes={"a": "hog"})
