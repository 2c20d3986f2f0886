"""A results folder's figures, tables and page, written into it."""

import importlib
import io
import re
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType

from matplotlib.figure import Figure

from vecsim.errors import InputError, suggest
from vecsim.experiment.files import write_atomically
from vecsim.experiment.results import Results
from vecsim.report import comparison, curves, exports, page, points, style
from vecsim.report.measures import Measure, measure, measures
from vecsim.report.points import KeyAxis

FORMATS = {"png": {}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
"""With the metadata that would make two drawings of the same results differ."""


def write_report(results: Results) -> Path:
    """Write figures/, tables/ and report.html. Returns the page's path."""
    folder = results.folder / "figures"
    study = _study(results)
    with style.theme():
        shown = [
            (_save(figure, folder / f"{name}.png"), str(figure.get_label()))
            for name, figure in figures(results)
        ]
        if hasattr(study, "extras"):
            shown += study.extras(results, folder)
    exports.write_tables(results, results.folder / "tables")
    path = results.folder / "report.html"
    write_atomically(path, page.render(results, shown))
    return path


def plot(results: Results, x: str | None = None, y: Sequence[str] = (), format: str = "png") -> list[Path]:
    """Draw the metrics `y` against the swept key `x` or, with neither, all of the report's figures."""
    suffix = format.lower().lstrip(".")
    if suffix not in FORMATS:
        raise InputError(f"unknown format '{format}'; {suggest(format, FORMATS)}")
    with style.theme():
        drawn = _asked_for(results, x, y) if x or y else figures(results)
        return [_save(figure, results.folder / "figures" / f"{name}.{suffix}") for name, figure in drawn]


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    """Every figure of the report with its name, one at a time. Use inside `style.theme()`."""
    x = points.main_axis(results) if results.swept else None
    study = _study(results)
    deciding, *others = results.metrics
    yield _file_name(deciding.name), _single(results, x, measures(results, [deciding]))
    groups = study.overview(results) if hasattr(study, "overview") else {"metrics": others[:3]}
    for name, metrics in groups.items():
        if metrics:
            yield name, _single(results, x, measures(results, metrics), contest=False)
    yield from study.figures(results)


def _study(results: Results) -> ModuleType:
    return importlib.import_module(f"vecsim.report.{results.kind}")


def _single(results: Results, x: KeyAxis | None, shown: Sequence[Measure], contest: bool = True) -> Figure:
    if x:
        return curves.curves(results, x, shown)
    if contest and len(shown) == 1 and shown[0].metric in results.metrics:
        return comparison.contest(results, shown[0])
    return comparison.intervals(results, shown)


def _asked_for(results: Results, key: str | None, names: Sequence[str]) -> Iterator[tuple[str, Figure]]:
    if key and not results.swept:
        raise InputError(f"'{key}' was not swept: these results have no sweep")
    if key and key not in results.swept:
        raise InputError(f"'{key}' was not swept; {suggest(key, results.swept)}")
    x = points.axis(results, key) if key else points.main_axis(results) if results.swept else None
    for each in [measure(results, metric) for metric in names or results.metrics]:
        name = f"{each.name}-vs-{x.key}" if x else each.name
        yield _file_name(name), _single(results, x, measures(results, [each.metric]))


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "-", text)[:120]


def _save(figure: Figure, path: Path) -> Path:
    suffix = path.suffix[1:]
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A letter that the font lacks shows as a box, which says as much as a warning for each would.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        if engine := figure.get_layout_engine():  # left to savefig, the layout costs a whole second drawing
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(content, format=suffix, metadata=FORMATS[suffix])
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, content.getvalue())
    return path
