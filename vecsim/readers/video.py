"""Video files, decoded a frame at a time, each frame with the bytes that it takes in the file."""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from vecsim.errors import InputError, require

Pixels = NDArray[np.uint8]

SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".3gp", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv",
    ".wmv", ".ogv", ".h264", ".264", ".h265", ".hevc", ".y4m",
)  # fmt: skip
MAX_SIDE = 8192
MAX_FRAMES = 10_000_000
# FFmpeg would also play text as a film, and follow a playlist to other files and hosts.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,mpegvideo,flv,asf,ogg,h264,hevc,m4v,yuv4mpegpipe"
_PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p"}


class Frame(NamedTuple):
    image: Any
    """A PyAV frame: converting its pixels costs time, so that is left to whoever wants them."""
    size_bytes: int

    def planes(self, row_step: int = 1) -> list[Pixels]:
        """Y, U and V as stored, or one in so many of their rows. The usual pixel formats are not copied."""
        image = self.image if self.image.format.name in _PLANAR else self.image.reformat(format="yuv420p")
        return [
            np.ndarray((-(-p.height // row_step), p.width), np.uint8, p, 0, (p.line_size * row_step, 1))
            for p in image.planes
        ]

    def rgb(self) -> Pixels:
        """The picture as a player shows it: phones store theirs sideways."""
        return np.ascontiguousarray(
            np.rot90(self.image.to_ndarray(format="rgb24"), round(self.image.rotation / 90))
        )


class VideoFile:
    """A file's main video stream. Iterating it raises `InputError` if the file is damaged or cut short."""

    def __init__(self, path: Path) -> None:
        self._av = require("av", "video")
        self.path = path
        try:
            if not path.stat().st_size:
                raise InputError(f"{path} is empty")
            self._container = self._av.open(str(path.resolve()), options={"format_whitelist": _CONTAINERS})
        except OSError as error:
            if isinstance(error, self._av.FFmpegError) and not isinstance(error, PermissionError):
                raise self._not_a_video() from None
            raise InputError(f"cannot read {path}: {error.strerror}") from None
        except self._av.FFmpegError:
            raise self._not_a_video() from None
        try:
            self._stream = self._main_stream()
        except InputError:
            self._container.close()
            raise
        decoder = self._stream.codec_context
        decoder.thread_type = "AUTO"
        self.codec: str = decoder.name
        self.width: int = decoder.width
        self.height: int = decoder.height
        self.frames_per_s = float(self._stream.guessed_rate or self._stream.average_rate or 25)
        """The rate that the file states. Its frames' own times may differ."""
        self.expected_frames = round((self._container.duration or 0) / 1e6 * self.frames_per_s) or None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def __iter__(self) -> Iterator[Frame]:
        # Packets come in decoding order and frames in display order, so bytes wait here for their frame.
        waiting: list[tuple[float, int]] = []
        last: dict[int, Any] = {}
        count, raw = 0, self._container.format.name in ("h264", "hevc")
        try:
            for number, packet in enumerate(self._container.demux()):
                if raw:
                    packet.pts = number  # it has no time, and the decoder hands this on to its frame
                index, pts = packet.stream_index, packet.pts
                if pts is not None and (index not in last or pts > last[index].pts):
                    last[index] = packet
                if index != self._stream.index:
                    continue
                if packet.is_corrupt:
                    raise self._damaged(count)
                if not packet.is_discard:
                    heapq.heappush(waiting, (-math.inf if pts is None else pts, packet.size))
                for image in packet.decode():
                    if image.is_corrupt:
                        raise self._damaged(count)
                    if (count := count + 1) > MAX_FRAMES:
                        raise InputError(f"{self.path} has over {MAX_FRAMES:,} frames: split it")
                    size, shown = 0, image.pts
                    while waiting and (shown is None or waiting[0][0] <= shown):
                        size += heapq.heappop(waiting)[1]
                    if raw:
                        image.pts = None
                    if image.width != self.width or image.height != self.height:
                        image = image.reformat(self.width, self.height)
                    yield Frame(image, size)
        except self._av.FFmpegError:
            raise self._damaged(count) from None
        if not count:
            raise InputError(f"{self.path} has no frames: it is empty or cut short")
        self._check_end({i: float((p.pts + (p.duration or 0)) * p.time_base) for i, p in last.items()})

    def _main_stream(self) -> Any:
        cover = self._av.stream.Disposition.attached_pic
        streams = [stream for stream in self._container.streams.video if not stream.disposition & cover]
        if not streams:
            raise InputError(f"{self.path} has no video stream")
        stream, decoder = streams[0], streams[0].codec_context
        if decoder is None:
            raise InputError(f"{self.path} is in a codec that FFmpeg cannot decode")
        if max(decoder.width, decoder.height) > MAX_SIDE:
            raise InputError(
                f"{self.path} is {decoder.width} x {decoder.height} pixels; the limit is {MAX_SIDE} a side"
            )
        if stream.frames > MAX_FRAMES:
            raise InputError(f"{self.path} has over {MAX_FRAMES:,} frames: split it")
        if not decoder.width:
            raise self._damaged(0)
        return stream

    def _check_end(self, end_s: dict[int, float]) -> None:
        """A file cut between two packets decodes without an error: only the length in its header tells."""
        stream, read_s = self._stream, end_s.get(self._stream.index, math.inf)
        match self._container.format.name.split(",")[0]:
            case "mov":
                stated_s = float((stream.duration or 0) * stream.time_base)
            case "avi":
                stated_s = float(stream.frames * stream.time_base)
            case "matroska" | "flv":
                stated_s, read_s = (
                    (self._container.duration or 0) / 1e6,
                    max(end_s.values(), default=math.inf),
                )
            case _:
                return
        if read_s < stated_s - max(0.1, 1.5 / self.frames_per_s):
            raise InputError(f"{self.path} is truncated: it ends after {read_s:.1f} s of {stated_s:.1f} s")

    def _damaged(self, frames: int) -> InputError:
        return InputError(f"{self.path} is truncated or damaged: decoding failed after {frames:,} frames")

    def _not_a_video(self) -> InputError:
        with self.path.open("rb") as file:
            if file.read(8)[4:] == b"ftyp":
                return InputError(f"{self.path} is truncated or damaged: its index of frames is missing")
        return InputError(
            f"{self.path} is not a video in a format such as MP4, MKV, AVI or TS, or is truncated"
        )
