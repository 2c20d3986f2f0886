"""Figures of one video: its difference curve, and a contact sheet of its clips."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vecsim.readers.video import Pixels, VideoFile
from vecsim.report import style
from vecsim.scenario.video import CLIP_S
from vecsim.video.analysis import analyse
from vecsim.video.clips import Clips, cut
from vecsim.video.keyframes import smoothed
from vecsim.video.progress import shown

MOST_PICTURES = 40
PICTURES_IN_A_ROW = 8
PICTURE_PIXELS = 240
CURVE_HEIGHT_IN = 3.2


def overview(path: Path, clip_s: float = CLIP_S) -> Figure:
    """The difference curve and each clip's importance, above the contact sheet. Use in `style.theme()`."""
    clips = cut(analyse(Path(path)), clip_s)
    chosen = np.unique(np.linspace(0, len(clips.frames) - 1, MOST_PICTURES).round().astype(int))
    pictures = _pictures(clips, chosen)
    columns = min(PICTURES_IN_A_ROW, max(len(pictures), 4))
    rows = -(-len(pictures) // columns)
    shape = min(pictures[0].shape[0] / pictures[0].shape[1], 2)
    sheet_in = rows * (0.9 * style.WIDTH_IN / columns * shape + 0.2)
    figure, _ = style.panels(
        f"Key frames and clips of {clips.footage.path.name}.", height_in=CURVE_HEIGHT_IN + sheet_in
    )
    figure.clear()
    grid = figure.add_gridspec(2, height_ratios=(CURVE_HEIGHT_IN, sheet_in))
    above, below = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    curve, importance = above.subplots(2, sharex=True, height_ratios=(2, 1))
    _difference_curve(curve, clips)
    _importance(importance, clips)
    cells = list(below.subplots(rows, columns, squeeze=False).flat)
    counts = clips.key_frame_count
    for cell, clip, picture in zip(cells, chosen, pictures, strict=False):
        cell.imshow(picture)
        cell.set_title(f"{clips.start_s[clip]:.6g} s, {counts[clip]:.0f} key", fontsize=6.5, pad=2)
    for cell in cells:
        cell.set_axis_off()
    return figure


def _difference_curve(axes: Axes, clips: Clips) -> None:
    footage, keys = clips.footage, clips.key_frames
    curve = smoothed(footage.difference, footage.frames_per_s)
    axes.plot(footage.time_s[1:], footage.difference[1:], color=style.FAINT, lw=0.7, label="Each frame")
    axes.plot(footage.time_s, curve, color=style.COLOURS[0], lw=1.1, label="Smoothed")
    axes.plot(footage.time_s[keys], curve[keys], "v", color=style.COLOURS[5], ms=4, label="Key frame")
    axes.set(ylabel="Difference (levels of 255)", ylim=(0, None), xlim=(0, footage.duration_s))
    axes.set_title(style.short(footage.path.name))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0, borderpad=0.2)


def _importance(axes: Axes, clips: Clips) -> None:
    edges_s = np.append(clips.start_s, clips.footage.duration_s)
    axes.stairs(clips.importance("key-frames"), edges_s, fill=True, color=style.COLOURS[6])
    axes.set(xlabel="Time (s)", ylabel="Importance", ylim=(0, 1))


def _pictures(clips: Clips, chosen: np.ndarray) -> list[Pixels]:
    """A small picture of each chosen clip: its first key frame, or else its middle frame."""
    wanted = set()
    for first, frames in zip(clips.first_frame[chosen], clips.frames[chosen], strict=True):
        keys = clips.key_frames[(clips.key_frames >= first) & (clips.key_frames < first + frames)]
        wanted.add(keys[0] if len(keys) else first + frames // 2)
    footage = clips.footage
    step = max(1, max(footage.width, footage.height) // PICTURE_PIXELS)
    with VideoFile(footage.path) as video:
        frames = enumerate(shown(video, f"Drawing {footage.path.name}", footage.frames))
        return [frame.rgb()[::step, ::step].copy() for index, frame in frames if index in wanted]
