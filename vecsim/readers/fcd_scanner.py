"""A compiled reader of large FCD files.

It knows the plain XML that programs write. At anything else (a DOCTYPE, CDATA, a character reference in a
value that matters, a namespace prefix, another encoding, a fault) it gives up, and expat reads the file.
"""

import codecs
import re
from array import array

import numpy as np

from vecsim.errors import InputError
from vecsim.model.compiled import cached
from vecsim.readers.files import MAX_NESTING, Location, open_bytes
from vecsim.readers.trips import Samples

_CHUNK = 1 << 20
_SLOTS = 1 << 22  # of the hash table of vehicles' names
_GIVE_UP = -1
_DEPTH, _VEHICLES, _ROOTS, _FOUND = range(4)  # the scanner's counters
_LT, _GT, _SLASH, _BANG, _QUERY, _DASH, _EQUALS, _QUOTE, _APOSTROPHE, _SPACE = b"<>/!?-=\"' "
_AMPERSAND, _COLON, _POINT, _ZERO, _NINE, _X, _Y = b"&:.09xy"
_VEHICLE, _TIMESTEP, _ID, _TIME = (int.from_bytes(name) for name in (b"vehicle", b"timestep", b"id", b"time"))
_LONG_NAME = 1 << 62
# Nothing here allocates, and counting references to the arrays at every call would double the time.
_compiled = cached(_nrt=False)


