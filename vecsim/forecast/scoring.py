"""A model's errors on the test part. Origin and target are always real readings, and the same for all."""

import numpy as np

from vecsim.forecast.model import Forecasts, Model
from vecsim.forecast.series import Series
from vecsim.forecast.task import Task
from vecsim.model.arrays import Table


def measures(made: Forecasts) -> dict[str, float]:
    errors, nonzero = np.abs(made.forecast - made.truth), made.truth != 0
    return {
        "mae": float(errors.mean()),
        "rmse": float(np.sqrt((errors**2).mean())),
        "mape": float(100 * np.abs(errors[nonzero] / made.truth[nonzero]).mean())
        if nonzero.any()
        else np.nan,
        "coverage": float(((made.low <= made.truth) & (made.truth <= made.high)).mean()),
        "interval_width": float((made.high - made.low).mean()),
    }


def score(model: Model, task: Task, whole: Series) -> tuple[dict[str, float], dict[str, Table]]:
    """The measures at the horizon, and the tables `leads`, `hours` and `forecasts`."""
    rows = []
    for lead in task.leads.tolist():
        origins = task.test(whole, lead)
        made = model.forecast(whole, origins, lead)
        rows.append(measures(made))
    targets = origins + task.steps
    hours, at_hour = np.unique(whole.hours(targets), return_inverse=True)
    by_hour = np.bincount(at_hour, np.abs(made.forecast - made.truth)) / np.bincount(at_hour)
    tables: dict[str, Table] = {
        "leads": {"lead_s": task.leads * whole.step_s} | {key: [row[key] for row in rows] for key in rows[0]},
        "hours": {"hour": hours, "mae": by_hour},
        "forecasts": {
            "origin": whole.time(origins),
            "time": whole.time(targets),
            "truth": made.truth,
            "forecast": made.forecast,
            "low": made.low,
            "high": made.high,
        },
    }
    return rows[-1] | {"validation_mae": model.card.validation_mae, "scored": len(origins)}, tables
