"""Arrays that are slow to compute, kept in the user's cache folder under a hash of what they came from."""

import hashlib
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from platformdirs import user_cache_dir

from vecsim.errors import InputError

FORMAT_VERSION = 1


def digest(path: Path) -> str:
    """A hash of a file's content, so that neither its name nor its date matters."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


@dataclass(frozen=True)
class Entry:
    path: Path

    def load(self) -> dict[str, Any]:
        """The stored arrays. There are none if the entry is new or damaged."""
        try:
            with self.path.open("rb") as file:
                return dict(np.load(file))
        except (OSError, ValueError, EOFError, zipfile.BadZipFile):
            return {}

    def save(self, arrays: Mapping[str, Any]) -> None:
        partial = self.path.with_suffix(".partial")
        with partial.open("wb") as file:
            np.savez(file, **arrays)
        partial.replace(self.path)


@contextmanager
def locked(kind: str, *key: object) -> Iterator[Entry]:
    """An entry for this process alone: parallel workers wait for one result, and so agree on it."""
    root = os.environ.get("VECSIM_CACHE") or user_cache_dir("vecsim")
    name = hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    path = Path(root, f"video-{FORMAT_VERSION}", f"{kind}-{name}.npz")
    lock = FileLock(path.with_suffix(".lock"))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except OSError as error:
        raise InputError(
            f"cannot write to the cache {path.parent}: {error.strerror}; set VECSIM_CACHE to another folder"
        ) from None
    try:
        yield Entry(path)
    finally:
        lock.release()
