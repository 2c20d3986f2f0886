"""What `vecsim inspect` says of a video."""

from pathlib import Path
from typing import Any

from vecsim.scenario.video import CLIP_S
from vecsim.video.analysis import analyse
from vecsim.video.clips import cut


def inspect(path: Path, clip_s: float = CLIP_S) -> dict[str, Any]:
    footage = analyse(Path(path))
    clips = cut(footage, clip_s)
    columns = {
        "start_s": clips.start_s.round(3),
        "frames": clips.frames,
        "size_bit": clips.size_bit.astype(int),
        "key_frames": clips.key_frame_count.astype(int),
        "key_frames_per_s": clips.key_frames_per_s.round(3),
        "importance": clips.importance("key-frames").round(3),
    }
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return {
        "kind": "video",
        "frames": footage.frames,
        "key_frames": len(clips.key_frames),
        "duration_s": footage.duration_s,
        "frames_per_s": round(footage.frames_per_s, 3),
        "width": footage.width,
        "height": footage.height,
        "codec": footage.codec,
        "size_bit": int(footage.size_bit.sum()),
        "key_frame_numbers": clips.key_frames.tolist(),
        "clips": [dict(zip(columns, row, strict=True)) for row in rows],
    }
