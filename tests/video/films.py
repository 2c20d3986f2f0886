"""Generated footage whose cuts and people are known."""

from contextlib import contextmanager

import av
import cv2
import numpy as np

PERSON = (10, 24)


def write(path, pictures, rate=10, codec="libx264", pixels="yuv420p", ticks=None, rotation=0, **options):
    """Encode grey pictures. `ticks` are their times in frames, and `options` are the container's."""
    pictures = list(pictures)
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream(codec, rate, {"preset": "veryfast"} if codec == "libx264" else {})
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape
        encoder.pix_fmt, encoder.thread_count = pixels, 1
        if rotation:
            stream.set_display_rotation(rotation)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format="gray")
            frame.pts = index if ticks is None else ticks[index]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def noise(frames, shape=(48, 64)):
    return np.random.default_rng(0).integers(0, 256, (frames, *shape), np.uint8)


def shots(cuts, frames, seed=0, shape=(96, 128), grain=2):
    """A new backdrop at each cut, with grain, and a square that goes to and fro at each shot's speed."""
    rng = np.random.default_rng(seed)
    for index in range(frames):
        if index == 0 or index in cuts:
            backdrop = cv2.resize(rng.uniform(20, 235, (6, 8)), shape[::-1])
            travelled, speed = 0, rng.integers(0, 3)
        travelled, room = travelled + speed, shape[1] - 16
        x = room - abs(travelled % (2 * room) - room)
        picture = backdrop + rng.normal(0, grain, shape)
        picture[30:46, x : x + 16] = 250
        yield picture.clip(0, 255).astype(np.uint8)


def walkers(path, counts, step=0):
    """Clips of 20 frames with so many white "people", who move by `step` pixels a frame, and a MOT file."""
    pictures, lines = [], []
    for index in range(20 * len(counts)):
        picture = np.zeros((128, 128), np.uint8)
        for person in range(counts[index // 20]):
            left, top = 4 + step * (index % 20), 4 + 30 * person
            picture[top : top + PERSON[1], left : left + PERSON[0]] = 255
            lines.append(f"{index + 1},{person},{left + 1},{top + 1},{PERSON[0]},{PERSON[1]},1,1,1")
        pictures.append(picture)
    path.with_suffix(".txt").write_text("\n".join(lines))
    return write(path, pictures)


class WhiteFinder:
    """Stands in for `detectors.running`. It finds white shapes: all as DETR, and the top one as HOG."""

    def __init__(self):
        self.looks = 0
        self.interrupt_at = None

    @contextmanager
    def __call__(self, detector):
        def look(picture):
            if self.looks == self.interrupt_at:
                raise KeyboardInterrupt
            self.looks += 1
            shapes = cv2.connectedComponentsWithStats((picture[..., 0] > 128).astype(np.uint8))[2][1:, :4]
            boxes = shapes[: None if detector.model == "detr" else 1].astype(float)
            return boxes, np.full(len(boxes), 0.95)

        yield look
