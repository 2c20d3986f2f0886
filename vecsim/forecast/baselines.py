"""The simple baselines: `persistence`, `seasonal` and `ridge`."""

import numpy as np

from vecsim.forecast.encoding import MOST_EXAMPLES, Encoder, Examples, Singles
from vecsim.forecast.fitted import Fitted, Predictor, Progress
from vecsim.forecast.series import DAY_S, Series, duration
from vecsim.forecast.task import Task
from vecsim.learning.weights import Weights
from vecsim.model.arrays import Floats, Ints
from vecsim.model.streams import Streams
from vecsim.scenario.settings import Section

SEASONS_TRIED = 4  # going back from a missing reading
PENALTIES = np.geomspace(1e-3, 1e7, 21)


def fit_persistence(task: Task, options: Section, streams: Streams, progress: Progress) -> Fitted:
    return Fitted()


def persistence(saved: Weights) -> Predictor:
    return lambda series, origins, lead: series.values[origins]


def fit_seasonal(task: Task, options: Section, streams: Streams, progress: Progress) -> Fitted:
    series, origins = task.series, task.validation(task.steps)
    periods = (days * DAY_S / series.step_s for days in (1, 7))
    seasons = [int(period) for period in periods if period.is_integer() and period <= task.training_end]
    if not seasons:
        warning = "no whole day or week of steps fits in the training part, so this is persistence"
        return Fitted(facts={"season": 1}, warnings=(warning,))
    truth = series.values[origins + task.steps]
    season = min(
        seasons, key=lambda each: np.abs(_season_ago(series, origins, task.steps, each) - truth).mean()
    )
    return Fitted(
        choices={"season": duration(season * series.step_s)}, look_back=season, facts={"season": season}
    )


def seasonal(saved: Weights) -> Predictor:
    season = int(saved.fact("season"))
    return lambda series, origins, lead: _season_ago(series, origins, lead, season)


def _season_ago(series: Series, origins: Ints, lead: int, season: int) -> Floats:
    """The latest known reading at the target's place in the season, or else the origin's."""
    forecasts, fewest = series.values[origins], -(-lead // season)
    for back in reversed(range(fewest, fewest + SEASONS_TRIED)):
        index = origins + lead - back * season
        earlier = series.values[np.maximum(index, 0)]
        forecasts = np.where((index >= 0) & np.isfinite(earlier), earlier, forecasts)
    return forecasts


def fit_ridge(task: Task, options: Section, streams: Streams, progress: Progress) -> Fitted:
    """One regression for each lead, with the penalty that does best on validation."""
    from sklearn.linear_model import Ridge

    encoder, rows, rng = Encoder.fit(task), [], np.random.default_rng(0)

    def examples(origins: Ints, lead: int) -> Examples:
        most = MOST_EXAMPLES if lead == task.steps else max(3000, 5 * MOST_EXAMPLES // task.steps)
        kept = np.sort(rng.permutation(origins)[:most])
        return encoder.examples(task.series, kept, np.full_like(kept, lead))

    for lead in range(1, task.steps + 1):
        training, validation = examples(task.training(lead), lead), examples(task.validation(lead), lead)
        # With a copy of the target for each penalty, one call fits them all.
        copies = np.tile(training.changes[:, None], len(PENALTIES)).astype(float)
        ridge = Ridge(PENALTIES, solver="cholesky").fit(training.states.astype(float), copies)
        best = np.argmin([validation.error(changes) for changes in ridge.predict(validation.states).T])
        rows.append([*ridge.coef_[best], ridge.intercept_[best]])
        progress(lead / task.steps)
    return encoder.fitted({"coefficients": np.array(rows)}, {"penalty": float(f"{PENALTIES[best]:.2g}")})


def ridge(saved: Weights) -> Predictor:
    encoder = Encoder.read(saved)
    coefficients = saved.array("coefficients", saved.fact("steps"), encoder.width + 1)

    def change(states: Singles, lead: int) -> Floats:
        return states @ coefficients[lead - 1, :-1] + coefficients[lead - 1, -1]

    return encoder.predictor(change)
