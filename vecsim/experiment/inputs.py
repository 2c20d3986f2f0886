"""The files that an experiment reads: all of them, and whether they are still the same."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

from vecsim.errors import InputError, RunError


class Inputs:
    """The files and folders that settings name, with those that they name in turn."""

    def __init__(self, named: Iterable[Path]) -> None:
        try:
            self.parts = {path: _parts(path) for path in sorted(set(named))}
            self.files = sorted({file for parts in self.parts.values() for file in parts})
            # A folder may hold thousands of frames, too many to look at after every run.
            watched = {file for path, parts in self.parts.items() if not path.is_dir() for file in parts}
            self._stamps = {file: _stamp(file) for file in watched}
            self._hashes = {file: _sha256(file) for file in self.files}
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
        self.digests = {path: self._digest(path) for path in self.parts}

    def check_unchanged(self) -> None:
        """Raise if a file was edited while the experiment ran: later runs may have read the new one."""
        for file, stamp in self._stamps.items():
            if _stamp(file) != stamp:
                if not file.is_file() or _sha256(file) != self._hashes[file]:
                    raise RunError(f"{file} changed while the experiment was running")
                self._stamps[file] = _stamp(file)

    def _digest(self, path: Path) -> str:
        """A file's SHA-256, or one over the contents of all parts, so that moving them changes nothing."""
        parts = self.parts[path]
        if parts == [path]:
            return self._hashes[path]
        names = [file.relative_to(path).as_posix() if path.is_dir() else "" for file in parts]
        listing = [(name, self._hashes[file]) for name, file in zip(names, parts, strict=True)]
        return hashlib.sha256(repr(listing).encode()).hexdigest()


def _parts(path: Path) -> list[Path]:
    if path.is_dir():
        files = (file for file in path.rglob("*") if file.is_file())
        return sorted(f for f in files if not any(p.startswith(".") for p in f.relative_to(path).parts))
    if path.suffix.casefold() == ".py":
        from vecsim.schedulers.user_files import with_helpers

        return with_helpers(path)
    if path.suffix.casefold() == ".sumocfg":
        from vecsim.readers.traces import referenced_files

        return [path, *referenced_files(path)]
    return [path]


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = file.stat()
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
