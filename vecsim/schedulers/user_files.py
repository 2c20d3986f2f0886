"""Loading a user's scheduler file, and again when it or a module beside it is edited."""

import importlib.util
import sys
import zlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from vecsim.errors import InputError, suggest
from vecsim.schedulers.custom import cause


class _Loaded(NamedTuple):
    module: ModuleType
    modified_ns: dict[Path, int | None]  # of the file and of what it imported from its folder


_LOADED: dict[Path, _Loaded] = {}
_NEIGHBOURS: dict[str, Path] = {}
"""The modules that the last file to be run imported from its folder."""
_ADDED_FOLDERS: list[str] = []


def class_in_file(file: Path, name: str) -> type:
    """The class of this name in a Python file."""
    loaded = _LOADED.get(file)
    if loaded is None or any(_modified_ns(path) != then for path, then in loaded.modified_ns.items()):
        module = _run(file)
        loaded = _LOADED[file] = _Loaded(
            module, {path: _modified_ns(path) for path in [file, *_NEIGHBOURS.values()]}
        )
    found = getattr(loaded.module, name, None)
    if not isinstance(found, type):
        classes = {key: item for key, item in vars(loaded.module).items() if isinstance(item, type)}
        own = [key for key, item in classes.items() if item.__module__ == loaded.module.__name__]
        raise InputError(f"{file} has no class '{name}'" + (f"; {suggest(name, own)}" if own else ""))
    return found


def _modified_ns(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _run(file: Path) -> ModuleType:
    name = f"vecsim_scheduler_{zlib.crc32(bytes(file)):x}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or not file.is_file():
        raise InputError(f"{file} is not a Python file")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    _turn_to(str(file.parent))
    # Python's bytecode cache misses an edit made within the same second.
    before, writes_none, sys.dont_write_bytecode = set(sys.modules), sys.dont_write_bytecode, True
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or file}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise InputError(cause(error, module)) from error
    finally:
        sys.dont_write_bytecode = writes_none
        for new in set(sys.modules) - before:
            top, path = new.partition(".")[0], Path(getattr(sys.modules[new], "__file__", None) or "")
            if top not in before and (
                path == file.with_name(f"{top}.py") or file.with_name(top) in path.parents
            ):
                _NEIGHBOURS[new] = path
    return module


def _turn_to(folder: str) -> None:
    """Let imports find the modules of this folder, as for a script, and not another user file's."""
    while _NEIGHBOURS:
        sys.modules.pop(_NEIGHBOURS.popitem()[0], None)
    if folder in _ADDED_FOLDERS or folder not in sys.path:
        _ADDED_FOLDERS[:] = dict.fromkeys([folder, *_ADDED_FOLDERS])
        sys.path[:] = [entry for entry in sys.path if entry not in _ADDED_FOLDERS] + _ADDED_FOLDERS
    importlib.invalidate_caches()
