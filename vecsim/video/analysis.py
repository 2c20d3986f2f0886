"""One pass over a video: each frame's time, encoded size, difference from the last, and foreground."""

import math
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from vecsim.errors import require
from vecsim.model.arrays import Floats, Ints
from vecsim.readers.video import Pixels, VideoFile
from vecsim.video import cache
from vecsim.video.keyframes import without_refreshes
from vecsim.video.progress import shown
from vecsim.video.threads import one_thread

THUMBNAIL_PIXELS = 40_000
SAMPLED_ROWS = 36
"""Differences are taken over about this many rows, since reading all of them slows the analysis."""
BACKGROUND_MEMORY_S = 10.0
FOREGROUND_LEVELS = 25
FOREGROUND_PER_S = 2
SMALLEST_OBJECT = 0.0005
"""As a share of the picture."""


@dataclass(frozen=True)
class Footage:
    """What is known of a video without a detector. Arrays are by frame, in display order."""

    path: Path
    digest: str
    codec: str
    width: int
    height: int
    duration_s: float
    time_s: Floats
    size_bit: Ints
    difference: Floats
    """The mean absolute change since the frame before, summed over Y, U and V, in levels of 255."""
    foreground: Floats
    """The share of the picture that differs from the mean of the last seconds."""
    objects: Floats
    """The separate shapes in the foreground."""

    @property
    def frames(self) -> int:
        return len(self.time_s)

    @property
    def frames_per_s(self) -> float:
        return self.frames / self.duration_s


def analyse(path: Path) -> Footage:
    """A video's analysis, from the cache if a file with this content has been seen before."""
    digest = cache.digest(path)
    with cache.locked("analysis", digest) as entry:
        if not (facts := entry.load()):
            entry.save(facts := _measure(path))
    return Footage(path, digest, **{name: fact if fact.ndim else fact.item() for name, fact in facts.items()})


def _measure(path: Path) -> dict[str, Any]:
    cv2 = require("cv2", "video")
    rows = array("d")
    with VideoFile(path) as video, one_thread(cv2.getNumThreads, cv2.setNumThreads):
        every = max(1, round(video.frames_per_s / FOREGROUND_PER_S))
        background = _Background(cv2, BACKGROUND_MEMORY_S * video.frames_per_s / every)
        row_step = max(1, video.height // SAMPLED_ROWS)
        before = None
        for index, frame in enumerate(shown(video, f"Analysing {path.name}", video.expected_frames)):
            now, difference = frame.planes(row_step), 0.0
            for plane, earlier in zip(now, before or now, strict=True):
                difference += cv2.norm(plane, earlier, cv2.NORM_L1) / plane.size
            if index % every == 0:
                foreground = background.foreground_of(_thumbnail(cv2, frame.planes()[0]))
            time_s = math.nan if frame.image.pts is None else frame.image.time
            rows.extend((time_s, frame.size_bytes, frame.image.key_frame, difference, *foreground))
            before = now
    times_s, sizes, intra, differences, foregrounds, objects = np.frombuffer(rows).reshape(-1, 6).T
    if len(times_s) < 2 or not (np.diff(times_s) > 0).all():
        # Raw streams have no times, and those of AVI files and joined recordings can step back.
        times_s, step_s = np.arange(len(times_s)) / video.frames_per_s, 1 / video.frames_per_s
    else:
        times_s, step_s = times_s - times_s[0], (times_s[-1] - times_s[0]) / (len(times_s) - 1)
    facts = {
        "codec": video.codec,
        "width": video.width,
        "height": video.height,
        "duration_s": round(times_s[-1] + step_s, 6),
        "time_s": times_s,
        "size_bit": 8 * sizes.astype(np.int64),
        "difference": without_refreshes(differences, intra > 0),
        "foreground": foregrounds,
        "objects": objects,
    }
    return {name: np.asarray(fact) for name, fact in facts.items()}


def _thumbnail(cv2: Any, picture: Pixels) -> Pixels:
    step = math.ceil(math.sqrt(picture.size / THUMBNAIL_PIXELS))
    return cv2.resize(picture, (-(-picture.shape[1] // step), -(-picture.shape[0] // step)))


class _Background:
    """A running mean of the pictures seen: of all at first, and later of about the last `memory`."""

    def __init__(self, cv2: Any, memory: float) -> None:
        self.cv2, self.memory = cv2, max(1.0, memory)
        self.seen = 0

    def foreground_of(self, picture: Pixels) -> tuple[float, float]:
        """Its share of the picture, and the number of its shapes."""
        cv2 = self.cv2
        if not self.seen:
            self.mean = picture.astype(np.float32)
        self.seen += 1
        change = cv2.absdiff(picture, cv2.convertScaleAbs(self.mean))
        cv2.accumulateWeighted(picture, self.mean, 1 / min(self.seen, self.memory))
        moving = change > FOREGROUND_LEVELS
        areas = np.bincount(cv2.connectedComponents(moving.view(np.uint8))[1][moving]) / picture.size
        return areas.sum(), float(np.count_nonzero(areas >= SMALLEST_OBJECT))
