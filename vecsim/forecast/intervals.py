"""Prediction intervals: calibrated on validation, then kept on target by the misses seen since.

Validation gives a half-width for each lead and hour of the day (split conformal prediction). A season later
the errors may be twice as large, so a factor on that width rises with each miss and sinks with each hit. It
only ever knows of readings up to the origin.
"""

import math

import numpy as np

from vecsim.model.arrays import Floats, Ints

PRIOR = 20  # an hour's mean error counts as much as the overall mean once it rests on so many errors
RATE = 0.15
MOST_PENDING = 1.5  # the rates of all outcomes not yet known, summed; past it the factor overshoots
LARGEST_FACTOR = 30.0


def half_widths(errors: Floats, hours: Ints, level: float, idle: float) -> Floats:
    """For each hour of the day, from absolute errors on validation and the hours of their targets.

    `idle` is taken if nearly all errors are 0, as when a site stood still: no factor could widen a 0.
    """
    rank = min(math.ceil((len(errors) + 1) * level), len(errors))
    if np.count_nonzero(errors == 0) >= rank:
        return np.full(24, idle)
    overall = errors.mean()
    typical = (np.bincount(hours, errors, 24) + PRIOR * overall) / (np.bincount(hours, minlength=24) + PRIOR)
    return typical * np.sort(errors / typical[hours])[rank - 1]


def factors(origins: Ints, lead: int, errors: Floats, widths: Floats, level: float) -> Floats:
    """The factor on the width at each origin. An error is NaN where the target has no reading."""
    # A miss is known `lead` steps late, and its neighbours' misses come with it: a full rate would swing.
    rate, bound = min(RATE / math.sqrt(lead), MOST_PENDING / lead), math.log(LARGEST_FACTOR)
    times, errors_at, widths_at = origins.tolist(), errors.tolist(), widths.tolist()
    found: list[float] = []
    log_factor, seen = 0.0, 0
    for now in times:
        while times[seen] + lead <= now:
            if not math.isnan(errors_at[seen]):
                missed = errors_at[seen] > widths_at[seen] * found[seen]
                log_factor = min(max(log_factor + rate * (missed - (1 - level)), -bound), bound)
            seen += 1
        found.append(math.exp(log_factor))
    return np.array(found)
