import numpy as np
import pandas as pd
import pytest

import vecsim
from vecsim import InputError
from vecsim.forecast import study


def test_no_forecast_or_interval_depends_on_later_readings(forecaster, run, meter, daily):
    # The first cut is the first origin that is scored: everything after validation changes.
    def forecasts(cut):
        load, heat, wind = daily(), daily(seed=1), daily(seed=2)
        load[[100, 390, 420, 421]] = heat[[383, 430]] = np.nan
        for values in (load, heat, wind):
            values[cut + 1 :] = -3 * values[cut + 1 :]
        wind = meter(wind[::2], "wind.csv", step="2h")
        series = {"file": meter(load, temperature=heat), "extras": [wind]}
        return pd.DataFrame(run(series, forecaster, horizon="3 h").tables["forecasts"]).drop(columns="truth")

    original = forecasts(480)
    for cut in (383, 431):
        changed = forecasts(cut)
        early = original["origin"] <= pd.Timestamp("2024-01-01") + pd.Timedelta(hours=cut)
        assert early.any()
        assert original[early].equals(changed[early])
        assert not original.equals(changed)


def test_persistence_is_scored_on_real_readings_alone(run, meter, daily):
    load = daily()
    load[400:410] = np.nan
    load[450] = 0
    changes = (load[2:] - load[:-2])[383:]
    row = run(meter(load), "persistence", horizon="2 h").row
    assert row["scored"] == np.isfinite(changes).sum() == 83
    assert row["mae"] == pytest.approx(np.nanmean(np.abs(changes)))
    assert row["rmse"] == pytest.approx(np.sqrt(np.nanmean(changes**2)))
    truth = np.where(load[385:] == 0, np.nan, load[385:])
    assert row["mape"] == pytest.approx(100 * np.nanmean(np.abs(changes / truth)))


@pytest.mark.parametrize(("hours", "season"), [(24, "1 d"), (168, "7 d")])
def test_seasonal_finds_the_period_and_steps_over_a_gap(run, meter, hours, season):
    load = np.resize(np.random.default_rng(0).random(hours), 24 * 42)
    load[820] = np.nan
    result = run(meter(load), "seasonal", horizon="30 h")
    assert result.row["mae"] == 0
    assert result.tables["choices"]["value"] == [season]


@pytest.mark.parametrize("horizon", ["1 h", "1 d"])
def test_ridge_comes_near_the_noise_at_every_lead(run, meter, daily, horizon):
    result = run(meter(daily(60)), "ridge", horizon=horizon)
    assert 0.7 < min(result.tables["leads"]["mae"]) <= max(result.tables["leads"]["mae"]) < 0.95
    assert 0.85 <= result.row["coverage"] <= 0.95


@pytest.mark.parametrize("name", ["ridge", "boosting", "dqn"])
def test_nothing_beats_persistence_on_a_random_walk(run, meter, hasty, name):
    file = meter(np.random.default_rng(3).normal(size=2000).cumsum())
    forecaster = {"name": name} | ({"networks": 2, "epochs": 3, "hidden": 16} if name == "dqn" else {})
    assert run(file, forecaster).row["mae"] == pytest.approx(run(file, "persistence").row["mae"], rel=0.015)


def test_a_column_or_file_that_leads_the_load_is_used(run, meter):
    cause = np.random.default_rng(0).normal(size=600)
    load = 10 + np.roll(cause, 1)
    assert run({"file": meter(load, temperature=cause), "columns": []}, "ridge").row["mae"] > 0.6
    assert run(meter(load, temperature=cause), "ridge").row["mae"] < 0.05
    assert run({"file": meter(load), "extras": meter(cause, "cause.csv")}, "ridge").row["mae"] < 0.05


def test_a_jump_to_an_unseen_level_is_soon_forgotten(run, meter, daily):
    load = daily(60) + np.convolve(np.random.default_rng(1).normal(size=1440), 0.8 ** np.arange(30))[:1440]
    before = run(meter(load), "ridge").row["mae"]
    load[1160:] += 500
    table = run(meter(load), "ridge").tables["forecasts"]
    assert np.abs(table["truth"] - table["forecast"])[-100:].mean() < 5 * before


@pytest.mark.parametrize("step", ["7min", "D", "7D", "s"])
def test_any_step_works_with_or_without_seasons(run, meter, step):
    wave = np.sin(np.arange(300) / 3) + np.random.default_rng(0).normal(0, 0.01, 300)
    assert run(meter(wave, step=step), "ridge").row["mae"] < 0.03


