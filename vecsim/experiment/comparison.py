"""Several results folders as one `Results`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vecsim.errors import InputError
from vecsim.experiment.files import write_atomically, writing
from vecsim.experiment.folder import is_empty
from vecsim.experiment.manifest import PointRecord
from vecsim.experiment.results import Results
from vecsim.experiment.saved import RunKey
from vecsim.model.units import to_si

REFERENCES = ("energy_reference_j", "content_reference")
ON_THE_REFERENCES = ("utility", "utility_bound", "worth")
NOWHERE = Path()
"""The folder of a comparison that has not been written."""
SOURCES = "compared.txt"


def merge(parts: Sequence[Results]) -> Results:
    """Points of the sweeps are matched by value. A label gains its folder's name where that tells more."""
    _check_comparable(parts)
    if len(parts) == 1:
        return parts[0]
    first, names = parts[0], _folder_names(parts)
    places: dict[tuple[Any, ...], int] = {}
    points: list[PointRecord] = []
    saved, workloads = [], {}
    labels = _labels(parts, names)
    for part, label_of in zip(parts, labels, strict=True):
        place_of = []
        for point in part.manifest.points:
            values = _in_order(first, part, point)
            place = places.setdefault(tuple(map(_canonical, values)), len(points))
            if place in place_of:
                raise InputError(f"{part.folder} sweeps twice over {values}, so its points cannot be matched")
            if place == len(points):
                points.append(point.model_copy(update={"values": values, "methods": {}}))
            place_of.append(place)
        for run in part.saved:
            key = RunKey(place_of[run.key.point], label_of[run.key.label], run.key.replication)
            saved.append(replace(run, key=key))
            workloads[key.point, key.label] = part.workloads[run.key.point, run.key.label]
    order = {label: i for i, label in enumerate(label for part in labels for label in part.values())}
    saved.sort(key=lambda run: (run.key.point, order[run.key.label], run.key.replication))
    notes = [f"{name}: {note}" for part, name in zip(parts, names, strict=True) for note in part.gaps()]
    if len({(place, workload) for (place, _), workload in workloads.items()}) > len(points):
        notes.append("the folders differ in seed or workload, so differences between them are not paired")
    withheld = () if _score_alike(parts) else ON_THE_REFERENCES
    if withheld:
        notes.append("utility is left out: the folders score it with different references or weights")
    update = {
        "name": " vs ".join(names),
        "points": points,
        "baseline": labels[0][first.baseline],
        "replications": dict.fromkeys(order, 0),  # what is missing or imprecise is in the notes
        "precision": None,
    }
    return Results(
        NOWHERE, first.manifest.model_copy(update=update), saved, workloads, "", withheld, tuple(notes)
    )


def write_comparison(results: Results, folder: Path) -> Results:
    """Write the tables into a new folder, or over an earlier comparison of the same folders."""
    sources = "".join(dict.fromkeys(f"{run.file.parents[1]}\n" for run in results.saved))
    again = (folder / SOURCES).is_file() and (folder / SOURCES).read_text("utf-8") == sources
    if not again and not is_empty(folder):
        raise InputError(f"{folder} holds something else; choose another folder with --out")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / SOURCES, sources)
    results = replace(results, folder=folder)
    results.write_csv()
    return results


def _check_comparable(parts: Sequence[Results]) -> None:
    if not parts:
        raise InputError("name at least one results folder")
    first = parts[0]
    for folder, count in Counter(part.folder for part in parts).items():
        if count > 1:
            raise InputError(f"{folder} is named twice")
    for part in parts[1:]:
        if part.kind != first.kind:
            raise InputError(f"{first.folder} is of the kind {first.kind}, and {part.folder} of {part.kind}")
        if set(part.manifest.swept) != set(first.manifest.swept):
            a, b = (", ".join(results.manifest.swept) or "nothing" for results in (first, part))
            raise InputError(f"{first.folder} sweeps {a}, and {part.folder} sweeps {b}: no points match")


def _folder_names(parts: Sequence[Results]) -> list[str]:
    """The shortest ends of the paths that tell them apart."""
    depth = 1
    while len(names := dict.fromkeys("/".join(p.folder.parts[-depth:]) for p in parts)) < len(parts):
        depth += 1
    return list(names)


def _labels(parts: Sequence[Results], names: list[str]) -> list[dict[str, str]]:
    """For each folder, the new label by the old. Where worlds differ, a bare label would hide that."""
    uses = Counter(label for part in parts for label in part.methods)
    one_world = len({frozenset(point.world for point in part.manifest.points) for part in parts}) == 1
    bare = one_world and max(uses.values()) == 1
    return [
        {label: label if bare else f"{name}/{label}" for label in part.methods}
        for part, name in zip(parts, names, strict=True)
    ]


def _in_order(first: Results, part: Results, point: PointRecord) -> list[Any]:
    return [point.values[part.manifest.swept.index(key)] for key in first.manifest.swept]


def _canonical(value: Any) -> Any:
    """So that `1 s` meets `1000 ms`."""
    quantity = to_si(value) if isinstance(value, str) else None
    return (f"{quantity[0]:.12g}", quantity[1]) if quantity else value


def _score_alike(parts: Sequence[Results]) -> bool:
    if "utility" not in parts[0].runs:
        return True
    references = {
        frozenset(tuple(f"{run.row.get(name, 0):.12g}" for name in REFERENCES) for run in part.saved)
        for part in parts
    }
    weights = {frozenset(point.scoring for point in part.manifest.points) for part in parts}
    return len(references) == len(weights) == 1