def scan_fcd(path: Location, limit: int) -> Samples | None:
    counters, open_tags, now = np.zeros(4, np.int64), np.zeros(MAX_NESTING + 1, np.int64), np.zeros(1)
    # Pages of these cost nothing until they are written to.
    slots, name_ends, letters = (
        np.zeros(_SLOTS, np.int32),
        np.zeros(_SLOTS // 2, np.int64),
        np.zeros(1 << 26, np.uint8),
    )
    found = np.empty((4, _CHUNK // 8))  # vehicle, time, x and y; a sample takes more than 16 bytes
    columns = [array(kind) for kind in "iddd"]
    # One buffer serves all chunks: fresh ones cost as much in page faults as the scanning does.
    text, kept = np.empty(2 * _CHUNK, np.uint8), 0
    with open_bytes(path, limit) as stream:
        if stream.peek().startswith(codecs.BOM_UTF8):
            stream.read(3)
        if re.match(rb"""<\?xml[^>]*encoding\s*=\s*["'](?!(?i:utf-8)["'])""", stream.peek()):
            return None
        while added := stream.readinto(text[kept : kept + _CHUNK].data):
            end = kept + added
            used = _scan(text[:end], counters, open_tags, now, slots, name_ends, letters, found)
            kept = end - used
            if used == _GIVE_UP or kept > _CHUNK:
                return None
            for column, values in zip(columns, found[:, : counters[_FOUND]], strict=True):
                column.frombytes(values.astype(column.typecode, copy=False).view(np.uint8).data)
            text[:kept] = text[used:end]
    if counters[_DEPTH] or kept:
        raise InputError(f"{path}: not well-formed XML: the file is cut short")
    try:
        names = letters[: name_ends[counters[_VEHICLES]]].tobytes().decode().split("\0")[:-1]
    except UnicodeDecodeError:
        return None
    vehicle, time_s, x, y = map(np.asarray, columns)
    return Samples(names, vehicle, time_s, x, y, stepped=True)


@_compiled
def _scan(
    text: np.ndarray,
    counters: np.ndarray,
    open_tags: np.ndarray,
    now: np.ndarray,
    slots: np.ndarray,
    name_ends: np.ndarray,
    letters: np.ndarray,
    found: np.ndarray,
) -> int:
    """Read whole tags into `found`, and return the number of bytes that they took."""
    i, end = 0, len(text)
    counters[_FOUND] = 0
    while True:
        while i < end and _at(text, i) != _LT:
            if _at(text, i) > _SPACE:
                return _GIVE_UP
            i += 1
        start, depth = i, counters[_DEPTH]
        if i + 3 >= end:
            return start
        mark = _at(text, i + 1)
        if mark in (_BANG, _QUERY):
            if mark == _BANG and not (_at(text, i + 2) == _DASH and _at(text, i + 3) == _DASH):
                return _GIVE_UP
            i = _skip_remark(text, i)
            if i > end:
                return start
            continue
        i, tag = _name(text, i + 2 if mark == _SLASH else i + 1)
        x = y = time_s = np.nan
        id_start = id_end = 0
        while True:
            while i < end and _at(text, i) <= _SPACE:
                i += 1
            if i >= end or _at(text, i) == _GT or _at(text, i) == _SLASH:
                break
            i, attribute = _name(text, i)
            if i + 1 >= end:
                return start
            quote = _at(text, i + 1)
            if _at(text, i) != _EQUALS or (quote != _QUOTE and quote != _APOSTROPHE):
                return _GIVE_UP
            i = value = i + 2
            while i < end and _at(text, i) != quote:
                if _at(text, i) == _LT:
                    return _GIVE_UP
                i += 1
            if (attribute == _X and x == x) or (attribute == _Y and y == y) or (attribute == _ID and id_end):
                return _GIVE_UP  # given twice
            if attribute == _X:
                x = _number(text, value, i)
            elif attribute == _Y:
                y = _number(text, value, i)
            elif attribute == _ID:
                id_start, id_end = value, i
            elif attribute == _TIME:
                time_s = _number(text, value, i)
            i += 1
        empty = i < end and _at(text, i) == _SLASH
        i += 2 if empty else 1
        if i > end:
            return start
        if _at(text, i - 1) != _GT or tag <= 0:
            return _GIVE_UP
        if mark == _SLASH:
            if depth == 0 or open_tags[depth] != tag:
                return _GIVE_UP
            counters[_DEPTH] -= 1
            continue
        counters[_ROOTS] += depth == 0
        if counters[_ROOTS] > 1 or depth == MAX_NESTING:
            return _GIVE_UP
        if tag == _TIMESTEP:
            if np.isnan(time_s) or depth != 1:
                return _GIVE_UP
            now[0] = time_s
        elif tag == _VEHICLE:
            vehicle = _vehicle_number(text, id_start, id_end, counters, slots, name_ends, letters)
            if open_tags[depth] != _TIMESTEP or np.isnan(x + y) or vehicle == _GIVE_UP:
                return _GIVE_UP
            k = counters[_FOUND]
            found[0, k], found[1, k], found[2, k], found[3, k] = vehicle, now[0], x, y
            counters[_FOUND] += 1
        if not empty:
            counters[_DEPTH] += 1
            open_tags[depth + 1] = tag


@_compiled
def _at(text: np.ndarray, i: int) -> int:
    return text[np.uint64(i)]  # an unsigned index spares the test for a negative one


@_compiled
def _skip_remark(text: np.ndarray, i: int) -> int:
    """The place after the comment or processing instruction at i, or beyond the text if it goes on."""
    comment = _at(text, i + 1) == _BANG
    for j in range(i + (6 if comment else 3), len(text)):
        closed = _at(text, j - 1) == _at(text, j - 2) == _DASH if comment else _at(text, j - 1) == _QUERY
        if closed and _at(text, j) == _GT:
            return j + 1
    return len(text) + 1


@_compiled
def _name(text: np.ndarray, i: int) -> tuple[int, int]:
    """The end of the name at i, and a code: its bytes if there are at most 8, and -1 if it has a prefix."""
    code, start, prefixed = 0, i, False
    while i < len(text):
        letter = _at(text, i)
        if letter <= _GT:
            if letter <= _SPACE or letter >= _LT or letter == _SLASH:
                break
            prefixed |= letter == _COLON
        code = (code << 8) | letter
        i += 1
    if i - start > 8:
        code = (code & 0xFFFFFFFFFFFF) | _LONG_NAME
    return i, -1 if prefixed else code


@_compiled
def _number(text: np.ndarray, start: int, end: int) -> float:
    """A plain decimal, or NaN. Up to 15 digits, one division rounds it exactly as `float` does."""
    negative = start < end and _at(text, start) == _DASH
    whole, scale, digits, fraction = 0.0, 1.0, 0, False
    for i in range(start + negative, end):
        letter = _at(text, i)
        if _ZERO <= letter <= _NINE:
            whole = 10 * whole + (letter - _ZERO)
            scale *= 10 if fraction else 1
            digits += 1
        elif letter == _POINT and not fraction:
            fraction = True
        else:
            return np.nan
    return (-whole if negative else whole) / scale if 0 < digits <= 22 else np.nan


@_compiled
def _vehicle_number(
    text: np.ndarray,
    start: int,
    end: int,
    counters: np.ndarray,
    slots: np.ndarray,
    name_ends: np.ndarray,
    letters: np.ndarray,
) -> int:
    """Look a name up, or add it. `letters` holds the names, each followed by a zero."""
    slot, length = 0, end - start
    for i in range(start, end):
        if _at(text, i) == _AMPERSAND or _at(text, i) < _SPACE:
            return _GIVE_UP
        slot = (slot ^ _at(text, i)) * 1099511628211
    slot = (slot ^ (slot >> 29)) & (_SLOTS - 1)
    while slots[slot]:
        vehicle = slots[slot] - 1
        stored, same = name_ends[vehicle], 0
        if name_ends[vehicle + 1] - stored == length + 1:
            while same < length and _at(letters, stored + same) == _at(text, start + same):
                same += 1
            if same == length:
                return vehicle
        slot = (slot + 1) & (_SLOTS - 1)
    vehicle = counters[_VEHICLES]
    stored = name_ends[vehicle]
    if length == 0 or vehicle + 2 >= len(name_ends) or stored + length >= len(letters):
        return _GIVE_UP
    for i in range(length):
        letters[stored + i] = _at(text, start + i)
    name_ends[vehicle + 1] = stored + length + 1
    slots[slot] = counters[_VEHICLES] = vehicle + 1
    return vehicle
