"""Student's t intervals over replications, and differences corrected for many comparisons."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vecsim.model.arrays import Floats
from vecsim.study import Metric

ALPHA = 0.05
ROUNDING = 1e-12
"""A difference below this share of the values comes from the order of a sum, not from the methods."""

NO_DIFFERENCE = "no detectable difference"
TOO_FEW = "too few replications"
_VERDICTS = {"higher": ("better", "worse"), "lower": ("worse", "better"), None: ("higher", "lower")}


def half_width(sd: ArrayLike, count: ArrayLike) -> Floats:
    """Of the 95% interval of a mean. NaN for a single value, which says nothing of the spread."""
    count = np.asarray(count, dtype=float)
    with np.errstate(all="ignore"):
        return _student("stdtrit", count - 1, 1 - ALPHA / 2) * np.asarray(sd, dtype=float) / np.sqrt(count)


def _student(function: str, freedom: Floats, value: ArrayLike) -> Floats:
    """SciPy's `stdtr` or its inverse `stdtrit`. One replication needs neither, nor their slow import."""
    if not (freedom > 0).any():
        return np.full(freedom.shape, np.nan)
    from scipy import special

    return getattr(special, function)(freedom, value)


def summarise(values: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean and half-width. Rows are indexed by point, method and replication."""
    groups = values.groupby(level=["point", "method"], sort=False)
    means, halves = groups.mean(), half_width(groups.std(), groups.count())
    columns = {"replications": groups.size()}
    for index, name in enumerate(values):
        columns |= {name: means[name], f"{name}_ci95": halves[:, index]}
    return pd.DataFrame(columns)


def differences(
    values: pd.DataFrame, metrics: Sequence[Metric], baseline: str, workloads: Mapping[tuple[int, str], str]
) -> pd.DataFrame:
    """Each method less the baseline, at each point and for each metric.

    Replications are paired where the two met the same workload; elsewhere the interval is Welch's.
    Bonferroni's correction covers all comparisons of a metric, so that where no method differs the
    chance of any verdict on it is at most 5%.
    """
    values = values[[metric.name for metric in metrics]].astype(float)
    is_baseline = values.index.get_level_values("method") == baseline
    base = values[is_baseline].droplevel("method")
    others = values[~is_baseline & values.index.get_level_values("point").isin(base.index.unique("point"))]
    compared = others.index.droplevel("replication").unique()
    paired = np.array(
        [workloads[point, label] == workloads[point, baseline] for point, label in compared], bool
    )
    estimate = _Estimate(*np.where(paired[:, None], _paired(others, base), _welch(others, base)))
    columns = {
        "baseline": baseline,
        "metric": np.tile(values.columns, len(compared)),
        "paired": paired.repeat(len(metrics)),
    }
    columns |= {name: cells.ravel() for name, cells in _tested(estimate, metrics).items()}
    return pd.DataFrame(columns, index=compared.repeat(len(metrics)))


class _Estimate(NamedTuple):
    """Of differences. Each field is [comparison, metric]."""

    gap: Floats
    variance: Floats
    replications: Floats
    freedom: Floats
    base: Floats


def _paired(mine: pd.DataFrame, base: pd.DataFrame) -> _Estimate:
    partners = base.reindex(mine.index.droplevel("method")).set_axis(mine.index)
    gaps = mine - partners
    gap, variance, count = _moments(gaps, ["point", "method"])
    return _Estimate(
        gap, variance, count, count - 1, _moments(partners[gaps.notna()], ["point", "method"])[0]
    )


def _welch(mine: pd.DataFrame, base: pd.DataFrame) -> _Estimate:
    points = mine.index.droplevel("replication").unique().get_level_values("point")
    mean_a, variance_a, count_a = _moments(mine, ["point", "method"])
    mean_b, variance_b, count_b = _moments(base, ["point"])[:, base.index.unique("point").get_indexer(points)]
    variance, count = variance_a + variance_b, np.minimum(count_a, count_b)
    with np.errstate(all="ignore"):
        freedom = variance**2 / (variance_a**2 / (count_a - 1) + variance_b**2 / (count_b - 1))
    return _Estimate(mean_a - mean_b, variance, count, np.where(variance > 0, freedom, count - 1), mean_b)


def _moments(values: pd.DataFrame, by: list[str]) -> Floats:
    """Each group's mean, the variance of that mean, and its count: [3, group, metric]."""
    groups = values.groupby(level=by, sort=False)
    count = groups.count()
    return np.array([groups.mean(), groups.var() / count, count], dtype=float)


def _tested(estimate: _Estimate, metrics: Sequence[Metric]) -> dict[str, np.ndarray]:
    gap, variance, count, freedom, base = estimate
    gap = np.where(np.abs(gap) <= ROUNDING * np.abs(base), 0.0, gap)
    testable = (count > 1) & np.isfinite(variance)
    comparisons = np.maximum(testable.sum(axis=0), 1)
    with np.errstate(all="ignore"):
        half = _student("stdtrit", freedom, 1 - ALPHA / 2 / comparisons) * np.sqrt(variance)
        t = np.where(gap == 0, 0.0, np.abs(gap) / np.sqrt(variance))
        p_value = np.where(testable, np.minimum(2 * _student("stdtr", freedom, -t) * comparisons, 1), np.nan)
        relative = np.where(base != 0, gap / np.abs(base), np.nan)
    above, below = np.array([_VERDICTS[metric.better] for metric in metrics]).T
    return {
        "replications": count.astype(int),
        "difference": gap,
        "relative": relative,
        "low": gap - half,
        "high": gap + half,
        "p_value": p_value,
        "verdict": np.select([~testable, gap > half, gap < -half], [TOO_FEW, above, below], NO_DIFFERENCE),
    }
