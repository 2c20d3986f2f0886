"""The Python API. Each command of the command line is one of these functions.

What a function needs is imported inside it, so that no command waits for another's libraries.
"""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vecsim.errors import InputError, suggest
from vecsim.experiment.files import refusal, write_atomically
from vecsim.scenario import document, loading
from vecsim.scenario.loading import Overrides, Scenario
from vecsim.scenario.settings import Methods, Section, Whole, validate
from vecsim.scenario.units import Period

if TYPE_CHECKING:
    import pandas as pd

    from vecsim.experiment.results import Results
    from vecsim.model.problem import Problem

Place = str | Path
Source = Place | Mapping[str, Any] | Scenario
"""A path, a shipped name, the scenario as a dictionary, or what `load` gave."""


def load(
    source: Source,
    overrides: Overrides = (),
    *,
    schedulers: Any = (),
    sweep: Mapping[str, Any] | None = None,
) -> Scenario:
    """Read and validate a scenario.

    `overrides` gives values by dotted key. `sweep` replaces the scenario's own. `schedulers` replaces its
    schedulers, forecasters or controllers: each is a name, `"file.py:Class"`, a class, an object with a
    method `decide`, or a dictionary of one of these as `name`, with a `label` and options.
    """
    entries = _entries(schedulers)
    if isinstance(source, Mapping) and source.get("schedulers"):
        source = {**source, "schedulers": _entries(source["schedulers"])}
    scenario = loading.load(source, overrides, entries)
    if sweep is not None:
        scenario = scenario.changed({"sweep": None}).changed({"sweep": dict(sweep)})
    baseline, labels = scenario.settings.baseline, [method.label for method in scenario.settings.methods]
    if entries and baseline is not None and baseline.casefold() not in map(str.casefold, labels):
        scenario = scenario.changed({"baseline": None})  # it was one of those that were replaced
    return scenario


def run(
    source: Source,
    overrides: Overrides = (),
    *,
    schedulers: Any = (),
    sweep: Mapping[str, Any] | None = None,
    baseline: str | None = None,
    out: Place | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
    dump_problems: bool = False,
    figures: bool = True,
    quiet: bool = False,
) -> Results:
    """Make the runs of a scenario that the results folder lacks, and give all that it then holds.

    The first four arguments are those of `load`. `jobs` is the number of cores, all by default, and
    `cluster` the address of a Dask scheduler. Without `figures` no figure and no report is drawn.
    """
    from vecsim.experiment.runner import run_experiment

    scenario = load(source, overrides, schedulers=schedulers, sweep=sweep)
    return run_experiment(
        scenario if baseline is None else scenario.changed({"baseline": baseline}),
        None if out is None else _path(out),
        jobs=jobs,
        cluster=cluster,
        dump_problems=dump_problems,
        quiet=quiet,
        report=_write_report if figures else None,
    )


def check(source: Source, overrides: Overrides = (), *, schedulers: Any = ()) -> dict[str, str]:
    """Validate every point of a scenario without running it, and give facts about it."""
    from vecsim.experiment.checking import facts

    return facts(load(source, overrides, schedulers=schedulers))


def open_results(folder: Place) -> Results:
    """Read a results folder, finished or not."""
    from vecsim.experiment.results import open_folder

    return open_folder(_path(folder).resolve())


def compare(*folders: Place | Results, baseline: str | None = None, out: Place | None = None) -> Results:
    """Several results as one. With `out`, a new folder, its tables, figures and report are written."""
    from vecsim.experiment.comparison import merge, write_comparison

    results = merge([_results(folder) for folder in folders])
    results = results if baseline is None else results.against(baseline)
    if out is not None:
        results = write_comparison(results, _path(out).resolve())
        _write_report(results)
    return results


def plot(
    results: Place | Results, x: str | None = None, y: str | Sequence[str] = (), format: str = "png"
) -> list[Path]:
    """Draw metrics `y` against the swept key `x` or, with neither, every figure and the report again."""
    from vecsim.experiment.comparison import NOWHERE
    from vecsim.report import writing

    opened = _results(results)
    if opened.folder == NOWHERE:
        raise InputError("a comparison has no folder to draw into; give `compare` one with out=")
    files = writing.plot(opened, x, [y] if isinstance(y, str) else y, format)
    return files if x or y else [*files, writing.write_report(opened)]


def new(file: Place, source: str = "highway") -> Path:
    """Write a copy of a shipped scenario, with its comments, to start from."""
    from vecsim.experiment.starter import starter_text

    text, path = starter_text(source), _path(file)
    if path.exists() or path.is_symlink():
        raise InputError(f"{path} already exists, and is left as it is; choose another name")
    write_atomically(_output(path), text)
    return path


def catalogue() -> dict[str, dict[str, str]]:
    """What can be named, under headings: shipped scenarios, schedulers, models and so on."""
    from vecsim.experiment.studies import KINDS, study_of

    scenarios = {
        name: str(document.read(path).get("description", "")) for name, path in loading.shipped().items()
    }
    headings = {"scenarios": scenarios}
    for kind in KINDS:
        headings |= study_of(kind).catalogue()
    return headings


def schema(kind: str = "offloading") -> dict[str, Any]:
    """The JSON Schema of a kind of scenario, for editors."""
    from vecsim.scenario.schema import json_schema

    if kind not in loading.KINDS:
        raise InputError(f"unknown kind '{kind}'; {suggest(kind, loading.KINDS)}")
    return json_schema(kind)


