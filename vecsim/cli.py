"""The command line: arguments in, one call of the Python API, text out."""

import io
import json
import os
import signal
import sys
import warnings
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option

import vecsim
from vecsim.errors import InputError, RunError
from vecsim.experiment.collector import spare_imports
from vecsim.report.facts import print_facts

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # Rich's help takes longer to import than all the rest
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

METHOD_FLAGS = ("--scheduler", "--forecaster", "--controller")
Scenario = Annotated[str, Argument(metavar="SCENARIO", help="A scenario file, or the name of a shipped one.")]
Methods = Annotated[
    list[str] | None,
    Option(*METHOD_FLAGS, metavar="NAME", help="A name, a label or FILE.py:Class. Repeat it for several."),
]
Changes = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a key: 'tasks.video.rate=0.4/s'.")
]
Baseline = Annotated[
    str | None, Option(metavar="LABEL", help="What the others are compared with. The first by default.")
]
Dates = Annotated[str, Option(metavar="day-first|month-first", help="How to read a date such as 3/4/2024.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Show no progress.")]


def _version(wanted: bool) -> None:
    if wanted:
        print(f"vecsim {vecsim.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_version, help="Print the version.")] = False,
) -> None:
    """Simulate vehicular edge computing, and compare schedulers. Start with: vecsim run highway"""


@app.command()
def run(
    scenario: Scenario,
    scheduler: Methods = None,
    changes: Changes = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The results folder. Default: results/NAME.")
    ] = None,
    baseline: Baseline = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Cores to use. All by default.")] = None,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
    dump_problems: Annotated[bool, Option("--dump-problems", help="Save each decision problem.")] = False,
    no_figures: Annotated[bool, Option("--no-figures", help="Draw no figures and no report.")] = False,
    quiet: Quiet = False,
) -> None:
    """Run a scenario, and compare its schedulers. The same command resumes it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # as a batch system ends a job
    try:
        results = vecsim.run(
            scenario,
            changes or (),
            schedulers=scheduler or (),
            baseline=baseline,
            out=out,
            jobs=jobs,
            cluster=cluster,
            dump_problems=dump_problems,
            figures=not no_figures,
            quiet=quiet,
        )
    except KeyboardInterrupt as interrupt:
        _stop(f"vecsim: {str(interrupt) or 'interrupted'}", 130)
    _show(results, report=not no_figures)


@app.command()
def compare(
    folders: Annotated[list[Path], Argument(metavar="DIR...", help="Results folders.")],
    baseline: Baseline = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="Write tables and a report here.")] = None,
) -> None:
    """Set results side by side, with paired confidence intervals."""
    _show(
        vecsim.compare(*folders, baseline=baseline, out=out), folder=out is not None, report=out is not None
    )


@app.command()
def plot(
    folder: Annotated[Path, Argument(metavar="DIR", help="A results folder.")],
    x: Annotated[str | None, Option("--x", metavar="KEY", help="A swept key.")] = None,
    y: Annotated[list[str] | None, Option("--y", metavar="METRIC", help="A column of runs.csv.")] = None,
    format: Annotated[str, Option(metavar="png|pdf|svg", help="The figures' file format.")] = "png",
) -> None:
    """Draw chosen curves, or all figures and the report again."""
    for file in vecsim.plot(folder, x, y or (), format):
        print(_near(file))


@app.command()
def new(
    file: Annotated[Path, Argument(metavar="FILE", help="The scenario file to make.")],
    source: Annotated[str, Option("--from", metavar="NAME", help="A shipped scenario.")] = "highway",
) -> None:
    """Write a commented scenario to start from."""
    print(f"Wrote {vecsim.new(file, source)}. Edit it, then: vecsim run {file}")


@app.command("list")
def list_all() -> None:
    """List the shipped scenarios, schedulers and models."""
    for index, (heading, lines) in enumerate(vecsim.catalogue().items()):
        print(("\n" if index else "") + heading[:1].upper() + heading[1:])
        print_facts(lines, indent="  ")


@app.command()
def check(scenario: Scenario, scheduler: Methods = None, changes: Changes = None) -> None:
    """Validate a scenario; print its offered load and number of runs."""
    print_facts(vecsim.check(scenario, changes or (), schedulers=scheduler or ()))


@app.command()
def inspect(
    file: Annotated[Path, Argument(metavar="FILE", help="A trace, sites, topology, meter or video file.")],
    as_json: Annotated[bool, Option("--json", help="Print everything, as JSON.")] = False,
    kind: Annotated[str | None, Option(metavar="NAME", help="What the file is, if not recognised.")] = None,
    column: Annotated[
        list[str] | None, Option(metavar="ROLE=NAME", help="A column by name or number: vehicle=taxi_id.")
    ] = None,
    coordinates: Annotated[str, Option(metavar="metres|degrees", help="The unit of x and y.")] = "auto",
    dates: Dates = "auto",
    figure: Annotated[Path | None, Option(metavar="FILE", help="Draw a video's key frames.")] = None,
    clip: Annotated[str | None, Option(metavar="TIME", help="The length of a video's clips.")] = None,
) -> None:
    """Show what was understood of a file of yours."""
    pairs = [text.partition("=") for text in column or ()]
    if not all(role and name for role, _, name in pairs):
        raise InputError("--column takes a role and a column's name or number, such as vehicle=taxi_id")
    columns = {role.strip(): name for role, _, name in pairs}
    facts = vecsim.inspect(
        file,
        kind=kind,
        columns=columns or None,
        coordinates=coordinates,
        dates=dates,
        clip=clip,
        figure=figure,
    )
    if as_json:
        print(json.dumps(facts, indent=2, default=str))
    else:
        print_facts(facts)


@app.command()
def solve(
    problem: Annotated[Path, Argument(metavar="PROBLEM.json", help="A decision problem.")],
    scheduler: Annotated[str, Option(metavar="NAME", help="A name or FILE.py:Class.")] = "mcts",
    options: Annotated[
        list[str] | None, Option("--set", metavar="OPTION=VALUE", help="An option of the scheduler.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For the scheduler's random numbers.")] = 0,
    out: Annotated[Path | None, Option(metavar="PLAN.json", help="Printed if left out.")] = None,
) -> None:
    """Solve one decision problem."""
    plan = vecsim.solve(problem, scheduler, options or (), seed=seed, out=out)
    if out is None:
        print(json.dumps(plan))
    else:
        placed = f"{sum(option >= 0 for option in plan['option'])} of {len(plan['option'])} tasks"
        print_facts({"placed": placed} | {k: v for k, v in plan.items() if k != "option"} | {"plan": out})


@app.command()
def train(
    scenario: Scenario,
    scheduler: Annotated[str, Option(*METHOD_FLAGS, metavar="NAME", help="What to train.")],
    out: Annotated[Path, Option(metavar="WEIGHTS", help="The file to write.")],
    changes: Changes = None,
    quiet: Quiet = False,
) -> None:
    """Train a scheduler, forecaster or controller."""
    print_facts(vecsim.train(scenario, scheduler, out, changes or (), quiet=quiet) | {"weights": str(out)})


@app.command()
def forecast(
    model: Annotated[Path, Argument(metavar="MODEL", help="Weights from `vecsim train`.")],
    file: Annotated[Path, Argument(metavar="FILE", help="Meter readings up to now.")],
    time: Annotated[str | None, Option(metavar="COLUMN", help="The column of times.")] = None,
    value: Annotated[str | None, Option(metavar="COLUMN", help="The column of readings.")] = None,
    dates: Dates = "auto",
    extra: Annotated[list[Path] | None, Option(metavar="FILE", help="A file of extra columns.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE.csv", help="Write the forecast here too.")] = None,
) -> None:
    """Forecast the load after a meter's last reading."""
    table = vecsim.predict(model, file, out=out, time=time, value=value, dates=dates, extras=extra or ())
    print(table.to_string(index=False, float_format="{:.6g}".format))


