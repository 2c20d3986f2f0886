"""The offloading study, as the runner sees it."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import closing
from time import perf_counter
from typing import get_args

import numpy as np

from vecsim.errors import RunError
from vecsim.model.problem import Problem
from vecsim.model.streams import Streams
from vecsim.scenario.network import AnyRadio
from vecsim.scenario.offloading import OffloadingSettings
from vecsim.scenario.settings import Method
from vecsim.scenario.traffic import Mobility, Trace
from vecsim.schedulers import registry
from vecsim.schedulers.base import Scheduler
from vecsim.study import Job, Metric, Run
from vecsim.world import mobility
from vecsim.world.outlook import Outlook
from vecsim.world.records import TaskFile, task_columns
from vecsim.world.tally import Tally
from vecsim.world.world import World, compile_kernels

METHOD = "scheduler"
METRICS = (
    Metric("utility", "Utility", better="higher"),
    Metric("on_time", "On time", "share", "higher"),
    Metric("latency_mean_s", "Mean latency", "s", "lower"),
    Metric("energy_j", "Energy per task", "J", "lower"),
    Metric("finished", "Finished", "share", "higher"),
    Metric("latency_p95_s", "p95 latency", "s", "lower"),
    Metric("energy_per_on_time_j", "Energy per on-time task", "J", "lower"),
    Metric("accuracy", "Accuracy", "share", "higher"),
    Metric("decision_ms", "Decision time", "ms", "lower"),
)
MAX_DUMPED = 100_000
TRACED_AMONG = 100  # all searchers' convergence is traced on the largest of so many first batches
PRICED = Method(name="priced", label="priced")
_WARM: set[object] = set()


def catalogue() -> dict[str, dict[str, str]]:
    def models(union: object) -> dict[str, str]:
        sections = get_args(get_args(union)[0])
        return {get_args(each.model_fields["model"].annotation)[0]: each.__doc__ for each in sections}

    return {
        "Schedulers": registry.catalogue(),
        "Mobility models": models(Mobility),
        "Radio models": models(AnyRadio),
    }


def prepare(points: Sequence[OffloadingSettings]) -> list[OffloadingSettings]:
    """Check every point, and give all the one pair of references that makes their utilities comparable."""
    built: dict[str, Scheduler] = {}
    for settings in points:
        for method in settings.methods:
            if repr(method) not in built:
                built[repr(method)] = registry.build(method, np.random.default_rng(0))
            registry.check_fit(built[repr(method)], method, settings)
    return with_references(points)


def with_references(points: Sequence[OffloadingSettings]) -> list[OffloadingSettings]:
    """Settings that a `World` can be made of. Their schedulers are not looked at."""
    energy_j, content = np.max([Outlook(settings).references() for settings in points], axis=0).tolist()

    def completed(settings: OffloadingSettings) -> OffloadingSettings:
        given = settings.utility
        references = {
            "energy_reference": given.energy_reference or energy_j,
            "content_reference": given.content_reference or content,
        }
        return settings.model_copy(update={"utility": given.model_copy(update=references)})

    return [completed(settings) for settings in points]


def describe(settings: OffloadingSettings) -> dict[str, str]:
    return Outlook(settings).describe()


def warm_up(job: Job) -> None:
    """Read the trace, and compile or load the scheduler and every kernel that the job's world has."""
    if isinstance(job.settings.vehicles.mobility, Trace):
        mobility.trace(job.settings.vehicles.mobility)
    compile_kernels(job.settings)
    if (key := (job.method.name, job.method.file)) not in _WARM:
        scheduler = registry.build(job.method, job.streams("scheduler"))
        scheduler.warm_up()
        if hasattr(scheduler, "convergence"):
            registry.build(PRICED, job.streams("scheduler")).warm_up()
        import pandas  # noqa: F401  (Arrow imports it when it first meets an array)

        _WARM.add(key)


def run(job: Job) -> Run:
    settings, streams = job.settings, job.streams
    scheduler = registry.build(job.method, streams("scheduler"))
    with closing(TaskFile(job.records, list(settings.tasks))) as file:

        def record(tasks: np.ndarray) -> None:
            columns = task_columns(tasks, world.state)
            tally.add(columns)
            file.add(columns)

        world = World(settings, streams, record, bounded=True)
        tally = Tally(world, detailed=job.replication == 0)
        decision_ms = _play(world, scheduler, job)
    row, tables = tally.row() | {"decision_ms": decision_ms}, tally.tables()
    if job.replication == 0 and (trace := getattr(scheduler, "convergence", None)):
        batches = itertools.islice(_met_by_priced(settings, 0), TRACED_AMONG)
        if largest := max(batches, key=lambda problem: len(problem.deadline), default=None):
            tables["convergence"] = dict(zip(("evaluations", "worth"), trace(largest), strict=True))
    warnings = [note for table in world.clips.tables.values() for note in table.notes]
    if isinstance(settings.vehicles.mobility, Trace):
        warnings += mobility.trace(settings.vehicles.mobility).repairs
    warnings += world.routes.graph.graph.get("repairs", [])
    if tally.queues_grow():
        warnings.append("queues are still growing at the end, so latency depends on how long the run is")
    if not row["tasks"]:
        warnings.append("no task was made after the warm-up")
    elif row["out_of_coverage"] == row["tasks"]:
        warnings.append("every task was out of coverage: widen rsus.radius, or move the RSUs")
    return Run(row, tables, tuple(warnings))


def _play(world: World, scheduler: Scheduler, job: Job) -> float:
    """Run the world. Returns the mean time of a decision, in milliseconds."""
    next_decision, commit, decide = world.next_decision, world.commit, scheduler.decide
    control = getattr(scheduler, "control", None)
    decisions, seconds = 0, 0.0
    while (problem := next_decision()) is not None:
        if not isinstance(problem, Problem):
            if control:
                world.allocate(control(problem))
            continue
        if job.problems:
            _dump(problem, job, decisions)
        started = perf_counter()
        plan = decide(problem)
        seconds += perf_counter() - started
        decisions += 1
        try:
            commit(plan)
        except RunError as error:
            raise RunError(f"scheduler '{job.method.label}' {error}") from None
    return 1e3 * seconds / max(decisions, 1)


def _dump(problem: Problem, job: Job, number: int) -> None:
    from vecsim.readers.problems import write_problem

    if number == MAX_DUMPED:
        raise RunError(f"--dump-problems would write more than {MAX_DUMPED:,} files for a run; shorten it")
    assert job.problems is not None
    write_problem(problem, job.problems / f"{number:06d}.json")


def problems(settings: OffloadingSettings) -> Iterator[Problem]:
    """Problems to learn from, without end: those that `priced` meets in replications that no run uses."""
    (settings,) = with_references([settings])
    for replication in itertools.count(1_000_000):
        posed = _met_by_priced(settings, replication)
        if (first := next(posed, None)) is None:
            raise RunError("the scenario poses no problem to learn from: it makes no tasks")
        yield first
        yield from posed


def _met_by_priced(settings: OffloadingSettings, replication: int) -> Iterator[Problem]:
    streams = Streams(settings.seed, replication)
    world = World(settings, streams)
    scheduler = registry.build(PRICED, streams("scheduler"))
    while (problem := world.next_decision()) is not None:
        if isinstance(problem, Problem):
            yield problem.copy()
            world.commit(scheduler.decide(problem))
