"""A results folder that one command holds and adds runs to."""

import itertools
import shutil
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vecsim.errors import InputError
from vecsim.experiment import objects
from vecsim.experiment.files import UNFINISHED, move_into_place, refusal, write_atomically, writing
from vecsim.experiment.manifest import FILE, Manifest
from vecsim.experiment.results import SCENARIO, Results, label_among
from vecsim.experiment.saved import PROBLEMS, RUNS, TASKS, RunKey, SavedRun, read_runs
from vecsim.experiment.worker import Finished
from vecsim.scenario import document
from vecsim.scenario.loading import Scenario

DEFAULT_PARENT = Path("results")
QUICK_RUN_S = 0.5
"""A quicker run does not wait for the disk. If a power cut leaves it cut short, it is made again."""
LOCK = ".lock"
LITTER = (LOCK, UNFINISHED, ".DS_Store", ".gitkeep", ".gitignore", "Thumbs.db")


class Taken(InputError):
    """The folder holds something else."""


class Folder:
    """Workers write under `scratch` only. A run counts once its file is in runs/, which happens last."""

    def __init__(self, path: Path, wanted: Manifest) -> None:
        self.path = path.resolve()
        self.scratch = self.path / f"{UNFINISHED}-{uuid.uuid4().hex[:8]}"
        self.runs: dict[RunKey, SavedRun] = {}
        self.manifest = wanted
        if not any((path / RUNS).glob("*.npz")):
            if (path / "runs.csv").exists():
                raise Taken(f"{path} has results, but not the {RUNS}/ to resume from. Choose another --out")
            return
        old = _manifest(path)
        if not (conflict := old.conflict(wanted, set())):
            self.runs = read_runs(self.path)
            conflict = old.conflict(wanted, self._finished_labels())
        if conflict:
            raise Taken(f"{path} holds another experiment: {conflict}. Choose another --out")
        self.manifest = old.extended(wanted, self._finished_labels())

    def holds_only(self, wanted: Manifest) -> bool:
        """Whether every finished run is one that `wanted` asks for."""
        return all(
            label in wanted.replications and (wanted.precision or replication < wanted.replications[label])
            for _, label, replication in self.runs
        )

    def begin(self, scenario: Scenario) -> None:
        """Clear what a killed command left, and write down the experiment."""
        if self.manifest.baseline:
            self.manifest.baseline = label_among(self.manifest.baseline, self.manifest.labels)
        with writing(self.path):
            self._clear_unfinished()
            whole = {run.file for run in self.runs.values()}
            for cut_short in set((self.path / RUNS).glob("*_p*_r*.npz")) - whole:
                cut_short.unlink()
            self._keep_objects(scenario)
            write_atomically(self.path / FILE, self.manifest.model_dump_json(indent=1))
            write_atomically(self.path / SCENARIO, self._scenario_yaml(scenario))
            for folder in (self.scratch, self.path / RUNS):
                folder.mkdir(exist_ok=True)

    def has_problems(self, key: RunKey) -> bool:
        return (self.path / PROBLEMS / key.stem).is_dir()

    def drafts(self, key: RunKey) -> tuple[Path, Path]:
        """Where a run writes its records and its problems."""
        return self.scratch / f"{key.stem}.parquet", self.scratch / key.stem

    def save(self, finished: Finished) -> None:
        """Add a run. Of one that was made again for its problems, only those are taken."""
        key = finished.key
        run = SavedRun(key, finished.row, finished.warnings, self.path / RUNS / f"{key.stem}.npz")
        records, problems = self.drafts(key)
        durably = finished.row["wall_s"] > QUICK_RUN_S
        with writing(run.file):
            if problems.is_dir():
                (self.path / PROBLEMS).mkdir(exist_ok=True)
                shutil.rmtree(self.path / PROBLEMS / key.stem, ignore_errors=True)
                problems.rename(self.path / PROBLEMS / key.stem)
            if key in self.runs:
                records.unlink(missing_ok=True)
                return
            if records.exists():
                (self.path / TASKS).mkdir(exist_ok=True)
                move_into_place(records, run.records, durably)
            draft = self.scratch / run.file.name
            draft.write_bytes(finished.packed)
            move_into_place(draft, run.file, durably)
        self.runs[key] = run

    def write_tables(self) -> Results:
        """Bring the tables up to date with the runs."""
        self._clear_unfinished()  # on a full disk this may be all the room there is
        results = Results.of(self.path, self.manifest, self.runs)
        results.write_csv()
        return results

    def _finished_labels(self) -> set[str]:
        return {key.label for key in self.runs}

    def _clear_unfinished(self) -> None:
        for path in self.path.glob(f"{UNFINISHED}*"):
            if path.is_dir():
                shutil.rmtree(path, ignore_errors=True)
            else:
                path.unlink(missing_ok=True)

    def _keep_objects(self, scenario: Scenario) -> None:
        """A scheduler given as an object has a temporary file, which scenario.yaml must outlive."""
        for method in scenario.settings.methods:
            if method.file is not None and objects.is_temporary(method.file):
                kept = self.path / "schedulers" / method.file.name
                kept.parent.mkdir(exist_ok=True)
                write_atomically(kept, method.file.read_bytes())
                self.manifest.inputs[str(kept)] = self.manifest.inputs.pop(str(method.file), "")
                entry = self.manifest.methods[method.label]
                self.manifest.methods[method.label] = entry | {"name": f"{kept}:{method.name}"}

    def _scenario_yaml(self, scenario: Scenario) -> str:
        """The scenario of the whole folder: with what earlier commands added, too."""
        data: dict[str, Any] = scenario.data
        data[scenario.settings.METHODS_KEY] = list(self.manifest.methods.values())
        data["replications"] = max(self.manifest.replications.values())
        if self.manifest.baseline:
            data["baseline"] = self.manifest.baseline
        return document.dump(data)


