"""An experiment: every method at every point of a sweep, replicated, into a results folder."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from vecsim.errors import InputError, RunError, SettingError, suggest
from vecsim.experiment import replications
from vecsim.experiment.cores import Cores
from vecsim.experiment.folder import Folder, claim
from vecsim.experiment.inputs import Inputs
from vecsim.experiment.manifest import Manifest
from vecsim.experiment.progress import Progress
from vecsim.experiment.results import Results, describe_point
from vecsim.experiment.saved import RunKey
from vecsim.experiment.studies import study_of
from vecsim.experiment.worker import Failed, Order, Outcomes
from vecsim.scenario.loading import Scenario
from vecsim.study import Job

MAX_RUNS = 1_000_000
Workers = Callable[[Sequence[Order], Callable[[Order], bool]], Outcomes]
"""Makes the orders that are still wanted when their turn comes, and gives their outcomes in any order."""


def prepare(scenario: Scenario) -> list[Any]:
    """Each point's settings, checked by the study and ready to run."""
    study = study_of(scenario.kind)
    names = [metric.name for metric in study.METRICS]
    with scenario.located():
        for point in scenario.points:
            metric = point.settings.precision and point.settings.precision.metric
            if metric and metric not in names:
                raise SettingError("precision.metric", f"unknown metric '{metric}'; {suggest(metric, names)}")
        if (most := count_runs(scenario)[1]) > MAX_RUNS:
            raise SettingError("replications", f"that is {most:,} runs, and the limit is {MAX_RUNS:,}")
        return study.prepare([point.settings for point in scenario.points])


def count_runs(scenario: Scenario) -> tuple[int, int]:
    """The fewest and the most runs; they differ where a precision is asked for."""
    fewest = most = 0
    for settings in (point.settings for point in scenario.points):
        first = replications.first_round(settings)
        fewest += first * len(settings.methods)
        most += max(first, settings.precision.max_replications if settings.precision else 0) * len(
            settings.methods
        )
    return fewest, most


def run_experiment(
    scenario: Scenario,
    out: Path | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    dump_problems: bool = False,
    quiet: bool = False,
    report: Callable[[Results], object] | None = None,
) -> Results:
    """Make the runs that the folder lacks. `report` is called while the folder is still held."""
    if jobs is not None and (cluster is not None or jobs < 1):
        raise InputError(
            "--jobs counts this machine's cores: it is at least 1, and not for use with --cluster"
        )
    if dump_problems and scenario.kind != "offloading":
        raise InputError(f"a {scenario.kind} scenario has no decision problems to dump")
    points = prepare(scenario)
    inputs = Inputs(
        file for point in (*points, *(p.settings for p in scenario.points)) for file in point.files()
    )
    wanted = Manifest.of(scenario, inputs)
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(scenario.name, "runs", quiet))
        workers: Workers = Cores(jobs, inputs)
        if cluster is not None:
            from vecsim.experiment.cluster import connect

            workers = stack.enter_context(connect(cluster, inputs, progress))
        folder = stack.enter_context(claim(out, wanted))
        folder.begin(scenario)
        experiment = _Experiment(scenario, points, folder, inputs, progress, dump_problems)
        try:
            experiment.complete(workers)
        except BaseException as error:
            with suppress(RunError, InputError):  # the first cause is the one to tell
                folder.write_tables()
            if isinstance(error, KeyboardInterrupt) and experiment.failures:
                raise experiment.failure() from None
            if isinstance(error, KeyboardInterrupt | RunError):
                raise type(error)(f"{str(error) or 'interrupted'}\n{_kept(folder)}") from error.__cause__
            raise
        if folder.runs:
            try:
                results = folder.write_tables()
                if report is not None:
                    progress.doing("drawing the report")
                    report(results)
            except RunError as error:
                raise RunError(f"{error}\n{_kept(folder)}") from error
        if experiment.failures:
            raise experiment.failure()
        return results


