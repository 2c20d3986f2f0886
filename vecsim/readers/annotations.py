"""Where the people are in a video: CVML (XML) and MOTChallenge (text) files."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from xml.etree import ElementTree

import numpy as np

from vecsim.errors import InputError
from vecsim.model.arrays import Floats, Ints
from vecsim.readers.video import MAX_FRAMES

MAX_PEOPLE_IN_A_FRAME = 2000
MOT_COLUMNS = ("frame", "id", "left", "top", "width", "height")
MOT_PEDESTRIAN = (1, -1)
_NUMBER = re.compile(r"[-+]?\d[\d.eE+]*")

Row = tuple[str, float, float, float, float, float]
"""Where it is in the file, the frame from 0, and left, top, width and height."""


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
    values = array("d")
    try:
        for where, *row in _cvml(path) if path.suffix.lower() == ".xml" else _mot(path):
            frame, _, _, width, height = row
            if not (0 <= frame < MAX_FRAMES and frame.is_integer()):
                raise InputError(f"{where}: frames are whole numbers, from 0 in CVML and from 1 in MOT")
            if not (all(map(math.isfinite, row)) and width > 0 and height > 0):
                raise InputError(f"{where}: a box needs a finite place, and a width and height above 0")
            values.extend(row)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if not values:
        raise InputError(f"{path} has no boxes of people, as CVML (.xml) or MOT (.txt, .csv) would give them")
    rows = np.frombuffer(values).reshape(-1, 5)
    boxes = Boxes.of(rows[:, 0].astype(np.int64), rows[:, 1:])
    if (most := boxes.count(0).max()) > MAX_PEOPLE_IN_A_FRAME:
        raise InputError(f"{path} has {most:,} people in one frame; the limit is {MAX_PEOPLE_IN_A_FRAME:,}")
    return boxes


def _cvml(path: Path) -> Iterator[Row]:
    try:
        with path.open("rb") as file:
            for _, frame in ElementTree.iterparse(file):
                if frame.tag.rpartition("}")[2] != "frame":
                    continue
                where = f"{path}, frame {frame.get('number', 'without a number')}"
                # Groups of people have boxes too, which must not count.
                for box in frame.iterfind(".//{*}object/{*}box"):
                    number = _number(frame.get("number"), "number", where)
                    xc, yc, w, h = (_number(box.get(name), name, where) for name in ("xc", "yc", "w", "h"))
                    yield where, number, xc - w / 2, yc - h / 2, w, h
                frame.clear()
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is truncated or is not XML: {error}") from None


def _mot(path: Path) -> Iterator[Row]:
    for where, cells in _mot_lines(path):
        if len(cells) < len(MOT_COLUMNS):
            raise InputError(f"{where}: expected {', '.join(MOT_COLUMNS)}, and found {len(cells)} values")
        frame, left, top, width, height = (_number(cells[i], MOT_COLUMNS[i], where) for i in (0, 2, 3, 4, 5))
        considered = len(cells) < 7 or _number(cells[6], "flag", where) != 0
        # Since 2016 the eighth of nine columns is a class; the ten columns of 2015 end in a position.
        if considered and (len(cells) not in (8, 9) or _number(cells[7], "class", where) in MOT_PEDESTRIAN):
            yield where, frame - 1, left - 1, top - 1, width, height


def _mot_lines(path: Path) -> Iterator[tuple[str, list[str]]]:
    """The lines of values, after any title and header."""
    begun: object = False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            separator = next((mark for mark in ";\t," if mark in line), None)
            cells = [cell.strip().strip('"').replace(",", ".") for cell in line.split(separator)]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not cells[0].startswith("#") and (begun := begun or _NUMBER.fullmatch(cells[0])):
                yield f"{path}, line {number}", cells


def _number(text: str | None, name: str, where: str) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise InputError(f"{where}: '{name}' must be a number, not {text or 'nothing'!r}") from None
