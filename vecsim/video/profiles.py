"""Detection profiles: for each clip, what a detector setting costs and how many people it finds."""

from dataclasses import dataclass

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.readers.annotations import Boxes
from vecsim.scenario.video import Detector
from vecsim.video.clips import Clips
from vecsim.video.detections import Detections, detect
from vecsim.video.matching import people_found


@dataclass(frozen=True)
class Profile:
    """Arrays are by clip. A person counts once in each frame, as in the annotations."""

    found: Floats
    reported: Floats
    """Boxes put forward, right or wrong."""
    cycles: Floats


def profile(clips: Clips, detector: Detector, truth: Boxes, clock_hz: float) -> Profile:
    frames, looked_at, detections = _run(clips, detector)
    found, reported = np.zeros((2, clips.footage.frames))
    for frame, source in zip(frames, looked_at, strict=True):
        boxes = detections.boxes.within(source)
        found[frame], reported[frame] = people_found(truth.within(frame), boxes), len(boxes)
    # One cost for all frames: the median ignores warm-up and other programs, and tells a scheduler nothing
    # of what a clip holds.
    cycles_per_frame = detector.cycles_per_frame or float(np.median(detections.cpu_s)) * clock_hz
    looks = np.ceil(clips.frames / detector.stride)
    return Profile(clips.total(found), clips.total(reported), looks * cycles_per_frame)


def as_truth(clips: Clips, reference: Detector) -> Boxes:
    """What a detector reports for every frame, to stand in for annotations."""
    frames, looked_at, detections = _run(clips, reference)
    boxes = [detections.boxes.within(source) for source in looked_at]
    return Boxes.of(np.repeat(frames, [len(found) for found in boxes]), np.concatenate(boxes))


def _run(clips: Clips, detector: Detector) -> tuple[Ints, Ints, Detections]:
    """The clips' frames, the frame whose boxes stand for each, and those boxes. A clip stands alone."""
    first = np.repeat(clips.first_frame, clips.frames)
    frames = first[0] + np.arange(len(first))
    looked_at = frames - (frames - first) % detector.stride
    return frames, looked_at, detect(clips.footage, detector, np.unique(looked_at))
