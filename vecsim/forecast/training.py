"""`vecsim train` for a forecaster: fit it as a run would, and save it."""

from pathlib import Path

from vecsim.errors import SettingError
from vecsim.forecast.fitted import Progress
from vecsim.forecast.model import fit, one_thread
from vecsim.forecast.registry import SavedModel, options_of
from vecsim.forecast.scoring import score
from vecsim.forecast.series import duration
from vecsim.forecast.sources import read_series
from vecsim.forecast.task import Task
from vecsim.model.streams import Streams
from vecsim.scenario.forecast import ForecastSettings
from vecsim.scenario.settings import Method


def train(settings: ForecastSettings, method: Method, out: Path, progress: Progress) -> dict[str, str]:
    """Saves the model of replication 0, and returns facts to print."""
    if isinstance(options_of(method), SavedModel):
        raise SettingError(("forecasters", method.label, "weights"), "training starts anew: remove this")
    series = read_series(settings.series)
    task = Task.of(series, settings)
    with one_thread(method):
        model, fitted = fit(task, settings, method, Streams(settings.seed), progress)
        model.save(out)
        facts = {
            "series": series.name,
            "horizon": duration(task.steps * series.step_s),
            "trained up to": series.stamp(task.training_end - 1),
            "validation MAE": f"{model.card.validation_mae:.4g}",
        }
        if len(series) > len(task.series):
            row, _ = score(model, task, series)
            facts |= {"test MAE": f"{row['mae']:.4g}", "interval coverage": f"{row['coverage']:.1%}"}
    if fitted.choices:
        facts["chosen"] = ", ".join(f"{key} {value}" for key, value in fitted.choices.items())
    notes = (*series.notes, *fitted.warnings)
    return facts | ({"notes": " ".join(notes)} if notes else {})
