import itertools
from pathlib import Path

import pytest

import vecsim
from vecsim.experiment.manifest import Manifest, PointRecord
from vecsim.experiment.results import Results
from vecsim.experiment.saved import RunKey, SavedRun
from vecsim.report import style
from vecsim.study import Metric

METRICS = (
    Metric("utility", "Utility", "", "higher"),
    Metric("latency_mean_s", "Mean latency", "s", "lower"),
    Metric("energy_j", "Energy per task", "J", "lower"),
    Metric("accuracy", "Accuracy", "share", "higher"),
    Metric("latency_p95_s", "95th percentile latency", "s", "lower"),
)
ROAD = {
    "duration": "30 s",
    "replications": 3,
    "vehicles": {
        "mobility": {"model": "highway", "length": "3 km", "arrival_rate": "0.2/s", "speed": "40 km/h"},
        "computer": {"threads": 1, "frequency": "2 GHz"},
    },
    "tasks": {
        "video": {
            "rate": "0.3/s",
            "size": {"uniform": ["1 Mbit", "4 Mbit"]},
            "cycles_per_bit": 1000,
            "deadline": "1.5 s",
        }
    },
    "rsus": {"spacing": "1 km", "radius": "450 m"},
    "servers": {"threads": 4, "threads_per_task": "all", "frequency": "2.5 GHz"},
    "faults": {"schedule": [{"rsu": 1, "start": "10 s", "end": "15 s"}]},
    "schedulers": ["earliest-finish", "nearest"],
}


@pytest.fixture(scope="session")
def odd_names():
    return ["<b>x", "=1+1", "a_b%", "</script>", "$x", "_y$^$", "[red]|*z*", "{{7*7}}&~#\\x--y"]


@pytest.fixture(scope="session")
def made_up():
    """Results of chosen numbers: `row(label, values, replication)` gives what differs from a plain row."""

    def make(
        labels, row=lambda *_: {}, sweep=None, replications=3, metrics=METRICS, warnings=(), folder=Path()
    ):
        sweep = sweep or {}
        grid = list(itertools.product(*sweep.values()))
        saved = []
        for (point, values), (place, label), replication in itertools.product(
            enumerate(grid), enumerate(labels), range(replications)
        ):
            plain = {metric.name: 0.5 + 0.01 * (replication - place + point) for metric in metrics}
            plain |= {"finished": 0.9, "utility_bound": 0.8} | row(label, values, replication)
            saved.append(SavedRun(RunKey(point, label, replication), plain, warnings, Path()))
        manifest = Manifest.model_construct(
            name="made up",
            kind="offloading",
            method="scheduler",
            metrics=list(metrics),
            baseline=None,
            replications=dict.fromkeys(labels, replications),
            precision=None,
            swept=list(sweep),
            points=[PointRecord.model_construct(values=list(values), methods={}) for values in grid],
        )
        return Results(folder, manifest, saved, {(run.key.point, run.key.label): "" for run in saved})

    return make


@pytest.fixture(scope="session")
def simulate(tmp_path_factory):
    def run(overrides=(), **options):
        out = tmp_path_factory.mktemp("results") / "run"
        return vecsim.run(ROAD, overrides, out=out, jobs=1, figures=False, quiet=True, **options)

    return run


@pytest.fixture(scope="session")
def road(simulate):
    return simulate()


@pytest.fixture(scope="session")
def town(simulate):
    streets = {"model": "manhattan", "count": 60, "speed": "30 km/h"}
    return simulate(
        {"vehicles.mobility": streets, "rsus.spacing": "500 m", "rsus.radius": "250 m", "replications": 1}
    )


@pytest.fixture
def themed():
    with style.theme():
        yield
