"""Student's t intervals over replications, and differences corrected for many comparisons."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from vecsim.model.arrays import Floats
from vecsim.study import Metric

ALPHA = 0.05
ROUNDING = 1e-12
"""A difference below this share of the values comes from the order of a sum, not from the methods."""

NO_DIFFERENCE = "no detectable difference"
TOO_FEW = "too few replications"


def half_width(sd: ArrayLike, count: ArrayLike) -> Floats:
    """Of the 95% interval of a mean. NaN for a single value, which says nothing of the spread."""
    count = np.asarray(count, dtype=float)
    with np.errstate(all="ignore"):
        return stdtrit(count - 1, 1 - ALPHA / 2) * np.asarray(sd, dtype=float) / np.sqrt(count)


def summarise(values: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean and half-width. Rows are indexed by point, method and replication."""
    groups = values.groupby(level=["point", "method"], sort=False)
    means, halves = groups.mean(), half_width(groups.std(), groups.count())
    columns = {"replications": groups.size()}
    for index, name in enumerate(values):
        columns |= {name: means[name], f"{name}_ci95": halves[:, index]}
    return pd.DataFrame(columns)


def differences(
    values: pd.DataFrame, metrics: Sequence[Metric], baseline: str, workloads: pd.Series
) -> pd.DataFrame:
    """Each method less the baseline, at each point and for each metric.

    Replications are paired where the two met the same workload; elsewhere the interval is Welch's.
    Bonferroni's correction covers all comparisons of a metric, so that where no method differs the
    chance of any verdict on it is at most 5%.
    """
    is_baseline = values.index.get_level_values("method") == baseline
    base = values[is_baseline].droplevel("method")
    others = values[~is_baseline & values.index.get_level_values("point").isin(base.index.unique("point"))]
    compared = others.index.droplevel("replication").unique()
    points = compared.get_level_values("point")
    paired = workloads[compared].to_numpy() == workloads[[(point, baseline) for point in points]].to_numpy()
    tables = []
    for metric in metrics:
        mine, theirs = others[metric.name], base[metric.name]
        estimate = _paired(mine, theirs).where(pd.Series(paired, compared), _welch(mine, theirs), axis=0)
        columns = {"baseline": baseline, "metric": metric.name, "paired": paired}
        tables.append(pd.DataFrame(columns | _tested(estimate, metric), index=compared))
    order = np.argsort(np.tile(np.arange(len(compared)), len(tables)), kind="stable")
    return pd.concat(tables).iloc[order]


def _paired(mine: pd.Series, theirs: pd.Series) -> pd.DataFrame:
    partner = pd.Series(theirs.reindex(mine.index.droplevel("method")).to_numpy(), mine.index)
    gaps = mine - partner
    gaps = gaps.mask(gaps.abs() <= ROUNDING * partner.abs(), 0.0)
    each = _moments(gaps, ["point", "method"])
    base = _moments(partner.where(gaps.notna()), ["point", "method"])["mean"]
    return each.assign(freedom=each["count"] - 1, base=base)


def _welch(mine: pd.Series, theirs: pd.Series) -> pd.DataFrame:
    a = _moments(mine, ["point", "method"])
    b = _moments(theirs, ["point"]).reindex(a.index.get_level_values("point")).set_axis(a.index)
    variance, count = a["variance"] + b["variance"], np.minimum(a["count"], b["count"])
    freedom = variance**2 / (a["variance"] ** 2 / (a["count"] - 1) + b["variance"] ** 2 / (b["count"] - 1))
    gap = a["mean"] - b["mean"]
    gap = gap.mask(gap.abs() <= ROUNDING * b["mean"].abs(), 0.0)
    freedom = freedom.where(variance > 0, count - 1)
    return a.assign(mean=gap, variance=variance, count=count, freedom=freedom, base=b["mean"])


def _moments(values: pd.Series, by: list[str]) -> pd.DataFrame:
    """The mean of each group, with the variance of that mean."""
    groups = values.groupby(level=by, sort=False)
    count = groups.count()
    return pd.DataFrame({"mean": groups.mean(), "variance": groups.var() / count, "count": count})


def _tested(estimate: pd.DataFrame, metric: Metric) -> dict[str, np.ndarray]:
    gap, variance, count, freedom, base = (
        estimate[name].to_numpy(dtype=float) for name in ("mean", "variance", "count", "freedom", "base")
    )
    testable = (count > 1) & np.isfinite(variance)
    comparisons = max(int(testable.sum()), 1)
    with np.errstate(all="ignore"):
        half = stdtrit(freedom, 1 - ALPHA / 2 / comparisons) * np.sqrt(variance)
        t = np.where(gap == 0, 0.0, np.abs(gap) / np.sqrt(variance))
        p_value = np.where(testable, np.minimum(2 * stdtr(freedom, -t) * comparisons, 1), np.nan)
        relative = np.where(base != 0, gap / np.abs(base), np.nan)
    above, below = {"higher": ("better", "worse"), "lower": ("worse", "better"), None: ("higher", "lower")}[
        metric.better
    ]
    verdict = np.select([~testable, gap > half, gap < -half], [TOO_FEW, above, below], NO_DIFFERENCE)
    return {
        "replications": count.astype(int),
        "difference": gap,
        "relative": relative,
        "low": gap - half,
        "high": gap + half,
        "p_value": p_value,
        "verdict": verdict,
    }