@app.command()
def schema(kind: Annotated[str, Argument(help="offloading, forecast or crowd.")] = "offloading") -> None:
    """Print the JSON Schema of scenario files, for editors."""
    print(json.dumps(vecsim.schema(kind), indent=2))


def main() -> None:
    """Exit status 2 is for bad input, 1 for a failed run. VECSIM_TRACEBACK=1 shows where it happened."""
    spare_imports()
    # Runs get a core each. Idle BLAS threads would only spin, for a tenth of a second each as they start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a label that a legacy code page lacks must not end a run
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *place, **more: f"warning: {message}\n"
    try:
        app(prog_name="vecsim")
    except Exception as error:
        if os.environ.get("VECSIM_TRACEBACK"):
            raise
        if isinstance(error, MemoryError):
            _stop("error: out of memory", 1)
        if isinstance(error, InputError | RunError | OSError):
            _stop(f"error: {error}", 2 if isinstance(error, InputError) else 1)
        _stop(f"error: {type(error).__name__}: {error} (set VECSIM_TRACEBACK=1 to see where)", 1)


def _stop(message: str, status: int) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)


def _show(results: Any, *, folder: bool = True, report: bool) -> None:
    from vecsim.report.tables import show

    show(results)
    if folder:
        print(f"\nResults: {_near(results.folder)}")
    if report:
        print(f"Report:  {_near(results.folder / 'report.html')}")


def _near(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
