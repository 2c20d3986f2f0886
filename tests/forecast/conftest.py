import numpy as np
import pandas as pd
import pytest

import vecsim
from vecsim.forecast import study
from vecsim.study import Job


@pytest.fixture
def hasty(monkeypatch):
    """Every step of training still happens, but briefly."""
    pytest.importorskip("torch")
    from vecsim.forecast import boosting, dgql_training, paper_training

    monkeypatch.setattr(dgql_training, "FEWEST_UPDATES", 10)
    monkeypatch.setattr(dgql_training, "CHECKS", 2)
    monkeypatch.setattr(dgql_training, "GAN_UPDATES", 3)
    monkeypatch.setattr(paper_training, "GAN_UPDATES", 2)
    monkeypatch.setattr(boosting, "TRIALS", boosting.TRIALS[:2])
    monkeypatch.setattr(boosting, "SHRINKAGE", 1)


@pytest.fixture(params=sorted(study.FORECASTERS))
def forecaster(request, hasty):
    small = {"networks": 2, "epochs": 1, "hidden": 8, "levels": 41}
    brief = {"episodes": 4, "gan_every": 2, "levels": 12}
    options = {"dgql": small, "dqn": small, "dgql-paper": brief, "gql": brief}
    return {"name": request.param} | options.get(request.param, {})


@pytest.fixture
def daily():
    """Hourly readings: a daily wave, and noise whose least possible mean absolute error is 0.8."""

    def make(days=20, seed=0):
        hours = np.arange(24 * days)
        return 50 + 20 * np.sin(2 * np.pi * hours / 24) + np.random.default_rng(seed).normal(size=len(hours))

    return make


@pytest.fixture
def meter(tmp_path):
    def write(values, name="meter.csv", start="2024-01-01", step="h", column="load", **others):
        times = pd.date_range(start, periods=len(values), freq=step, name="time")
        pd.DataFrame({column: values} | others, times).to_csv(tmp_path / name)
        return str(tmp_path / name)

    return write


@pytest.fixture
def run():
    def one(series, forecaster, **keys):
        scenario = {"kind": "forecast", "series": series, "forecasters": [forecaster]} | keys
        (settings,) = study.prepare([vecsim.load(scenario).settings])
        return study.run(Job(settings, settings.methods[0]))

    return one
