"""report.html: one file that opens offline. Its markup, look and scripts are in assets/."""

import base64
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from vecsim.experiment.results import Results
from vecsim.report import points, sheets, style
from vecsim.report.replay import replay
from vecsim.report.verdict import verdict

MOST_ROWS = 500
LARGEST_IMAGE_BYTES = 3_000_000
IMAGE_TYPES = {".png": "image/png", ".gif": "image/gif", ".webp": "image/webp", ".svg": "image/svg+xml"}
TITLES = {
    "latency-cdf": "Latency distribution",
    "stages": "Latency by stage",
    "energy-split": "Energy of vehicles and infrastructure",
    "front": "The energy-latency front",
    "map": "Coverage and failures",
    "metrics": "Other metrics",
}


@dataclass(frozen=True)
class Exhibit:
    title: str
    caption: str
    link: str
    image: str  # a data URL, or nothing for a file that is only linked


def render(results: Results, files: Sequence[tuple[Path, str]]) -> str:
    """The page, with these figure files and their captions."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("vecsim.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("report.html").render(
        results=results,
        points=len(points.every(results)),
        looks=style.looks(results.methods),
        verdict=verdict(results),
        sheets=sheets.sheets(results),
        most_rows=MOST_ROWS,
        exhibits=[_exhibit(results, path, caption) for path, caption in files],
        replay=replay(results),
    )


def _exhibit(results: Results, path: Path, caption: str) -> Exhibit:
    titles = TITLES | {metric.name: metric.label for metric in results.metrics}
    title = titles.get(path.stem, re.sub("[-_]", " ", path.stem.removeprefix(f"{results.kind}-")))
    image = ""
    if path.suffix in IMAGE_TYPES and path.stat().st_size <= LARGEST_IMAGE_BYTES:
        image = f"data:{IMAGE_TYPES[path.suffix]};base64,{base64.b64encode(path.read_bytes()).decode()}"
    return Exhibit(title[:1].upper() + title[1:], caption, path.relative_to(results.folder).as_posix(), image)
