"""manifest.json: which experiment a folder holds, exactly enough to tell it from any other."""

import hashlib
import json
import math
import platform
import re
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ValidationError

from vecsim.errors import InputError
from vecsim.experiment.inputs import Inputs
from vecsim.experiment.objects import FILE_NAME
from vecsim.experiment.studies import KINDS, study_of
from vecsim.scenario.loading import Point, Scenario
from vecsim.study import Metric

FILE = "manifest.json"
FORMAT = 1
PACKAGES = ("vecsim", "numpy", "numba", "scipy", "simpy", "networkx", "pandas", "pyarrow")
FREE_KEYS = ("description", "replications", "precision", "baseline")
"""They change which runs are made or how they are shown, but not what any run gives."""


class PointRecord(BaseModel):
    """One point of the sweep. Digests are of validated settings, so `2 min` equals `120 s`."""

    values: list[Any]
    world: str
    workload: str
    scoring: str
    methods: dict[str, str]


class Manifest(BaseModel):
    format_version: Literal[1] = 1
    name: str
    kind: str
    method: str
    metrics: list[Metric]
    baseline: str | None
    replications: dict[str, int]
    """By label, as they were asked for."""
    precision: tuple[str, float] | None
    versions: dict[str, str]
    inputs: dict[str, str]
    scenario: dict[str, str]
    """Each key as written, only to say what changed."""
    methods: dict[str, Any]
    """Each label's entry in the scenario."""
    swept: list[str]
    points: list[PointRecord]

    @classmethod
    def of(cls, scenario: Scenario, inputs: Inputs) -> Self:
        study, settings = study_of(scenario.kind), scenario.settings
        key, precision = settings.METHODS_KEY, settings.precision
        world = {name: value for name, value in scenario.data.items() if name not in (key, *FREE_KEYS)}
        return cls(
            name=scenario.name,
            kind=scenario.kind,
            method=study.METHOD,
            metrics=list(study.METRICS),
            baseline=settings.baseline,
            replications={
                m.label: settings.replications for p in scenario.points for m in p.settings.methods
            },
            precision=precision and (precision.metric or study.METRICS[0].name, precision.within),
            versions={"python": platform.python_version()} | {name: version(name) for name in PACKAGES},
            inputs={str(path): digest for path, digest in inputs.digests.items()},
            scenario=dict(_flattened(world)),
            methods=_entries(scenario),
            swept=list(scenario.points[0].values),
            points=[_record(point, scenario.kind, inputs) for point in scenario.points],
        )

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / FILE
        if not path.is_file():
            there = f"{folder} is not a results folder: it has no {FILE}"
            raise InputError(there if folder.exists() else f"there is no folder {folder}")
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as errors:
            error = errors.errors()[0]
            if error["loc"] == ("format_version",):
                problem = f"has format version {error['input']}, and this vecsim reads version {FORMAT}"
            else:
                problem = "is damaged, or was not written by vecsim"
            raise InputError(f"{path} {problem}") from None

    @property
    def labels(self) -> list[str]:
        return list(self.replications)

    def conflict(self, new: "Manifest", finished: set[str]) -> str | None:
        """Why runs of `new` cannot join this folder's, which are of the `finished` labels."""
        if new.kind != self.kind:
            return f"its kind is {self.kind}, not {new.kind}"
        if new.versions["vecsim"] != self.versions["vecsim"]:
            return f"it was run by vecsim {self.versions['vecsim']}, and this is {new.versions['vecsim']}"
        if (new.swept, [p.world for p in new.points]) != (self.swept, [p.world for p in self.points]):
            return "; ".join(self._changed_keys(new) or self._changed_files(new) or ["its settings differ"])
        if any(a != b for a, b in zip(self.methods, new.methods, strict=False)):
            # scenario.yaml lists old and new together, where a position would mean another of them.
            for key in self.swept:
                if re.match(rf"{self.method}s\.\d+(\.|$)", key):
                    return f"it sweeps {key} by position, and the {self.method}s are in other positions now"
        for label in (label for label in new.labels if label in finished):
            if [p.methods.get(label) for p in new.points] != [p.methods.get(label) for p in self.points]:
                change = self._changed_method(new, label)
                return f"{self.method} '{label}' is not the one that ran there ({change})"
        return None

    def extended(self, new: "Manifest", finished: set[str]) -> "Manifest":
        """`new`, together with the labels and replications that the folder has from before."""

        def kept(by_label: dict[str, Any]) -> dict[str, Any]:
            return {label: value for label, value in by_label.items() if label in finished}

        counts = kept(self.replications)
        counts |= {label: max(count, counts.get(label, 0)) for label, count in new.replications.items()}
        pairs = zip(self.points, new.points, strict=True)
        update = {
            "name": self.name,
            "baseline": new.baseline or (self.baseline if self.baseline in counts else None),
            "replications": counts,
            "inputs": self.inputs | new.inputs,
            "methods": kept(self.methods) | new.methods,
            "points": [b.model_copy(update={"methods": kept(a.methods) | b.methods}) for a, b in pairs],
        }
        return new.model_copy(update=update)

    def _changed_method(self, new: "Manifest", label: str) -> str:
        was, now = written(self.methods.get(label)), written(new.methods.get(label))
        if FILE_NAME.search(was) and FILE_NAME.search(now):
            return "its code or state, or its options, have changed"
        if was != now:
            return f"it was {was}, and is now {now}"
        return "; ".join(self._changed_files(new) or self._changed_keys(new) or ["its file has changed"])

    def _changed_keys(self, new: "Manifest") -> list[str]:
        changes = [
            f"{key} was {self.scenario.get(key, 'not set')}, and is now {new.scenario.get(key, 'not set')}"
            for key in self.scenario | new.scenario
            if self.scenario.get(key) != new.scenario.get(key)
        ]
        return changes if len(changes) <= 5 else [*changes[:4], f"{len(changes) - 4} more keys differ"]

    def _changed_files(self, new: "Manifest") -> list[str]:
        return [
            f"{path} has changed" for path, now in new.inputs.items() if self.inputs.get(path, now) != now
        ]


