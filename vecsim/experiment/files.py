"""Writing files so that a kill or a full disk leaves the old one or the new one, never a part."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vecsim.errors import RunError

UNFINISHED = ".partial"


def write_atomically(path: Path, content: bytes | str) -> None:
    """Replace a file in one step."""
    draft = path.with_name(f"{UNFINISHED}-{uuid.uuid4().hex}")
    try:
        with writing(path):
            draft.write_bytes(content.encode() if isinstance(content, str) else content)
            move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move_into_place(draft: Path, path: Path, durably: bool = True) -> None:
    """Rename a finished file. Waiting for the disk first, to outlast a power cut, takes milliseconds."""
    if durably:
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the operating system's refusal into a message."""
    try:
        yield
    except OSError as error:
        raise RunError(f"cannot write {path}: {refusal(error)}") from error


def refusal(error: OSError) -> str:
    """Such as 'No space left on device', without the wrapping that libraries add."""
    return os.strerror(error.errno) if error.errno else str(error)
