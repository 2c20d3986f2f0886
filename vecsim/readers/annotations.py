"""Where the people are in a video: CVML (XML) and MOTChallenge (text) files."""

import math
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.parsers import expat

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats, Ints
from vecsim.readers.files import MB, beginning, check_nesting, parse_xml
from vecsim.readers.numbers import read_complete
from vecsim.readers.tables import Table, read_table
from vecsim.readers.video import MAX_FRAMES

MAX_CVML_BYTES = 1000 * MB
MAX_PEOPLE_IN_A_FRAME = 2000
MOT_PEDESTRIAN = (1, -1)
_MOT_NAMES = (
    "frame frameid framenumber frameno frameindex",
    "bbleft bboxleft left x",
    "bbtop bboxtop top y",
    "bbwidth bboxwidth width w",
    "bbheight bboxheight height h",
    "conf confidence flag mark consider considered active",
    "class classid",
)


@dataclass(frozen=True)
class Boxes:
    """Boxes in order of their frames, which count from 0."""

    frame: Ints
    box: Floats
    """Left, top, width and height in pixels."""

    @classmethod
    def of(cls, frame: Ints, box: Floats) -> Self:
        order = np.argsort(frame, kind="stable")
        return cls(frame[order], box[order])

    def within(self, frame: int) -> Floats:
        return self.box[self.frame.searchsorted(frame) : self.frame.searchsorted(frame, "right")]

    def count(self, frames: int) -> Ints:
        return np.bincount(self.frame, minlength=frames)


def read_annotations(path: Path) -> Boxes:
    rows = _cvml(path) if beginning(path).startswith("<") else _mot(path)
    if not len(rows):
        raise InputError(f"{path}: has no boxes of people in the CVML or MOT format")
    boxes = Boxes.of(rows[:, 0].astype(np.int64), rows[:, 1:])
    if (most := boxes.count(0).max()) > MAX_PEOPLE_IN_A_FRAME:
        raise InputError(f"{path}: has {most:,} people in one frame; the limit is {MAX_PEOPLE_IN_A_FRAME:,}")
    return boxes


def _cvml(path: Path) -> Floats:
    """Rows of frame, left, top, width and height. CVML counts frames from 0, and gives a box's centre."""
    parser = expat.ParserCreate()
    rows = array("d")
    inside: list[str] = []
    frame = None

    def wrong(problem: str) -> InputError:
        return InputError(f"{path}, line {parser.CurrentLineNumber}: {problem}")

    def number(attributes: dict[str, str], name: str) -> float:
        try:
            if math.isfinite(value := float(attributes.get(name, ""))):
                return value
        except ValueError:
            pass
        raise wrong(f"'{name}' must be a number, not {attributes.get(name, '')!r}")

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal frame
        inside.append(name.rpartition(":")[2])
        check_nesting(path, len(inside))
        if inside[-1] == "frame":
            frame = number(attributes, "number")
            if not (0 <= frame < MAX_FRAMES and frame.is_integer()):
                raise wrong("CVML's frames are whole numbers from 0")
        # Groups of people have boxes too, which must not count.
        elif inside[-2:] == ["object", "box"] and "frame" in inside and frame is not None:
            xc, yc, width, height = (number(attributes, name) for name in ("xc", "yc", "w", "h"))
            if min(width, height) <= 0:
                raise wrong("a box's width and height must be above 0")
            rows.extend((frame, xc - width / 2, yc - height / 2, width, height))

    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: inside.pop()
    parse_xml(path, MAX_CVML_BYTES, parser)
    return np.array(rows).reshape(-1, 5)


def _mot(path: Path) -> Floats:
    """Rows of frame, left, top, width and height. MOT counts frames and pixels from 1."""
    table = read_table(path)
    *columns, flag, kind = _mot_columns(table)
    needed = [column for column in columns if column is not None]
    if len(needed) < len(columns):
        raise table.error("MOT's columns are frame, id, left, top, width and height")
    table.load([*needed, flag, kind])
    rows = np.column_stack([read_complete(table, column) for column in needed])
    if (bad := (rows[:, 0] < 1) | (rows[:, 0] > MAX_FRAMES) | (rows[:, 0] % 1 > 0)).any():
        raise table.error("MOT's frames are whole numbers from 1", bad.argmax())
    counted = np.ones(len(rows), bool)
    if flag is not None:
        counted &= read_complete(table, flag) != 0
    if kind is not None:
        counted &= np.isin(read_complete(table, kind), MOT_PEDESTRIAN)
    if (bad := counted & (rows[:, 3:] <= 0).any(axis=1)).any():
        raise table.error("a box's width and height must be above 0", bad.argmax())
    return rows[counted] - (1, 1, 1, 0, 0)


def _mot_columns(table: Table) -> list[int | None]:
    """The columns of `_MOT_NAMES`, by name under a header and else by their place in the format."""
    if table.has_header:
        return [table.find(names) for names in _MOT_NAMES]
    filled = [column for column, kind in enumerate(table.kinds) if kind != "missing"]
    # Since 2016 the eighth of nine columns is a class; the ten columns of 2015 end in a position.
    known = filled[:7] if len(filled) > 9 else filled
    return [known[place] if place < len(known) else None for place in (0, 2, 3, 4, 5, 6, 7)]
