"""Small scenarios, and a way to run them without a results folder."""

import tempfile
from pathlib import Path

import pandas as pd

from vecsim.scenario.loading import load
from vecsim.study import Job
from vecsim.world import study

QUEUE = {
    "duration": "100 s",
    "vehicles": {"mobility": {"model": "parked"}},
    "tasks": {"job": {"rate": "0.5/s", "size": "1 Mbit", "cycles_per_bit": 1000}},
    "rsus": {"count": 1},
    "radio": {"model": "ideal"},
    "servers": {"frequency": "1 GHz"},
    "schedulers": ["nearest"],
}
"""One vehicle, and one lane on which a task takes a second."""

ROAD = {
    "duration": "12 s",
    "vehicles": {
        "mobility": {"model": "highway", "length": "2 km", "arrival_rate": "0.3/s", "speed": "30 m/s"}
    },
    "tasks": {
        "job": {
            "rate": "0.6/s",
            "size": {"uniform": ["0.5 Mbit", "3 Mbit"]},
            "cycles_per_bit": 1000,
            "result_size": "100 kbit",
            "deadline": {"uniform": ["200 ms", "2 s"]},
            "importance": {"uniform": [0.1, 1]},
        }
    },
    "rsus": {"spacing": "500 m", "radius": "300 m"},
    "servers": {"threads": [2, 4], "threads_per_task": 2, "frequency": "2 GHz", "speeds": [0.5, 1]},
    "decisions": {"interval": "200 ms"},
    "schedulers": ["earliest-finish"],
}


def prepared(base, changes=()):
    scenario = load(base, changes)
    with scenario.located():
        return study.prepare([scenario.settings])[0]


def simulate(base, changes=(), replication=0):
    """The run, and its tasks in order of creation."""
    settings = prepared(base, changes)
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "tasks.parquet")
        run = study.run(Job(settings, settings.methods[0], replication, records))
        tasks = pd.read_parquet(records).sort_values("task", ignore_index=True)
    tasks["start_s"] = tasks.created_s + tasks.wait_s + tasks.uplink_s + tasks.backhaul_s + tasks.queue_s
    tasks["finish_s"] = tasks.start_s + tasks.compute_s
    return run, tasks


def tasks_of(base, changes=()):
    return simulate(base, changes)[1]


def row_of(base, changes=()):
    settings = prepared(base, changes)
    return study.run(Job(settings, settings.methods[0], 1)).row


def at(*seconds, **keys):
    """Changes that make QUEUE's vehicle send its tasks at these times."""
    return {"tasks.job.rate": None, "tasks.job.at": [f"{s} s" for s in seconds], **keys}
