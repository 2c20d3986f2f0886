"""Which detections are people: one box for one person, at an intersection over union of 0.5 or more."""

import numpy as np

from vecsim.model.arrays import Floats

LEAST_IOU = 0.5


def iou(these: Floats, those: Floats) -> Floats:
    """For every pair of boxes, each given as (left, top, width, height)."""
    a, b = these[:, None], those[None]
    sides = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    shared = np.maximum(sides, 0).prod(axis=-1)
    return shared / (a[..., 2:].prod(axis=-1) + b[..., 2:].prod(axis=-1) - shared)


def people_found(people: Floats, detected: Floats) -> int:
    """The most people that can each be given a detection of their own."""
    close = iou(people, detected) >= LEAST_IOU
    if (close.sum(axis=0) <= 1).all():
        return int(close.any(axis=1).sum())
    from scipy.optimize import linear_sum_assignment

    return int(close[linear_sum_assignment(close, maximize=True)].sum())
