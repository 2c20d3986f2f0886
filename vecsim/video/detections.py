"""What a detector sees in a video's frames, and what that costs. Each frame is looked at once, ever."""

import time
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.readers.annotations import Boxes
from vecsim.readers.video import VideoFile
from vecsim.scenario.video import Detector
from vecsim.video import cache, detectors
from vecsim.video.analysis import Footage
from vecsim.video.progress import shown

SAVE_EVERY_S = 20.0


@dataclass(frozen=True)
class Detections:
    boxes: Boxes
    cpu_s: Floats
    """For each frame asked for."""


def detect(footage: Footage, detector: Detector, frames: Ints) -> Detections:
    """The people in these frames. Settings that differ only in stride or threshold share their work."""
    folder = detector.weights
    weights = folder and [cache.digest(folder / name) for name in ("config.json", "model.safetensors")]
    key = footage.digest, detector.model, detector.height or footage.height, detector.precision, weights
    with cache.locked("detections", *key) as entry:
        known = entry.load() or {
            "cpu_s": np.full(footage.frames, np.nan),
            "frame": np.empty(0, np.int64),
            "box": np.empty((0, 4)),
            "score": np.empty(0),
        }
        if wanted := set(frames[np.isnan(known["cpu_s"][frames])].tolist()):
            _look_at(footage, detector, wanted, known, entry)
    kept = np.isin(known["frame"], frames) & (known["score"] >= detector.lowest_score)
    return Detections(Boxes.of(known["frame"][kept], known["box"][kept]), known["cpu_s"][frames])


def _look_at(
    footage: Footage, detector: Detector, wanted: set[int], known: dict[str, Any], entry: cache.Entry
) -> None:
    new: dict[str, list[Any]] = {"frame": [], "box": [], "score": []}

    def save() -> float:
        for name, parts in new.items():
            known[name] = np.concatenate([known[name], *parts])
            parts.clear()
        entry.save(known)
        return time.monotonic()

    with detectors.running(detector) as look, VideoFile(footage.path) as video:
        chosen = islice(((i, frame) for i, frame in enumerate(video) if i in wanted), len(wanted))
        saved_at = time.monotonic()
        for index, frame in shown(chosen, f"Running {detector} of {footage.path.name}", len(wanted)):
            picture = frame.rgb()
            began = time.thread_time()
            boxes, scores = look(picture)
            known["cpu_s"][index] = time.thread_time() - began
            new["frame"].append(np.full(len(boxes), index))
            new["box"].append(boxes)
            new["score"].append(scores)
            if time.monotonic() - saved_at > SAVE_EVERY_S:
                saved_at = save()
    save()
