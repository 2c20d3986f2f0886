import pytest

from vecsim.errors import SettingError
from vecsim.scenario.settings import validate
from vecsim.scenario.video import Video


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [
        "in/b.MP4",
        "in/a.mkv",
        "in/._a.mkv",
        "in/notes.md",
        "gt/A.xml",
        "gt/b/gt/gt.txt",
        "none/x.md",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()


def test_a_folder_stands_for_its_videos_and_annotations_go_by_name():
    video = validate(Video, {"file": "in", "annotations": "gt"})
    assert [path.name for path in video.paths] == ["a.mkv", "b.MP4"]
    assert [path.name for path in video.annotations] == ["A.xml", "gt.txt"]
    assert video.files() == sorted([*video.paths, *video.annotations])


def test_short_forms():
    assert validate(Video, "in") == validate(Video, ["in/a.mkv", "in/b.MP4"])
    assert validate(Video, {"file": "in", "classes": {"a": "HOG"}}).classes["a"].model == "hog"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"file": "none"}, "file: there is no video in"),
        ({"file": "nowhere.mp4"}, "file: there is no file"),
        ({"annotations": "gt/A.xml"}, "annotations: give one file for each of the 2 videos"),
        ({"annotations": "none"}, "annotations: .* needs exactly one of a.xml"),
        ({"annotations": "gt", "reference": "hog"}, "reference: the annotations are the truth"),
        ({"clip": 2}, "clip: 2 needs a unit"),
        ({"start": "4 s", "end": "4 s"}, "end: must be later"),
        ({"importance": "keyframes"}, "importance: .*did you mean 'key-frames'"),
        ({"classes": {"a": "yolo"}}, "classes.a.model: unknown value 'yolo'"),
        ({"classes": {"a": {"model": "hog", "weights": "none"}}}, "classes.a.weights: only the model 'detr'"),
        ({"classes": {"a": {"model": "detr", "weights": "none"}}}, "classes.a.weights: .* with config.json"),
        ({"classes": {"a": {"model": "detr", "threshold": 90}}}, "classes.a.threshold: must be at least"),
        ({"classes": {"a": {"model": "hog", "stride": 0}}}, "classes.a.stride: must"),
    ],
)
def test_a_mistake_is_named(keys, message):
    with pytest.raises(SettingError, match=message):
        validate(Video, {"file": "in"} | keys)
