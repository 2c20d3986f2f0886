"""Runs on a Dask cluster whose workers share no disk with this machine."""

import io
import itertools
import logging
import os
import queue
import shutil
import sys
import tempfile
import threading
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from vecsim.errors import InputError, RunError, require
from vecsim.experiment.files import writing
from vecsim.experiment.inputs import Inputs
from vecsim.experiment.progress import Progress
from vecsim.experiment.worker import Failed, Order, Outcome, Outcomes, perform

distributed = require("distributed", "cluster")

MAX_INPUT_BYTES = 2_000_000_000
CONNECT_TIMEOUT_S = 10
PREFIX = "vecsim-inputs-"
_ONE_RUN = threading.Lock()
"""Runs in threads of one process would gain nothing, and would count each other's CPU time."""


class InputFiles(distributed.WorkerPlugin):  # type: ignore[name-defined]
    """Dask hands a plugin to every worker, also to one that joins late or replaces a lost one."""

    def __init__(self, inputs: Inputs) -> None:
        self.name = PREFIX + uuid.uuid4().hex
        self.version = version("vecsim")
        self.named = list(inputs.parts)
        if (size := sum(file.stat().st_size for file in inputs.files)) > MAX_INPUT_BYTES:
            raise InputError(
                f"the input files have {size:,} bytes; a cluster is sent {MAX_INPUT_BYTES:,} at most"
            )
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for file in inputs.files:
                archive.writestr(_mirrored(file).as_posix(), _portable(file, inputs.parts.get(file, [])))
        self.archive = buffer.getvalue()

    def setup(self, worker: Any) -> None:
        if version("vecsim") != self.version:
            raise RunError(f"it has vecsim {version('vecsim')}, and this machine has {self.version}")
        self.root = Path(worker.local_directory, self.name).resolve()
        self.root.mkdir(exist_ok=True)
        zipfile.ZipFile(io.BytesIO(self.archive)).extractall(self.root)
        self.archive = b""

    def teardown(self, worker: Any) -> None:
        shutil.rmtree(Path(worker.local_directory, self.name), ignore_errors=True)


@contextmanager
def connect(address: str, inputs: Inputs, progress: Progress) -> Iterator[Any]:
    """Workers for the runner, each with a copy of the input files."""
    files = InputFiles(inputs)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # what matters is raised below
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"no Dask scheduler answers at '{address}', such as tcp://HOST:8786: {error}"
        ) from None
    with client:
        try:
            try:
                client.register_plugin(files)
            except Exception as error:
                raise RunError(f"the cluster at {address} cannot run this vecsim: {error}") from error
            yield partial(_outcomes, client, files.name, progress)
        finally:
            with suppress(Exception):  # the cluster may be gone
                client.unregister_worker_plugin(files.name)


def _outcomes(
    client: Any, plugin: str, progress: Progress, orders: Sequence[Order], wanted: Callable[[Order], bool]
) -> Outcomes:
    """Keeps two runs a worker under way, so that records never pile up on the cluster."""
    waiting = filter(wanted, orders)
    running: dict[Any, Order] = {}
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    try:
        if not client.nthreads():
            progress.say("waiting for the cluster's first worker")
        while True:
            # Some are queued even with no worker, since a queue is what makes an adaptive cluster grow.
            room = max(2 * sum(client.nthreads().values()), 4) - len(running)
            for order in itertools.islice(waiting, max(room, 0)):
                future = client.submit(partial(_perform_there, order, plugin), key=f"run-{uuid.uuid4().hex}")
                future.add_done_callback(done.put)
                running[future] = order
            if not running:
                return
            with suppress(queue.Empty):
                future = done.get(timeout=1)
                yield _received(future, running.pop(future))
    except (OSError, distributed.client.FutureCancelledError, distributed.client.ClosedClientError) as error:
        raise RunError("lost the connection to the cluster") from error


def _received(future: Any, order: Order) -> Outcome:
    try:
        outcome, written = future.result()
    except distributed.KilledWorker:
        return Failed(order.key, RunError(f"every worker that was given a run of '{order.key.label}' died"))
    except (OSError, distributed.client.FutureCancelledError):
        raise
    except Exception as error:
        raise RunError(f"a worker cannot run this vecsim: {type(error).__name__}: {error}") from error
    assert order.job.records is not None
    scratch = order.job.records.parent
    with writing(scratch):
        if order.job.problems is not None:
            order.job.problems.mkdir(exist_ok=True)
        for name, content in written.items():
            (scratch / name).write_bytes(content)
    return outcome


def _perform_there(order: Order, plugin: str) -> tuple[Outcome, dict[str, bytes]]:
    """On a worker: the outcome, and the files that the run wrote."""
    files, job = distributed.get_worker().plugins[plugin], order.job
    moved = {path: files.root / _mirrored(path) for path in files.named}
    with _ONE_RUN, tempfile.TemporaryDirectory(dir=files.root) as name:
        _forget_other_experiments(files.root)
        scratch = Path(name)
        job = replace(
            job,
            settings=job.settings.with_files(moved),
            method=job.method.with_files(moved),
            records=job.records and scratch / job.records.name,
            problems=job.problems and scratch / job.problems.name,
        )
        outcome = _with_own_paths(
            perform(replace(order, job=job)), {str(b): str(a) for a, b in moved.items()}
        )
        written = (file for file in scratch.rglob("*") if file.is_file() and not isinstance(outcome, Failed))
        return outcome, {file.relative_to(scratch).as_posix(): file.read_bytes() for file in written}


def _forget_other_experiments(root: Path) -> None:
    """A worker outlives an experiment, and its modules must not stand in for this one's of the same name."""

    def foreign(path: object) -> bool:
        return isinstance(path, str) and PREFIX in path and not path.startswith(str(root))

    if any(map(foreign, sys.path)):
        sys.path[:] = itertools.filterfalse(foreign, sys.path)
        for name, module in list(sys.modules.items()):
            if foreign(getattr(module, "__dict__", {}).get("__file__")):
                del sys.modules[name]


def _with_own_paths(outcome: Outcome, originals: Mapping[str, str]) -> Outcome:
    """An error names the user's file, not the worker's copy."""
    if not isinstance(outcome, Failed):
        return outcome
    *key, message = outcome.error.args
    for copy, original in originals.items():
        message = message.replace(copy, original)
    return replace(outcome, error=type(outcome.error)(*key, message))


def _mirrored(path: Path) -> Path:
    """Copies keep their places relative to each other, as files name each other that way."""
    return Path(path.drive.strip(":\\/"), *path.parts[1:])


def _portable(file: Path, parts: list[Path]) -> bytes:
    """A file's content, with the absolute paths in a SUMO configuration made relative."""
    content = file.read_bytes()
    if file.suffix.casefold() == ".sumocfg":
        for part in parts[1:]:
            for before in (b'"', b"'", b",", b" "):
                relative = os.fsencode(os.path.relpath(part, file.parent))
                content = content.replace(before + os.fsencode(part), before + relative)
    return content
