"""Opening users' files, plain or gzipped, within limits."""

import gzip
import io
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TextIO
from xml.parsers import expat

from vecsim.errors import InputError

Location = str | os.PathLike[str]

MB = 10**6
MAX_EXPANSION = 300  # of gzip, beyond the first 50 MB; real traces expand 5 to 30 times
MAX_NESTING = 50
MAX_LINE = MB
MAX_TAG = 10 * MB
_MANY_LINES = 100_000
_FOREIGN = {
    b"PK\x03\x04": "a zip archive or a workbook: unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook: save the sheet as CSV",
}


def expands_too_much(packed_bytes: int, unpacked_bytes: int) -> bool:
    return unpacked_bytes > 50 * MB + MAX_EXPANSION * packed_bytes


class _Bounded(io.RawIOBase):
    """A stream of unpacked bytes that stops at the limits."""

    def __init__(self, path: Location, packed: io.BufferedReader, limit: int) -> None:
        self.path, self.packed, self.limit, self.count = path, packed, limit, 0
        self.stream = gzip.GzipFile(fileobj=packed) if packed.peek(2)[:2] == b"\x1f\x8b" else packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        self.count += count
        if max(self.count, os.fstat(self.packed.fileno()).st_size) > self.limit:
            raise InputError(f"{self.path}: larger than the limit of {self.limit // MB:,} MB for its kind")
        if expands_too_much(self.packed.tell(), self.count):
            raise InputError(f"{self.path}: expands more than {MAX_EXPANSION} times; unpack it yourself")
        return count


@contextmanager
def open_bytes(path: Location, limit: int) -> Iterator[io.BufferedReader]:
    """The content of a file, unpacked if it is gzipped. `limit` is in unpacked bytes."""
    if not Path(path).is_file():
        raise InputError(f"{path}: {'not a file' if Path(path).exists() else 'no such file'}")
    try:
        with open(path, "rb") as packed:
            yield io.BufferedReader(_Bounded(path, packed, limit), 1 << 16)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error})") from None


@contextmanager
def open_text(path: Location, limit: int) -> Iterator[TextIO]:
    with open_bytes(path, limit) as stream:
        yield io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace")


def lines(path: Location, limit: int) -> Iterator[str]:
    with open_text(path, limit) as stream:
        for number, line in enumerate(iter(partial(stream.readline, MAX_LINE), "")):
            if len(line) == MAX_LINE:
                raise InputError(f"{path}: has a line of more than {MAX_LINE:,} characters")
            if number == _MANY_LINES:  # reading by lines is slow, so meet any limit at the speed of unpacking
                with open_bytes(path, limit) as whole:
                    while whole.read(MB):
                        pass
            yield line


def beginning(path: Location) -> str:
    """The start of a file, from which its format is told. Names of files say too little."""
    with open_bytes(path, 10**12) as stream:
        start = stream.read(1 << 18)
    for magic, what in _FOREIGN.items():
        if start.startswith(magic):
            raise InputError(f"{path}: this is {what}")
    text = start.decode("utf-8-sig", "replace").lstrip()
    if not text:
        raise InputError(f"{path}: the file is empty")
    if text.count("\0") > len(text) / 4 and not text.startswith("PAR1"):
        raise InputError(f"{path}: this is not UTF-8 text; save it as UTF-8")
    return text


def parse_xml(path: Location, limit: int, parser: Any) -> None:
    """Stream a file through an expat parser that has its handlers set."""

    def refuse_entity(name: str, *_: object) -> None:
        raise InputError(f"{path}, line {parser.CurrentLineNumber}: XML entities ('{name}') are not allowed")

    def refuse_external(name: str, system_id: str | None, *_: object) -> None:
        # With an unread DTD, expat would drop unknown entities from attributes without a word.
        if system_id and name == "fcd-export":
            raise InputError(f"{path}: XML entities from an external DTD are not allowed; remove the DOCTYPE")

    parser.EntityDeclHandler = refuse_entity
    parser.StartDoctypeDeclHandler = refuse_external
    with open_bytes(path, limit) as stream:
        fed = 0
        try:
            while chunk := stream.read(MB):
                parser.Parse(chunk, False)
                fed += len(chunk)
                # The index is a C long, which wraps on Windows.
                if (fed - parser.CurrentByteIndex) % 2**32 > MAX_TAG:
                    raise InputError(f"{path}: has an XML tag or comment of more than {MAX_TAG // MB} MB")
            chunk = b""
            parser.Parse(chunk, True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code) if chunk else "the file is cut short"
            raise InputError(f"{path}, line {error.lineno}: not well-formed XML: {cause}") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(f"{path}: its encoding cannot be read ({error}); save it as UTF-8") from None


def xml_elements(path: Location, limit: int) -> list[tuple[str, dict[str, str]]]:
    """The name and attributes of every element of a small XML file."""
    elements: list[tuple[str, dict[str, str]]] = []
    open_names: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        elements.append((name.rpartition(":")[2], attributes))
        open_names.append(name)
        check_nesting(path, len(open_names))

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: open_names.pop()
    parse_xml(path, limit, parser)
    return elements


def check_nesting(path: Location, depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"{path}: nested more than {MAX_NESTING} levels deep")
