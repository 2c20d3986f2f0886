"""The clips that a task type draws from, with all that the world needs to run and score them."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats, Ints
from vecsim.model.streams import Streams
from vecsim.readers.annotations import Boxes, read_annotations
from vecsim.scenario.video import Video
from vecsim.video.analysis import analyse
from vecsim.video.clips import LEAST_IMPORTANCE, Clips, cut
from vecsim.video.profiles import as_truth, profile

LEAST_QUALITY = 1e-6
"""H must be above 0, also for a detector that finds nobody."""
MOST_MISPLACED = 0.05
"""The share of annotated boxes that may lie wholly outside the picture, or be under a pixel tall."""
EXPERIMENTAL = {
    "shuffled": "Importance is shuffled among the clips: this is a control, which says nothing of content.",
    "oracle": "Importance is each clip's true count of people: an oracle, which no vehicle could have.",
}


@dataclass(frozen=True)
class ClipTable:
    """Arrays are by clip, then by class. A scheduler may see size, importance, cycles and quality alone."""

    file: Ints
    """The clip's video, as an index into `Video.paths`."""
    start_s: Floats
    size_bit: Floats
    importance: Floats
    people: Floats | None
    """Summed over a clip's frames. None without classes."""
    classes: tuple[str, ...]
    found: Floats
    reported: Floats
    """Boxes put forward, right or wrong."""
    cycles: Floats
    quality: Floats
    """By class alone: the share of all people that it finds, which is its H."""
    notes: tuple[str, ...]


def clip_table(video: Video) -> ClipTable:
    """Analyse the videos and run the detectors, or take what was done before from the cache."""
    stamps = tuple((path, path.stat().st_mtime_ns, path.stat().st_size) for path in _inputs(video))
    return _remembered(_Request((repr(video), stamps), video))


@dataclass(frozen=True)
class _Request:
    key: object
    video: Video = field(compare=False)


@lru_cache(maxsize=64)
def _remembered(request: _Request) -> ClipTable:
    """Every run of an experiment asks for its table, and should not hash and match the videos again."""
    return _build(request.video)


def _inputs(video: Video) -> list[Path]:
    return [file for path in video.files() for file in (path.iterdir() if path.is_dir() else [path])]


def _build(video: Video) -> ClipTable:
    cuts = [cut(analyse(path), video.clip, video.start, video.end) for path in video.paths]
    used = {index: clips for index, clips in enumerate(cuts) if len(clips.frames)}
    if not used:
        longest_s = max(clips.footage.duration_s for clips in cuts)
        raise InputError(
            f"no clip begins between the video's start and end; the footage lasts {longest_s:g} s"
        )
    needs_truth = bool(video.classes) or video.importance == "oracle"
    truths = {index: _truth(video, index, clips) for index, clips in used.items()} if needs_truth else {}
    counts = [used[index].total(truth.count(used[index].footage.frames)) for index, truth in truths.items()]
    people = np.concatenate(counts) if counts else np.empty(0)
    if needs_truth and not people.any():
        source = "the annotations have" if video.annotations else f"the reference, {video.reference}, finds"
        raise InputError(f"{source} no people in the clips, so there is no accuracy to measure")
    file = np.concatenate([np.full(len(clips.frames), index) for index, clips in used.items()])
    found, reported, cycles = np.zeros((3, len(file), len(video.classes)))
    for column, detector in enumerate(video.classes.values()):
        for index, clips in used.items():
            measured, at = profile(clips, detector, truths[index], video.clock), (file == index, column)
            found[at], reported[at], cycles[at] = measured.found, measured.reported, measured.cycles
    return ClipTable(
        file=file,
        start_s=np.concatenate([clips.start_s for clips in used.values()]),
        size_bit=np.concatenate([clips.size_bit for clips in used.values()]),
        importance=_importance(video, list(used.values()), people),
        people=people if video.classes else None,
        classes=tuple(video.classes),
        found=found,
        reported=reported,
        cycles=cycles,
        quality=np.maximum(found.sum(axis=0) / max(people.sum(), 1), LEAST_QUALITY),
        notes=_notes(video, needs_truth, found),
    )


def _truth(video: Video, index: int, clips: Clips) -> Boxes:
    if not video.annotations:
        return as_truth(clips, video.reference)
    path, footage = video.annotations[index], clips.footage
    truth = read_annotations(path)
    if truth.frame[-1] >= footage.frames:
        raise InputError(
            f"{path} annotates {truth.frame[-1] + 1:,} frames, but {footage.path.name} has "
            f"{footage.frames:,}: they are not of the same video"
        )
    # Either side may be the width, since a video can be stored sideways.
    outside = (truth.box[:, :2] > max(footage.width, footage.height)).any(axis=1)
    if (outside | (truth.box[:, 3] <= 1)).mean() > MOST_MISPLACED:
        raise InputError(
            f"{path} does not fit the {footage.width} x {footage.height} pixels of {footage.path.name}: "
            "its boxes are for another resolution, or are not in pixels"
        )
    return truth


def _importance(video: Video, cuts: list[Clips], people: Floats) -> Floats:
    if video.importance == "oracle":
        return np.maximum(people / people.max(), LEAST_IMPORTANCE)
    shuffled = video.importance == "shuffled"
    values = np.concatenate(
        [clips.importance("key-frames" if shuffled else video.importance) for clips in cuts]
    )
    return Streams(video.shuffle_seed)("shuffled importance").permutation(values) if shuffled else values


def _notes(video: Video, has_truth: bool, found: Floats) -> tuple[str, ...]:
    notes = [
        f"The class '{name}' finds nobody in the video."
        for name, by_clip in zip(video.classes, found.T, strict=True)
        if not by_clip.any()
    ]
    if has_truth and not video.annotations:
        notes.append(
            f"The video has no annotations, so the people counted are those found by {video.reference}: "
            "accuracy is agreement with that detector."
        )
    if not video.classes:
        notes.append("The video has no classes, so no detector ran: accuracy counts importance, not people.")
    if video.importance in EXPERIMENTAL:
        notes.append(EXPERIMENTAL[video.importance])
    return tuple(notes)
