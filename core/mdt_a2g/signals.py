"""Filters for tracks that have time on their first axis."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def _windows(track: np.ndarray, radius: int) -> np.ndarray:
    """Each frame's neighbourhood on a new last axis, with the end frames repeated."""
    padded = track.take(np.arange(-radius, len(track) + radius), axis=0, mode="clip")
    return sliding_window_view(padded, 2 * radius + 1, axis=0)


def blur(track: np.ndarray, sigma: float) -> np.ndarray:
    """Gaussian smoothing; `sigma` is in frames."""
    radius = int(3 * sigma + 0.5)
    kernel = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights = (kernel / kernel.sum()).astype(np.result_type(track, np.float32))
    return np.einsum("...w,w->...", _windows(track, radius), weights)


def dilate(track: np.ndarray, radius: int) -> np.ndarray:
    """The largest value within `radius` frames."""
    return _windows(track, radius).max(-1)


def erode(track: np.ndarray, radius: int) -> np.ndarray:
    """The smallest value within `radius` frames."""
    return _windows(track, radius).min(-1)


def peaks(track: np.ndarray, radius: int) -> tuple[np.ndarray, np.ndarray]:
    """The frames that top their neighbours within `radius`, and how far they stand out."""
    frames = np.flatnonzero((track == dilate(track, radius)) & (np.diff(track, prepend=np.inf) > 0))
    around = _windows(track, 3 * radius)[frames]
    base = np.maximum(around[:, : 3 * radius].min(1), around[:, 3 * radius :].min(1))
    return frames, track[frames] - base


def runs(flags: np.ndarray) -> np.ndarray:
    """(N, 2) start and stop of each stretch of true values."""
    return np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False)).reshape(-1, 2)


def ease(fraction: np.ndarray) -> np.ndarray:
    """The minimum-jerk path from 0 to 1, which a reaching hand follows; flat outside them."""
    x = np.clip(fraction, 0, 1)
    return x**3 * (10 - 15 * x + 6 * x**2)


def spread(frames: np.ndarray, values: np.ndarray, length: int, reach: float) -> np.ndarray:
    """A track that is `values` at `frames`, and eases to the next value or, in `reach`, to 0."""
    time = np.arange(length)
    following = np.searchsorted(frames, time)
    bounds = np.concatenate([[-np.inf], frames, [np.inf]])
    before, after = bounds[following], bounds[following + 1]
    span = np.minimum(after - before, reach)
    weights = 1 - ease(np.stack([time - before, after - time]) / span)
    neighbours = values[np.clip([following - 1, following], 0, len(frames) - 1)]
    return np.einsum("nt,nt...->t...", weights.astype(values.dtype), neighbours)


def add_bump(track: np.ndarray, centre: int, width: float, height: float | np.ndarray) -> None:
    """A Gaussian, in place."""
    frames = np.arange(max(centre - 12, 0), min(centre + 13, len(track)))
    track[frames] += np.multiply.outer(np.exp(-0.5 * ((frames - centre) / width) ** 2), height)
