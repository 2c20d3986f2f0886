"""Loading a user's scheduler file, and again when it or a module beside it is edited."""

import ast
import importlib.util
import sys
import zlib
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from vecsim.errors import InputError, suggest
from vecsim.schedulers.custom import cause


class _Loaded(NamedTuple):
    module: ModuleType
    modified_ns: dict[Path, int | None]  # of the file and its helpers
    helpers: dict[str, ModuleType]  # their modules, set aside while another file has its turn


_LOADED: dict[Path, _Loaded] = {}
"""The last is the one whose helpers `import` finds."""
_ADDED_FOLDERS: list[str] = []


def class_in_file(file: Path, name: str) -> type:
    """The class of this name in a Python file."""
    if _LOADED:
        last = _LOADED[next(reversed(_LOADED))]
        last.helpers.update(_withdrawn(list(last.modified_ns)[1:]))
    _search_in(str(file.parent))
    loaded = _LOADED.pop(file, None)
    if loaded is None or any(_modified_ns(path) != then for path, then in loaded.modified_ns.items()):
        loaded = _load(file)
    sys.modules.update(loaded.helpers)
    _LOADED[file] = loaded
    found = getattr(loaded.module, name, None)
    if not isinstance(found, type):
        classes = {key: item for key, item in vars(loaded.module).items() if isinstance(item, type)}
        own = [key for key, item in classes.items() if item.__module__ == loaded.module.__name__]
        raise InputError(f"{file} has no class '{name}'" + (f"; {suggest(name, own)}" if own else ""))
    return found


def with_helpers(script: Path) -> list[Path]:
    """A scheduler file, then the modules and packages beside it that it imports, at any depth."""
    found = [script]
    for file in found:
        for name in _imported_names(file):
            module, package = script.parent / f"{name}.py", script.parent / name
            beside = sorted(package.rglob("*.py")) if name != "vecsim" else []
            found += [path for path in (module, *beside) if path.is_file() and path not in found]
    return found


def _imported_names(file: Path) -> list[str]:
    try:
        nodes = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return []  # reported, with its line, by whatever imports the file
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module]
    for node in nodes:
        match node:
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"), [ast.Constant(str(name)), *_]
            ):
                names.append(name)
    return [top for name in names if (top := name.partition(".")[0]).isidentifier()]


def _modified_ns(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _load(file: Path) -> _Loaded:
    name = f"vecsim_scheduler_{zlib.crc32(bytes(file)):x}"
    spec = importlib.util.spec_from_file_location(name, file)
    if spec is None or not file.is_file():
        raise InputError(f"{file} is not a Python file")
    modified_ns = {path: _modified_ns(path) for path in with_helpers(file)}
    helpers = list(modified_ns)[1:]
    _withdrawn(helpers)  # the caller's own program may have imported an older text
    for helper in helpers:
        with suppress(OSError):  # Python's bytecode cache misses an edit made within the same second
            Path(importlib.util.cache_from_source(helper)).unlink()
    importlib.invalidate_caches()
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename or file}, line {error.lineno}: {error.msg}") from error
    except (Exception, SystemExit) as error:
        raise InputError(cause(error, module)) from error
    finally:
        imported = _withdrawn(helpers)
    return _Loaded(module, modified_ns, imported)


def _withdrawn(files: list[Path]) -> dict[str, ModuleType]:
    """Takes the modules of these files out of `sys.modules`, with the packages that they are in."""
    if not files:
        return {}
    paths, modules = set(map(str, files)), sys.modules.copy()
    tops = {
        name.partition(".")[0]
        for name, module in modules.items()
        if getattr(module, "__dict__", {}).get("__file__") in paths
        and not name.startswith(("__", "vecsim_scheduler_"))
    }
    return {name: sys.modules.pop(name) for name in modules if name.partition(".")[0] in tops}


def _search_in(folder: str) -> None:
    """Let imports find the modules of this folder, as for a script, before those of another user file's."""
    if folder in _ADDED_FOLDERS or folder not in sys.path:
        _ADDED_FOLDERS[:] = dict.fromkeys([folder, *_ADDED_FOLDERS])
        sys.path[:] = [entry for entry in sys.path if entry not in _ADDED_FOLDERS] + _ADDED_FOLDERS
