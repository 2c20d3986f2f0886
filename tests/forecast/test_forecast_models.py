import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import vecsim
from vecsim import InputError
from vecsim.forecast.model import PURPOSE
from vecsim.forecast.prediction import forecast
from vecsim.learning import weights


@pytest.fixture
def train(tmp_path):
    def save(series, forecaster, **keys):
        out = tmp_path / "model.safetensors"
        vecsim.train({"kind": "forecast", "series": series} | keys, forecaster, out, quiet=True)
        return out

    return save


def test_a_saved_model_forecasts_what_the_run_scored(forecaster, train, run, meter, daily):
    load = daily()
    file = meter(load)
    scored = pd.DataFrame(run(file, forecaster, horizon="3 h").tables["forecasts"]).set_index("time")
    table = forecast(train(file, forecaster, horizon="3 h"), meter(load[:457], "so-far.csv")).table
    assert list(table["time"]) == list(pd.date_range("2024-01-20 01:00", periods=3, freq="h"))
    last = table.set_index("time").iloc[-1]
    assert list(last) == pytest.approx(list(scored.loc[last.name, last.index]))


def test_a_saved_model_adapts_its_intervals_as_the_run_did_at_a_long_horizon(train, run, meter):
    load = np.random.default_rng(0).normal(size=30_000)
    load[24_000:] *= 3
    file = meter(load, step="min")
    scored = run(file, "persistence", horizon="1 d").tables["forecasts"]
    model = train(file, "persistence", horizon="1 d")
    table = forecast(model, meter(load[:-1440], "so-far.csv", step="min")).table
    assert table["high"].iloc[-1] == pytest.approx(scored["high"][-1])


def test_a_day_ahead_has_every_step(train, meter, daily):
    load = daily(61)
    file = meter(load[:-24])
    table = forecast(train(file, "ridge", horizon="1 d", split={"test": 0}), file).table
    assert np.abs(table["forecast"] - load[-24:]).mean() < 1.2
    assert (table["low"] < table["forecast"]).all()
    assert ((table["low"] < load[-24:]) & (load[-24:] < table["high"])).mean() > 0.7


def test_forecasting_needs_neither_torch_nor_scikit_learn(train, meter, daily, hasty):
    file = meter(daily())
    model = train(file, {"name": "dqn", "networks": 1, "epochs": 1})
    code = f"import sys, vecsim; vecsim.predict({str(model)!r}, {file!r})\n"
    code += "assert not {'torch', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_file_that_does_not_fit_the_model_is_refused(train, meter, daily):
    wind = meter(daily(seed=2), "wind.csv")
    file = meter(daily(), temperature=daily(seed=1))
    model = train({"file": file, "extras": wind}, "ridge")
    cases = {
        "name each with --extra": (file, []),
        "also needs 'temperature'": (meter(daily(), "bare.csv"), [wind]),
        "1 h apart, and these are 15 min": (meter(daily(), "fine.csv", step="15min"), [wind]),
        "too short": (meter(daily()[:5], "short.csv", temperature=daily()[:5]), [wind]),
        "there is no file": ("absent.csv", [wind]),
    }
    for message, (readings, extras) in cases.items():
        with pytest.raises(InputError, match=message):
            forecast(model, readings, extras=extras)


def test_headers_may_change_their_case(train, meter, daily):
    file = meter(daily(), Temperature=daily(seed=1))
    model = train({"file": file, "columns": "temperature"}, "ridge")
    outlook = forecast(model, meter(daily(), "later.csv", column="LOAD", TEMPERATURE=daily(seed=1)))
    assert outlook.table.equals(forecast(model, file).table)
    assert not outlook.warnings


def test_the_user_hears_what_weakens_a_forecast(train, meter, daily):
    model = train(meter(daily()), "ridge")
    outlook = forecast(model, meter([*daily(2), np.nan], "other.csv", column="demand"))
    assert outlook.table["time"][0] == pd.Timestamp("2024-01-03")
    for words in ("this is 'demand'", "no reading after 2024-01-02 23:00", "looks back"):
        assert any(words in warning for warning in outlook.warnings)


def test_a_saved_model_is_never_scored_on_what_it_saw(train, run, meter, daily):
    file = meter(daily())
    saved = {"name": "ridge", "weights": str(train(file, "ridge"))}
    assert run(file, saved).row == run(file, "ridge").row
    with pytest.raises(InputError, match="has seen 'load' up to 2024-01-16 23:00"):
        run(file, saved, split={"test": 0.3})
    assert run(meter(daily(seed=5), "next-door.csv"), saved, split={"test": 0.3}).row["mae"] < 1.3
    with pytest.raises(InputError, match="only 1 h ahead"):
        run(file, saved, horizon="2 h")


def test_a_damaged_model_is_refused(train, meter, daily, hasty):
    file = meter(daily())
    model = train(file, "boosting")
    saved = weights.load(model, PURPOSE)
    damages = [
        ({"left": np.minimum(saved.arrays["left"], 0)}, {}),
        ({"feature": saved.arrays["feature"] + 1000}, {}),
        ({"roots": saved.arrays["roots"] - 1}, {}),
        ({}, {"step_s": "hourly"}),
        ({}, {"layout": {}}),
    ]
    for arrays, facts in damages:
        weights.save(model, PURPOSE, saved.arrays | arrays, saved.metadata | facts)
        with pytest.raises(InputError, match="damaged"):
            forecast(model, file)