class _Experiment:
    def __init__(
        self,
        scenario: Scenario,
        points: list[Any],
        folder: Folder,
        inputs: Inputs,
        progress: Progress,
        dump_problems: bool,
    ) -> None:
        self.scenario, self.points, self.folder = scenario, points, folder
        self.inputs, self.progress, self.dump_problems = inputs, progress, dump_problems
        self.failures: dict[str, Failed] = {}

    def complete(self, workers: Workers) -> None:
        """Run in rounds; there is more than one only until a precision is met."""
        counts = [replications.first_round(point) for point in self.points]
        if self.folder.runs:
            self.progress.say(
                f"{self.folder.path} already holds {len(self.folder.runs)} runs, which are kept"
            )
        while True:
            self._round(workers, counts)
            more = [self._next_count(point, count) for point, count in enumerate(counts)]
            if more == counts:
                return
            counts = more

    def failure(self) -> RunError:
        """One error for all methods that failed, with the traceback of the first as a note."""
        lines = [f"{failed.error} ({self._where(failed.key)})" for failed in self.failures.values()]
        error = RunError("\n".join([*lines, _kept(self.folder)]).strip())
        error.add_note(next(iter(self.failures.values())).trace)
        return error

    def _round(self, workers: Workers, counts: list[int]) -> None:
        # Replication by replication, so that a stopped experiment already has whole curves.
        orders = [
            self._order(key, settings, method)
            for point, settings in enumerate(self.points)
            for method in settings.methods
            for replication in range(counts[point])
            if self._lacks(key := RunKey(point, method.label, replication))
        ]
        orders.sort(key=lambda order: order.key.replication)
        if not orders:
            return
        total = sum(count * len(point.methods) for point, count in zip(self.points, counts, strict=True))
        done = total - len(orders)
        self.progress.show(done, total)
        with closing(workers(orders, lambda order: order.key.label not in self.failures)) as outcomes:
            for outcome in outcomes:
                if isinstance(outcome, Failed):
                    self._fail(outcome)
                    continue
                self.inputs.check_unchanged()
                self.folder.save(outcome)
                done += 1
                self.progress.show(done, total)

    def _lacks(self, key: RunKey) -> bool:
        if key.label in self.failures:
            return False
        return key not in self.folder.runs or (self.dump_problems and not self.folder.has_problems(key))

    def _order(self, key: RunKey, settings: Any, method: Any) -> Order:
        records, problems = self.folder.drafts(key)
        job = Job(settings, method, key.replication, records, problems if self.dump_problems else None)
        return Order(key, self.scenario.kind, job)

    def _fail(self, failed: Failed) -> None:
        """One method's fault ends its own runs only: the others may have all night to finish."""
        if failed.fatal:
            with self.scenario.located():
                raise failed.error
        label = failed.key.label
        if label not in self.failures and len(self.folder.manifest.labels) > 1:
            self.progress.say(
                f"'{label}' failed, and is left out of the remaining runs; the cause follows them"
            )
        self.failures.setdefault(label, failed)

    def _next_count(self, point: int, count: int) -> int:
        settings, precision = self.points[point], self.folder.manifest.precision
        if precision is None:
            return count
        labels = [method.label for method in settings.methods if method.label not in self.failures]
        rows = [[self.folder.runs[RunKey(point, label, r)].row for r in range(count)] for label in labels]
        samples = [[row.get(precision[0], float("nan")) for row in sample] for sample in rows]
        return replications.next_round(settings.precision, count, samples)

    def _where(self, key: RunKey) -> str:
        point = describe_point(self.folder.manifest, key.point)
        return f"replication {key.replication}" + (f" at {point}" if point else "")


def _kept(folder: Folder) -> str:
    if not folder.runs:
        return "No run had finished."
    return f"Finished runs ({len(folder.runs)}) are kept in {folder.path}; the same command makes the rest."
