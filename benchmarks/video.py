"""Time and memory of video analysis, against decoding alone. Fails if analysis takes over 1.3 times as long.

python benchmarks/video.py [VIDEO]... [--repeats N]
"""

import argparse
import contextlib
import io
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import av
import cv2
import numpy as np

from vecsim.video.inspection import inspect

TARGET = 1.3
GENERATED = ((640, 360, 600), (1920, 1080, 100))
MOST_BYTES_PER_FRAME = 1000


def generate(path: Path, width: int, height: int, frames: int) -> Path:
    """A camera that pans over a textured scene, with grain, in H.264."""
    rng = np.random.default_rng(0)
    scene = cv2.resize(rng.integers(30, 220, (height // 12, width // 6), np.uint8), (2 * width, height))
    grain = rng.integers(0, 6, (7, height, width), np.uint8)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 25, {"preset": "veryfast"})
        stream.codec_context.width, stream.codec_context.height = width, height
        for index in range(frames):
            left = 3 * index % width
            picture = scene[:, left : left + width] + grain[index % len(grain)]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="gray")))
        container.mux(stream.encode())
    return path


def decode(path: Path) -> None:
    """The least that reading a video can be: no pixel is converted or touched."""
    with av.open(str(path)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def opencv_read(path: Path) -> None:
    capture = cv2.VideoCapture(str(path))
    while capture.read()[0]:
        pass


def analyse(path: Path) -> None:
    """All of it from an empty cache: hashing, decoding, signals, key frames, clips and storing."""
    with tempfile.TemporaryDirectory() as cache, contextlib.redirect_stderr(io.StringIO()):
        os.environ["VECSIM_CACHE"] = cache
        inspect(path)


def timed(path: Path, repeats: int) -> dict[str, np.ndarray]:
    """Median CPU and wall seconds. The ways take turns, so that a busy machine slows all alike."""
    seconds = {way: [] for way in (decode, opencv_read, analyse)}
    for _ in range(repeats):
        for way, times in seconds.items():
            cpu, wall = time.process_time(), time.perf_counter()
            way(path)
            times.append((time.process_time() - cpu, time.perf_counter() - wall))
    return {way.__name__: np.median(times, axis=0) for way, times in seconds.items()}


def peak_bytes(path: Path) -> int:
    analyse(path)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def growth_per_frame(folder: Path, short: int = 250, long: int = 10_000) -> float:
    peaks = []
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        for frames in (short, long):
            path = generate(folder / f"{frames}.mp4", 192, 108, frames)
            peaks.append(fresh.submit(peak_bytes, path).result())
            print(f"peak memory with {frames:,} frames: {peaks[-1] / 1e6:.1f} MB")
    return (peaks[1] - peaks[0]) / (long - short)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", nargs="*", type=Path)
    parser.add_argument("--repeats", type=int, default=11)
    arguments = parser.parse_args()
    worst = 0.0
    with tempfile.TemporaryDirectory() as folder:
        made = [generate(Path(folder, f"generated-{size[1]}p.mp4"), *size) for size in GENERATED]
        print(
            "| video | decoding, CPU s | analysis, CPU s | ratio | wall ratio | CPU ratio to OpenCV's read |"
        )
        print("|---|---|---|---|---|---|")
        for path in [*arguments.videos, *made]:
            seconds = timed(path, arguments.repeats)
            cpu, wall = seconds["analyse"] / seconds["decode"]
            worst = max(worst, cpu)
            print(
                f"| {path.name} | {seconds['decode'][0]:.2f} | {seconds['analyse'][0]:.2f} | {cpu:.2f} | "
                f"{wall:.2f} | {seconds['analyse'][0] / seconds['opencv_read'][0]:.2f} |"
            )
        growth = growth_per_frame(Path(folder))
    print(f"worst ratio {worst:.2f} (target {TARGET}); memory grows by {growth:.0f} bytes a frame")
    return int(worst > TARGET or growth > MOST_BYTES_PER_FRAME)


if __name__ == "__main__":
    sys.exit(main())
