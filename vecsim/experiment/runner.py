"""An experiment: every method at every point of a sweep, replicated, into a results folder."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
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

Report = Callable[[Results], object]
Workers = Callable[[Sequence[Order], Callable[[Order], bool]], Outcomes]
"""Makes the orders that are still wanted when their turn comes, and gives their outcomes in any order."""


def prepare(scenario: Scenario) -> list[Any]:
    """Each point's settings, checked by the study and ready to run."""
    study = study_of(scenario.kind)
    names = [metric.name for metric in study.METRICS]
    metric = scenario.settings.precision and scenario.settings.precision.metric
    with scenario.located():
        if metric and metric not in names:
            raise SettingError("precision.metric", f"unknown metric '{metric}'; {suggest(metric, names)}")
        return study.prepare([point.settings for point in scenario.points])


def run_experiment(
    scenario: Scenario,
    out: Path | None = None,
    *,
    jobs: int | None = None,
    cluster: str | None = None,
    dump_problems: bool = False,
    quiet: bool = False,
    report: Report | None = None,
) -> Results:
    """Make the runs that the folder lacks. `report` is called while the folder is still held."""
    if jobs is not None and (cluster is not None or jobs < 1):
        raise InputError("--jobs is at least 1, and is for this machine's cores, not for --cluster")
    if dump_problems and scenario.kind != "offloading":
        raise InputError(f"a {scenario.kind} scenario has no decision problems to dump")
    points = prepare(scenario)
    as_written = [point.settings for point in scenario.points]
    inputs = Inputs(file for settings in (*as_written, *points) for file in settings.files())
    wanted = Manifest.of(scenario, inputs)
    with ExitStack() as stack:
        progress = stack.enter_context(Progress(scenario.name, "runs", quiet))
        workers: Workers = Cores(jobs, inputs)
        if cluster is not None:
            from vecsim.experiment.cluster import connect

            workers = stack.enter_context(connect(cluster, inputs, progress))
        folder = stack.enter_context(claim(out, wanted))
        folder.begin(scenario)
        return _Experiment(scenario, points, folder, inputs, progress, dump_problems).conduct(workers, report)


@dataclass
class _Experiment:
    scenario: Scenario
    points: list[Any]
    folder: Folder
    inputs: Inputs
    progress: Progress
    dump_problems: bool
    failures: dict[str, Failed] = field(default_factory=dict)

    def conduct(self, workers: Workers, report: Report | None) -> Results:
        """Whatever ends it, the tables hold the finished runs, and the message says where they are."""
        before = len(self.folder.runs)
        try:
            try:
                self._complete(workers)
            except BaseException:
                with suppress(RunError, InputError):  # the first cause is the one to tell
                    self.folder.write_tables()
                raise
            if self.folder.runs:
                results = self.folder.write_tables()
                self._report(results, report, grown=len(self.folder.runs) > before)
        except (KeyboardInterrupt, RunError) as error:
            raise self._ended(type(error), str(error) or "interrupted") from error.__cause__
        if self.failures:
            raise self._ended(RunError)
        return results

    def _report(self, results: Results, report: Report | None, grown: bool) -> None:
        if report is None:
            if grown and (self.folder.path / "report.html").exists():
                self.progress.say(
                    f"the report lacks the new runs; `vecsim plot {self.folder.path}` redraws it"
                )
            return
        self.progress.doing("drawing the report")
        try:
            report(results)
        except Exception as error:
            raise RunError(f"the report could not be drawn: {error}") from error

    def _ended(self, kind: type[BaseException], *cause: str) -> BaseException:
        """One error for all methods that failed and whatever else happened, with tracebacks as notes."""
        lines = [f"{failed.error} ({self._where(failed.key)})" for failed in self.failures.values()]
        kept = f"Finished runs ({len(self.folder.runs)}) are kept in {self.folder.path}"
        state = f"{kept}; the same command does the rest." if self.folder.runs else "No run had finished."
        error = kind("\n".join([*lines, *cause, state]))
        for failed in self.failures.values():
            error.add_note(failed.trace)
        return error

    def _complete(self, workers: Workers) -> None:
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