def test_load_that_was_never_negative_is_not_forecast_so(run, meter, daily):
    table = run(meter(np.maximum(daily() - 55, 0)), "ridge").tables["forecasts"]
    assert table["forecast"].min() == table["low"].min() == 0


def test_load_that_has_turned_negative_may_be_forecast_so(run, meter, daily):
    load = daily(60)
    load[1160:] -= 50
    table = run(meter(load), "seasonal", horizon="12 h").tables["forecasts"]
    assert np.abs(table["truth"] - table["forecast"])[-96:].mean() < 1.5


def test_intervals_recover_from_a_validation_part_that_stood_still(run, meter, daily):
    load = daily(60)
    load[1000:1152] = 0
    assert 0.85 <= run(meter(load), "persistence").row["coverage"] <= 0.95


def test_empty_rows_at_either_end_do_not_count_in_the_split(run, meter, daily):
    load, heat = daily(), daily(seed=1)
    padded = [np.pad(values, (24, 200), constant_values=np.nan) for values in (load, heat)]
    year = meter(padded[0], "year.csv", start="2023-12-31", temperature=padded[1])
    assert run(year, "ridge").row == run(meter(load, temperature=heat), "ridge").row


def test_a_reading_far_from_all_others_is_named_and_spoils_no_fit(run, meter, daily):
    load = daily()
    clean = run(meter(load), "ridge")
    assert not clean.warnings
    load[30] = 65535
    glitched = run(meter(load), "ridge")
    assert "first 65535 at 2024-01-02 06:00" in glitched.warnings[0]
    assert glitched.row["mae"] == pytest.approx(clean.row["mae"], rel=0.05)


@pytest.mark.parametrize(
    ("values", "keys", "message"),
    [
        (np.arange(30.0) ** 2, {}, "too short"),
        (np.resize([1, 2, np.nan, np.nan], 400), {"horizon": "2 h"}, "0 pairs 2 h apart"),
        (np.full(400, 7.0), {}, "constant at 7"),
        (np.arange(400.0) ** 2, {"horizon": "90 min"}, "such as 2 h"),
        (np.arange(400.0) ** 2, {"horizon": "100 d"}, "the limit is 1440"),
        (np.arange(400.0) ** 2, {"split": {"validation": 0.5, "test": 0.5}}, "less than 1"),
        (np.arange(400.0) ** 2, {"split": {"test": 0}}, "nothing to score"),
        (np.arange(400.0) ** 2, {"forecasters": ["dqgl"]}, "did you mean 'dgql'"),
        (np.arange(400.0) ** 2, {"forecasters": [{"name": "dqn", "rru": True}]}, "unknown key"),
        (np.arange(400.0) ** 2, {"forecasters": [{"name": "gql", "window": 9}]}, "Q table"),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_the_cause(run, meter, values, keys, message):
    with pytest.raises(InputError, match=message):
        run(meter(values), "persistence", **keys)


def test_a_wrong_source_is_refused_with_the_cause(run, meter, daily, tmp_path):
    file, later = meter(daily(), temperature=daily()), meter(daily(), "later.csv", start="2025-01-01")
    sources = {
        "give 'file'": {"value": "load"},
        "cannot go with 'file'": {"file": file, "results": str(tmp_path)},
        "goes with 'results' only": {"file": file, "rsu": 1},
        "did you mean 'temperature'": {"file": file, "columns": "temperture"},
        "later.csv runs from 2025-01-01": {"file": file, "extras": later},
        "no finished run": {"results": str(tmp_path)},
    }
    for message, source in sources.items():
        with pytest.raises(InputError, match=message):
            run(source, "persistence")


def test_check_gives_the_dates_of_the_parts(meter, daily):
    facts = study.describe(vecsim.load({"kind": "forecast", "series": meter(daily(10))}).settings)
    assert facts["training"] == "2024-01-01 00:00 to 2024-01-07 23:00"
    assert facts["test"] == "2024-01-09 00:00 to 2024-01-10 23:00"


def test_baselines_on_a_real_grid_zone(run, data):
    file = str(data / "meters" / "DEOK_hourly.csv")
    assert run(file, "persistence").row["mae"] == pytest.approx(102.8, abs=0.2)
    row = run(file, "ridge").row
    assert row["mae"] < 31.5
    assert 0.85 < row["coverage"] < 0.95
