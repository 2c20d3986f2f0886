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
RISE_SHARE = 0.1
"""A peak rises by this share of what the highest within `CONTEXT_S` does: calm stretches have peaks too."""
RISE_LEVELS = 0.1
"""And by so many levels of 255, so that a still picture has none."""
CUT_RATIO, CUT_LEVELS = 2.0, 8.0
"""A cut differs this many times as much as the frames near it, and so many levels more."""
CUT_REACH = 2
"""Near means within two frames, since footage with every frame doubled has no change in every other."""


def without_refreshes(difference: Floats, intra: NDArray[np.bool_]) -> Floats:
    """A codec now and then stores a whole picture, which changes every pixel a little: that is no event."""
    refresh = intra & ~np.roll(intra, 1) & ~_cuts(difference)
    return np.where(refresh, np.minimum(difference, _highest_near(difference)), difference)


def smoothed(difference: Floats, frames_per_s: float) -> Floats:
    reach = _frames(SMOOTHING_S, frames_per_s, len(difference))
    # The first frame has no difference of its own, and a 0 there would make a peak of what follows.
    known = np.concatenate([difference[1:2], difference[1:]]) if len(difference) > 1 else difference
    window, inside = np.hanning(2 * reach + 1), slice(reach, reach + len(known))
    return np.convolve(known, window)[inside] / np.convolve(np.ones(len(known)), window)[inside]


def key_frames(difference: Floats, frames_per_s: float) -> Ints:
    """The numbers of the key frames, from 0. At a cut, that is the first frame of the new shot."""
    curve = smoothed(difference, frames_per_s)
    gap, valley, context = (_frames(s, frames_per_s, len(curve)) for s in (GAP_S, VALLEY_S, CONTEXT_S))
    lows = sliding_window_view(np.pad(curve, valley, "edge"), valley + 1).min(axis=1)
    rise = curve - np.maximum(lows[:-valley], lows[valley:])
    peaks = 1 + np.flatnonzero((curve[1:-1] > curve[:-2]) & (curve[1:-1] >= curve[2:]))
    highest = np.array([rise[max(0, peak - context) : peak + context].max() for peak in peaks])
    peaks = peaks[rise[peaks] >= np.maximum(RISE_SHARE * highest, RISE_LEVELS)]
    chosen = _cuts(difference)
    for peak in peaks[np.argsort(-curve[peaks], kind="stable")]:
        chosen[peak] |= not chosen[max(0, peak - gap + 1) : peak + gap].any()
    return np.flatnonzero(chosen)


def _cuts(difference: Floats) -> NDArray[np.bool_]:
    """Smoothing can move a cut's peak, or hide it beside a stronger one, so cuts are found before it."""
    return difference >= CUT_LEVELS + CUT_RATIO * _highest_near(difference)


def _highest_near(difference: Floats) -> Floats:
    near = sliding_window_view(np.pad(difference, CUT_REACH), 2 * CUT_REACH + 1)
    return np.maximum(near[:, :CUT_REACH].max(axis=1), near[:, -CUT_REACH:].max(axis=1))


def _frames(seconds: float, frames_per_s: float, most: int) -> int:
    return min(max(1, round(seconds * frames_per_s)), most)
