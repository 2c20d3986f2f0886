import numpy as np
import pytest

import vecsim
from vecsim import InputError
from vecsim.readers.simulated import read_site_load


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    overrides = {"duration": "12 h", "timeline_step": "5 min", "schedulers": ["nearest", "round-robin"]}
    out = tmp_path_factory.mktemp("traffic") / "results"
    return vecsim.run("forecast-traffic", overrides, out=out, jobs=1, figures=False, quiet=True)


def test_sites_add_up_to_the_tasks_that_ran_there(results):
    tasks = results.read_tasks(where={"scheduler": "nearest"})
    sites = [read_site_load(results.folder, "tasks", rsu, "nearest") for rsu in range(3)]
    assert (sites[0].step_s, len(sites[0].values)) == (300, 144)
    for rsu, site in enumerate(sites):
        assert site.values.sum() == pytest.approx((tasks["server"] == rsu).sum(), abs=2)
    whole = read_site_load(results.folder, "tasks", scheduler="nearest")
    np.testing.assert_array_equal(whole.values, sum(site.values for site in sites))


def test_a_choice_that_is_open_or_wrong_is_named(results):
    for message, choice in {
        "several schedulers": {},
        "did you mean 'nearest'": {"scheduler": "neerest"},
        "numbered 0 to 2": {"scheduler": "nearest", "rsu": 3},
        "no point '1'": {"scheduler": "nearest", "point": 1},
    }.items():
        with pytest.raises(InputError, match=message):
            read_site_load(results.folder, **choice)


def test_a_simulated_site_is_forecast_and_said_to_be_simulated(results, tmp_path):
    series = {"results": str(results.folder), "rsu": 1, "scheduler": "nearest"}
    vecsim.train({"kind": "forecast", "series": series}, "persistence", tmp_path / "model", quiet=True)
    with pytest.warns(UserWarning, match="simulated"):
        table = vecsim.predict(tmp_path / "model", results.folder)
    timeline = results.table("timeline", {"scheduler": "nearest"})
    assert table["forecast"].item() == timeline[timeline["server"] == 1]["energy_j"].iloc[-1]
    assert str(table["time"].item()) == "2024-01-01 12:00:00"
