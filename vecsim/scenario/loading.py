"""From a file, a shipped name or a dictionary to validated settings for every point of the sweep."""

import importlib
import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import vecsim.shipped
from vecsim.errors import InputError, SettingError, suggest
from vecsim.scenario import document, sweeps
from vecsim.scenario.document import Keys
from vecsim.scenario.merging import assign, check_removals, merge, values_given
from vecsim.scenario.settings import Settings, validate

KINDS = ("offloading", "forecast", "crowd")
MAX_EXTENDS = 20
MAX_RUNS = 200_000
Overrides = Mapping[str, Any] | Sequence[str]


@dataclass(frozen=True)
class Point:
    values: dict[str, Any]  # each swept key's value, as written
    settings: Any  # the study's subclass of `Settings`


class Scenario:
    """A validated scenario. `points` has one entry, or one for each point of its sweep."""

    def __init__(self, name: str, source: str, keys: Keys) -> None:
        self.name, self._source, self._keys = name, source, keys
        with self.located():
            self.kind = str(keys.get("kind", KINDS[0])).casefold()
            if self.kind not in KINDS:
                raise SettingError("kind", f"unknown kind '{self.kind}'; {suggest(self.kind, KINDS)}")
            first, *others = sweeps.expand(keys.get("sweep", Keys()), settings_class(self.kind).METHODS_KEY)
            point = self._point(first)
            runs = (1 + len(others)) * len(point.settings.methods) * point.settings.most_replications
            if runs > MAX_RUNS:
                raise SettingError("replications", f"that is {runs:,} runs, and the limit is {MAX_RUNS:,}")
            self.points = (point, *map(self._point, others))

    def _point(self, choices: list[sweeps.Choice]) -> Point:
        keys = self._keys
        for key, value, place in sweeps.sections_first(choices, sweeps.section_of_any):
            keys = assign(keys, key.split("."), value, place)
        data = {key: value for key, value in keys.items() if key not in ("kind", "sweep")}
        with _located(keys, self._source):
            settings = validate(settings_class(self.kind), data)
        check_removals(keys, settings)
        return Point({choice.key: document.plain(choice.value) for choice in choices}, settings)

    @property
    def settings(self) -> Any:
        """The settings of the first point, in SI units."""
        return self.points[0].settings

    @property
    def data(self) -> dict[str, Any]:
        """As written, with `extends` and overrides merged in and paths made absolute."""
        return document.plain(self._keys)

    def changed(self, overrides: Overrides = (), methods: Sequence[str] = ()) -> "Scenario":
        """The same scenario with other values: `{"tasks.video.rate": "1/s"}`."""
        return Scenario(self.name, self._source, _override(self._keys, overrides, methods))

    def located(self) -> Any:
        """A context in which a `SettingError` gains the file and line of its key."""
        return _located(self._keys, self._source)

    def __repr__(self) -> str:
        return f"Scenario({self.name!r}, kind={self.kind!r}, points={len(self.points)})"


def load(
    source: str | Path | Mapping[str, Any] | Scenario, overrides: Overrides = (), methods: Sequence[str] = ()
) -> Scenario:
    """Read a scenario. `overrides` are values by dotted key, and `methods` replace those that it lists."""
    if isinstance(source, Scenario):
        return source.changed(overrides, methods) if overrides or methods else source
    if isinstance(source, Mapping):
        name = origin = "scenario"
        keys = _extended(document.adopt(dict(source), origin), Path.cwd(), ())
    else:
        path = _find(str(source), Path())
        name, origin = path.stem, str(path)
        keys = _extended(document.read(path), path.parent, (path.resolve(),))
    return Scenario(name, origin, _override(keys, overrides, methods))


def shipped() -> dict[str, Path]:
    """The scenarios that run by name."""
    return {path.stem: path for path in sorted(Path(vecsim.shipped.__file__).parent.glob("*.yaml"))}


def settings_class(kind: str) -> type[Settings]:
    return getattr(importlib.import_module(f"vecsim.scenario.{kind}"), f"{kind.title()}Settings")


def _find(name: str, folder: Path) -> Path:
    path = folder / os.path.expanduser(name)
    if os.path.isfile(path):
        return path
    names = shipped()
    if name.casefold() in names:
        return names[name.casefold()]
    if os.path.isdir(path):
        raise InputError(f"{path} is a folder, not a scenario file")
    raise InputError(f"there is no file {path}, and no shipped scenario of that name; {suggest(name, names)}")


def _extended(keys: Keys, folder: Path, chain: tuple[Path, ...]) -> Keys:
    name, base = keys.pop("extends", None), None
    if name is not None:
        at = f"{keys.places['extends']}: extends"
        try:
            path = _find(str(name), folder)
        except InputError as error:
            raise InputError(f"{at}: {error}") from None
        if path.resolve() in chain:
            raise InputError(f"{at}: a loop: {' -> '.join(file.name for file in (*chain, path))}")
        if len(chain) > MAX_EXTENDS:
            raise InputError(f"{at}: more than {MAX_EXTENDS} files deep")
        base = _extended(document.read(path), path.parent, (*chain, path.resolve()))
        if "sweep" in base:  # as with --set, a value that is given here is no longer swept
            for key in values_given(keys):
                base["sweep"] = sweeps.without(base["sweep"], key)
    return merge(base, keys)


def _override(keys: Keys, overrides: Overrides, methods: Sequence[str]) -> Keys:
    kind = str(keys.get("kind", KINDS[0])).casefold()
    methods_key = settings_class(kind if kind in KINDS else KINDS[0]).METHODS_KEY
    listed = keys.get(methods_key, [])
    listed = listed if isinstance(listed, list) else [listed]
    if methods:  # a label that the scenario lists keeps its options
        found = [(name, document.find(listed, name) if isinstance(name, str) else None) for name in methods]
        listed = [document.adopt(name, "--scheduler") if at is None else listed[at] for name, at in found]
    if listed:
        keys = Keys(keys)
        keys.put(methods_key, listed, "--scheduler" if methods else keys.places[methods_key])
    changes = sweeps.sections_first(_changes(overrides), sweeps.section_of_model)
    for key, value, place in changes:
        steps = key.split(".")
        if "" in steps or len(steps) > document.MAX_DEPTH:
            raise InputError(f"{place}: expected a dotted key such as tasks.video.rate")
        if steps[0] == "sweep":
            steps = key.split(".", 2 if steps[1:2] == ["zip"] else 1)
        elif "sweep" in keys:
            keys = Keys(keys)
            keys["sweep"] = sweeps.without(keys["sweep"], key)
        keys = assign(keys, steps, value, place)
    for change in changes:
        sweeps.check_not_undone(keys, change)
    return keys


def _changes(overrides: Overrides) -> Iterator[sweeps.Choice]:
    if isinstance(overrides, Mapping):
        for key, value in overrides.items():
            yield sweeps.Choice(key, document.adopt(value, "override"), "override")
        return
    for text in [overrides] if isinstance(overrides, str) else overrides:
        key, _, value = text.partition("=")
        place = f"--set {textwrap.shorten(text, 200, placeholder='...')}"
        if not value.strip():
            raise InputError(f"{place}: expected key=value, such as 'duration=60 s'; null removes a key")
        yield sweeps.Choice(" ".join(key.split()), document.parse_value(value, place), place)


@contextmanager
def _located(keys: Keys, source: str) -> Iterator[None]:
    try:
        yield
    except SettingError as error:
        raise InputError(f"{document.place_of(keys, error.key) or source}: {error}") from None
