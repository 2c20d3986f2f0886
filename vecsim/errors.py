"""The two ways in which a command fails: bad input (exit status 2) and a failed run (1)."""

import difflib
import importlib
import json
from collections.abc import Iterable
from types import ModuleType

Key = tuple[str | int, ...]


class InputError(ValueError):
    """Something that the user gave is wrong. The message names the cause and, if it can, the fix."""


class SettingError(InputError):
    """A wrong value in a scenario. `Scenario.located` adds the file and line of its key."""

    def __init__(self, key: str | Key, problem: str) -> None:
        super().__init__(key, problem)
        self.key: Key = tuple(key.split(".")) if isinstance(key, str) else key
        self.problem = problem

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.key))}: {self.problem}" if self.key else self.problem


class RunError(RuntimeError):
    """The input was accepted, but a run could not be finished."""


def suggest(word: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown word: the nearest known one, or all of them."""
    by_folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(str(word).casefold(), by_folded, n=1)
    if close:
        return f"did you mean '{by_folded[close[0]]}'?"
    return f"choose from {', '.join(by_folded.values())}" if by_folded else "none is taken here"


def require(module: str, extra: str) -> ModuleType:
    """Import a module of an optional extra, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f"this needs {error.name}, from the '{extra}' extra: {_install(extra)}") from error


def _install(extra: str) -> str:
    """From wherever this copy came. The name alone would fetch someone else's package from PyPI."""
    from importlib.metadata import distributions

    records = (each.read_text("direct_url.json") for each in distributions(name="vecsim"))
    origin = json.loads(next(filter(None, records), "{}"))
    if not origin or origin.get("dir_info", {}).get("editable"):
        return f'run pip install -e ".[{extra}]" in the vecsim checkout'
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f'run pip install "vecsim[{extra}] @ {url}"'