def is_empty(path: Path) -> bool:
    """Whether a folder is missing, or has nothing in it that anyone would miss."""
    return not path.exists() or (path.is_dir() and all(e.name.startswith(LITTER) for e in path.iterdir()))


@contextmanager
def claim(out: Path | None, wanted: Manifest) -> Iterator[Folder]:
    """Hold `out` or, without it, the first of results/NAME, results/NAME-2, ... that suits `wanted`."""
    with ExitStack() as stack:
        if out is not None:
            yield stack.enter_context(_held(out, wanted, exactly=False))
            return
        for number in itertools.count(1):
            path = DEFAULT_PARENT / (wanted.name if number == 1 else f"{wanted.name}-{number}")
            try:
                folder = stack.enter_context(_held(path, wanted, exactly=True))
            except Taken:
                continue
            yield folder
            return


def _manifest(path: Path) -> Manifest:
    try:
        return Manifest.read(path)
    except InputError as error:
        raise Taken(f"{error}; choose another folder with --out") from None


@contextmanager
def _held(path: Path, wanted: Manifest, exactly: bool) -> Iterator[Folder]:
    if path.is_file():
        raise Taken(f"{path} is a file, and results need a folder")
    try:
        if (path / FILE).exists():
            _manifest(path)  # before a lock file is put among someone else's
        else:
            if not is_empty(path):
                raise Taken(f"{path} is not empty, and is not a results folder; choose another with --out")
            if wanted.baseline:
                label_among(wanted.baseline, wanted.labels)  # before an empty folder is left behind
        path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(path / LOCK, blocking=False).acquire()
    except Timeout:
        raise Taken(
            f"another vecsim command is writing to {path}; wait for it, or use another --out"
        ) from None
    except OSError as error:
        raise InputError(f"cannot write to {path}: {refusal(error)}") from error
    with lock:
        folder = Folder(path, wanted)
        if exactly and not folder.holds_only(wanted):
            raise Taken
        try:
            yield folder
        finally:
            shutil.rmtree(folder.scratch, ignore_errors=True)
