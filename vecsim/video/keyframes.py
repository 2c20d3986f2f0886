"""Key frames: the peaks of the smoothed difference between frames, neither too dense nor too sparse."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from vecsim.model.arrays import Floats, Ints

SMOOTHING_S = 0.4
"""Half the width of the Hann window."""
GAP_S = 0.5
"""A peak closer than this to a higher one is dropped."""
VALLEY_S = 1.0
"""How far on each side of a peak its foot is looked for."""
CONTEXT_S = 15.0
"""How far on each side the curve's spread is taken."""
RISE_SPREADS = 0.25
"""A peak rises by so many standard deviations of its context: calm footage has key frames too."""
RISE_LEVELS = 0.1
"""And by so many levels of 255, so that a still picture has none."""
CUT_RATIO, CUT_LEVELS = 2.0, 8.0
"""A cut differs this many times as much as the frames near it, and so many levels more."""
CUT_REACH = 2
"""Near means within two frames, since footage with every frame doubled has no change in every other."""


def smoothed(difference: Floats, frames_per_s: float) -> Floats:
    reach = _frames(SMOOTHING_S, frames_per_s, len(difference))
    # The first frame has no difference of its own, and a 0 there would make a peak of what follows.
    known = np.concatenate([difference[1:2], difference[1:]]) if len(difference) > 1 else difference
    return _weighted_mean(known, np.hanning(2 * reach + 1))


def key_frames(difference: Floats, frames_per_s: float) -> Ints:
    """The numbers of the key frames, from 0. At a cut, that is the first frame of the new shot."""
    curve = smoothed(difference, frames_per_s)
    gap, valley, context = (_frames(s, frames_per_s, len(curve)) for s in (GAP_S, VALLEY_S, CONTEXT_S))
    window = np.ones(2 * context + 1)
    variance = _weighted_mean(curve**2, window) - _weighted_mean(curve, window) ** 2
    needed = np.maximum(RISE_SPREADS * np.sqrt(np.maximum(variance, 0)), RISE_LEVELS)
    lows = sliding_window_view(np.pad(curve, valley, "edge"), valley + 1).min(axis=1)
    rise = curve - np.maximum(lows[:-valley], lows[valley:])
    peaks = 1 + np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:]))
    peaks = peaks[rise[peaks] >= needed[peaks]]
    chosen = _cuts(difference)
    for peak in peaks[np.argsort(-curve[peaks], kind="stable")]:
        chosen[peak] |= not chosen[max(0, peak - gap + 1) : peak + gap].any()
    return np.flatnonzero(chosen)


def _cuts(difference: Floats) -> NDArray[np.bool_]:
    """Smoothing can move a cut's peak, or hide it beside a stronger one, so cuts are found before it."""
    near = sliding_window_view(np.pad(difference, CUT_REACH), 2 * CUT_REACH + 1)
    highest = np.maximum(near[:, :CUT_REACH].max(axis=1), near[:, -CUT_REACH:].max(axis=1))
    return difference >= CUT_LEVELS + CUT_RATIO * highest


def _frames(seconds: float, frames_per_s: float, most: int) -> int:
    return min(max(1, round(seconds * frames_per_s)), most)


def _weighted_mean(values: Floats, window: Floats) -> Floats:
    """The mean around each value. Near the ends it is of the values that there are."""
    inside = slice(len(window) // 2, len(window) // 2 + len(values))
    return np.convolve(values, window)[inside] / np.convolve(np.ones(len(values)), window)[inside]