def written(value: Any) -> str:
    """A value on one line, as in a scenario."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(written, value)) + "]"
    return json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def _record(point: Point, kind: str, inputs: Inputs) -> PointRecord:
    settings = point.settings
    world = _plain(settings, inputs.digests)
    methods = world.pop(settings.METHODS_KEY)
    for key in FREE_KEYS:
        del world[key]
    return PointRecord(
        values=[
            v if type(v) in (int, float) and abs(v) < math.inf else written(v) for v in point.values.values()
        ],
        world=_digest(world),
        workload=_digest(_plain(attrgetter("seed", *KINDS[kind].workload)(settings), inputs.digests)),
        scoring=_digest(settings.utility.weights if "utility" in world else None),
        methods={method["label"]: _digest(method, sort_keys=True) for method in methods},
    )


def _entries(scenario: Scenario) -> dict[str, Any]:
    key, methods = scenario.settings.METHODS_KEY, scenario.settings.methods
    entries = scenario.data.get(key) or [method.name for method in methods]
    entries = entries if isinstance(entries, list) else [entries]
    return {method.label: entry for method, entry in zip(methods, entries, strict=True)}


def _plain(value: Any, digests: Mapping[Path, str]) -> Any:
    """Settings as dicts and lists, with each file's content standing in for its path."""
    if isinstance(value, BaseModel):
        value = vars(value)
    if isinstance(value, dict):
        return {key: _plain(item, digests) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digests) for item in value]
    return digests[value] if isinstance(value, Path) else value


def _digest(value: Any, sort_keys: bool = False) -> str:
    return hashlib.sha256(json.dumps(value, default=repr, sort_keys=sort_keys).encode()).hexdigest()[:20]


def _flattened(data: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", written(value)
