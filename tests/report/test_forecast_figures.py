import numpy as np
import pytest

import vecsim
from vecsim.report import forecast, style


def test_the_figures_show_the_runs_own_numbers(tmp_path):
    pytest.importorskip("torch")
    paper = {"name": "dgql-paper", "episodes": 3, "gan_every": 2}
    results = vecsim.run(
        "forecast", schedulers=["persistence", "ridge", paper], out=tmp_path / "out", jobs=1, figures=False
    )
    assert any("simulated" in warning for warning in results.warnings)
    with style.theme():
        drawn = dict(forecast.figures(results))
    assert list(drawn) == ["forecast-forecasts", "forecast-errors", "forecast-samples", "forecast-episodes"]
    shown = drawn["forecast-forecasts"].axes[0].lines[0].get_ydata()
    best = results.table("forecasts", {"forecaster": "ridge"})["forecast"]
    np.testing.assert_array_equal(shown, best[-len(shown) :])
    at_horizon = [line.get_ydata()[-1] for line in drawn["forecast-errors"].axes[1].lines]
    assert at_horizon == pytest.approx(list(results.runs["mae"]))
