import json
import sys

import cv2
import numpy as np
import pytest

from vecsim.errors import InputError
from vecsim.readers.annotations import read_annotations
from vecsim.readers.video import VideoFile
from vecsim.scenario.video import Detector
from vecsim.video.detectors import running
from vecsim.video.matching import iou


@pytest.fixture(scope="module")
def street(data):
    with VideoFile(data / "video/vtest.mp4") as video:
        return next(iter(video)).rgb(), read_annotations(data / "video/PETS2009-S2L1.xml").within(0)


@pytest.fixture
def tiny_detr(tmp_path):
    transformers = pytest.importorskip("transformers")
    backbone = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4)
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 3}
    config = transformers.DetrConfig(backbone_config=backbone, id2label={0: "car", 1: "Person"}, **sizes)
    model = transformers.DetrForObjectDetection(config)
    for head, bias in (model.class_labels_classifier, [0, 9, 0]), (model.bbox_predictor.layers[-1], [0] * 4):
        head.weight.data.zero_()
        head.bias.data = head.bias.new_tensor(bias)
    model.save_pretrained(tmp_path / "detr")
    return tmp_path / "detr"


def look(picture, **keys):
    with running(Detector(**keys)) as detector:
        return detector(picture)


def test_hog_boxes_fit_annotated_people(street):
    picture, people = street
    threads = cv2.getNumThreads()
    boxes, _ = look(picture, model="hog", height=864)
    assert np.median(iou(people, boxes).max(axis=1)) > 0.5
    assert cv2.getNumThreads() == threads


def test_hog_finds_nobody_in_a_picture_smaller_than_its_window():
    assert look(np.zeros((48, 64, 3), np.uint8), model="hog")[0].shape == (0, 4)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_the_published_detr_finds_the_annotated_people(street, precision):
    pytest.importorskip("transformers")
    picture, people = street
    boxes, scores = look(picture, model="detr", height=432, precision=precision)
    assert (iou(people, boxes[scores > 0.99]) > 0.5).sum(axis=1).tolist() == [1, 1, 1]


def test_a_detr_from_a_folder_gives_boxes_in_the_videos_own_pixels(tiny_detr):
    boxes, scores = look(np.zeros((400, 600, 3), np.uint8), model="detr", weights=tiny_detr, height=128)
    np.testing.assert_allclose(boxes, [[150, 100, 300, 200]] * 3)
    assert (scores > 0.99).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id2label": {"0": "car", "1": "bus"}}, "no class named 'person'"),
        ({"decoder_layers": 2}, "not a whole DETR"),
        ({"d_model": 64}, "cannot load DETR"),
    ],
)
def test_a_folder_with_another_model_is_refused(tiny_detr, change, message):
    config = tiny_detr / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        look(None, model="detr", weights=tiny_detr)


@pytest.mark.parametrize("name", ["config.json", "model.safetensors"])
def test_a_truncated_model_is_refused(tiny_detr, name):
    (tiny_detr / name).write_bytes((tiny_detr / name).read_bytes()[:200])
    with pytest.raises(InputError, match="cannot load DETR"):
        look(None, model="detr", weights=tiny_detr)


@pytest.mark.parametrize(("module", "model", "extra"), [("cv2", "hog", "video"), ("torch", "detr", "detr")])
def test_a_missing_extra_is_named(monkeypatch, module, model, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf"pip install .*\[{extra}\]"):
        look(None, model=model)
