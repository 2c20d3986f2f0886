"""A video cut into clips of equal length, and the cheap signals that rank them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from vecsim.model.arrays import Floats, Ints
from vecsim.video.analysis import Footage
from vecsim.video.keyframes import GAP_S, key_frames

LEAST_IMPORTANCE = 0.01
WITHOUT_KEY_FRAMES = 0.2
"""As if a clip of 2 s had its first frame as a key frame, where it can have four more."""
FULL_MOTION = 20.0
"""The mean difference, in levels of 255, that has importance 1."""
FULL_FOREGROUND = 0.25
"""The share of the picture in the foreground that has importance 1."""
FULL_OBJECTS = 25
"""The number of shapes in the foreground that has importance 1."""


@dataclass(frozen=True)
class Clips:
    """Arrays are by clip. The last clip is as long as what is left of the video."""

    footage: Footage
    first_frame: Ints
    frames: Ints
    start_s: Floats
    duration_s: Floats

    @cached_property
    def key_frames(self) -> Ints:
        """The key frames of the whole video."""
        return key_frames(self.footage.difference, self.footage.frames_per_s)

    @property
    def size_bit(self) -> Floats:
        return self.total(self.footage.size_bit)

    @property
    def key_frame_count(self) -> Floats:
        return self.total(np.bincount(self.key_frames, minlength=self.footage.frames))

    @property
    def key_frames_per_s(self) -> Floats:
        return self.key_frame_count / self.duration_s

    def total(self, by_frame: Floats | Ints) -> Floats:
        running = np.concatenate([[0.0], np.cumsum(by_frame)])
        return running[self.first_frame + self.frames] - running[self.first_frame]

    def importance(self, signal: str) -> Floats:
        """In (0, 1], on a fixed scale: it does not depend on what other videos are used."""
        match signal:
            case "key-frames":
                share = np.interp(self.key_frames_per_s, (0, 1 / GAP_S), (WITHOUT_KEY_FRAMES, 1))
            case "motion":
                share = self.total(self.footage.difference) / self.frames / FULL_MOTION
            case "foreground":
                share = self.total(self.footage.foreground) / self.frames / FULL_FOREGROUND
            case "objects":
                share = self.total(self.footage.objects) / self.frames / FULL_OBJECTS
            case "equal":
                share = np.ones(len(self.frames))
        return np.clip(share, LEAST_IMPORTANCE, 1)


def cut(footage: Footage, clip_s: float, start_s: float = 0.0, end_s: float | None = None) -> Clips:
    """The clips that begin from `start_s` and before `end_s`."""
    times_s = footage.time_s + 1e-6  # so that rounding never puts a clip's first frame in the clip before
    _, first, frames = np.unique(times_s // clip_s, return_index=True, return_counts=True)
    duration_s = np.diff(footage.time_s[first], append=footage.duration_s)
    kept = (times_s[first] >= start_s) & (times_s[first] < (end_s or np.inf))
    return Clips(footage, first[kept], frames[kept], footage.time_s[first[kept]], duration_s[kept])