def inspect(
    file: Place,
    *,
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    coordinates: str = "auto",
    dates: str = "auto",
    clip: str | None = None,
    figure: Place | None = None,
) -> dict[str, Any]:
    """What was understood of a trace, sites, topology, meter or video file.

    `kind`, `columns`, `coordinates` and `dates` settle what a file leaves open, as they do in a scenario.
    A video is cut into clips of the length `clip`, such as "5 s", and can be drawn into the file `figure`.
    """
    from vecsim.readers import inspection, video
    from vecsim.readers.projection import Coordinates
    from vecsim.readers.spelling import DateOrder
    from vecsim.scenario.video import CLIP_S

    class Request(Section):
        coordinates: Coordinates
        dates: DateOrder
        clip: Period = CLIP_S

    path = _path(file)
    request = validate(
        Request, {"coordinates": coordinates, "dates": dates} | ({"clip": clip} if clip else {})
    )
    if kind == "video" or (kind is None and path.suffix.casefold() in video.SUFFIXES):
        from vecsim.video.inspection import inspect as inspect_video

        if figure is not None:
            _draw_video(path, request.clip, _output(figure, path))
        return inspect_video(path, request.clip)
    if figure is not None or clip is not None:
        raise InputError(f"--figure and --clip are for videos, and {path} is not one")
    return inspection.inspect(path, kind, columns, request.coordinates, request.dates)


def solve(
    problem: Place | Problem,
    scheduler: Any = "mcts",
    options: Overrides = (),
    *,
    seed: int = 0,
    out: Place | None = None,
) -> dict[str, Any]:
    """One scheduler's plan for one decision problem: `option`, `value` and `seconds`."""
    from vecsim.readers.problems import read_problem
    from vecsim.schedulers import solving

    class Request(Section):
        schedulers: Methods
        seed: Whole

    if not isinstance(options, Mapping):
        pairs = [text.partition("=") for text in options]
        if not all(key.strip() and value.strip() for key, _, value in pairs):
            raise InputError("--set takes an option and its value, such as budget=500")
        options = {key.strip(): document.parse_value(value, f"--set {key}") for key, _, value in pairs}
    entry = {**(scheduler if isinstance(scheduler, dict) else {"name": scheduler}), **options}
    request = validate(Request, {"schedulers": _entries([entry]), "seed": seed})
    sources = [_path(problem)] if isinstance(problem, str | Path) else []
    target = None if out is None else _output(out, *sources, *request.files())
    given = read_problem(_path(problem)) if isinstance(problem, str | Path) else problem
    plan = solving.solve(given, request.schedulers[0], request.seed)
    if target is not None:
        write_atomically(target, json.dumps(plan) + "\n")
    return plan


def train(
    source: Source, scheduler: Any, out: Place, overrides: Overrides = (), *, quiet: bool = False
) -> dict[str, str]:
    """Train a scheduler, forecaster or controller on a scenario, write its weights, and give facts."""
    from vecsim.experiment.progress import Progress
    from vecsim.experiment.training import train_method

    scenario = load(source, overrides, schedulers=[scheduler])
    target = _output(
        out, *scenario.settings.files(), *([_path(source)] if isinstance(source, str | Path) else [])
    )
    with Progress(f"training {scenario.settings.methods[0].label}", quiet=quiet) as progress:
        return train_method(scenario, target, progress.show)


def predict(model: Place, file: Place, *, out: Place | None = None, **reading: Any) -> pd.DataFrame:
    """A trained forecaster's outlook after the last reading of a meter file: `vecsim forecast`.

    `reading` says how to read the file: `time`, `value`, `dates` and `extras`.
    """
    from vecsim.experiment.spreadsheet import csv_text
    from vecsim.forecast.prediction import forecast

    target = None if out is None else _output(out, _path(model), _path(file), *reading.get("extras", ()))
    outlook = forecast(_path(model), _path(file), **reading)
    for warning in outlook.warnings:
        warnings.warn(warning, stacklevel=2)
    if target is not None:
        write_atomically(target, csv_text(outlook.table))
    return outlook.table


def _entries(schedulers: Any) -> list[Any]:
    given = list(schedulers) if isinstance(schedulers, list | tuple) else [schedulers]
    if all(isinstance(entry, str) for entry in given):
        return given
    from vecsim.experiment.objects import as_entry

    return [as_entry(entry) for entry in given]


def _results(source: Place | Results) -> Results:
    return open_results(source) if isinstance(source, str | Path) else source


def _write_report(results: Results) -> None:
    from vecsim.report.writing import write_report

    write_report(results)


def _draw_video(video: Path, clip_s: float, target: Path) -> None:
    from vecsim.report import style
    from vecsim.report.video import overview

    if target.suffix.casefold() not in (".png", ".pdf", ".svg"):
        raise InputError(f"--figure takes a .png, .pdf or .svg file, not {target}")
    with style.theme():
        overview(video, clip_s).savefig(target)


def _path(place: Place) -> Path:
    return Path(os.path.expanduser(place))


def _output(place: Place, *inputs: Path) -> Path:
    """A file to write, checked before the work that fills it."""
    path = _path(place)
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file to write")
    for source in inputs:
        with suppress(OSError):
            if path.samefile(source):
                raise InputError(f"{path} is an input, and would be overwritten; name another file")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {refusal(error)}") from error
    return path
