"""Minimum error rate training (Och 2003), with exact line search."""

import numpy as np

from wfstmt.arrays import Bools, Floats
from wfstmt.errors import log
from wfstmt.tuning.tuning_set import TuningSet

RANDOM_DIRECTIONS = 10
_MAX_AXES, _MAX_ROUNDS = 50, 30
# A round that gains fewer points than this is the last.
_LEAST_GAIN = 0.05
# Narrower intervals may be rounding, and would not survive being written down.
_NARROWEST = 1e-7


def line_search(data: TuningSet, weights: Floats, direction: Floats) -> tuple[float, float]:
    """The best step along `direction`, and its gain. Of equally good intervals, it takes the nearest."""
    left, statistics = data.envelopes(weights, direction)
    changes = np.flatnonzero(left > -np.inf)
    changes = changes[np.argsort(left[changes], kind="stable")]
    first = statistics[:, left == -np.inf].sum(axis=1, keepdims=True)
    gains = data.metric.gains(np.hstack([first, statistics[:, changes] - statistics[:, changes - 1]]).cumsum(axis=1))
    if not len(changes):
        return 0.0, float(gains[0])
    edges = left[changes]
    edges = np.concatenate([[edges[0] - 0.1 - abs(edges[0]) / 5], edges, [edges[-1] + 0.1 + abs(edges[-1]) / 5]])
    gains[np.diff(edges) < _NARROWEST * (1 + np.abs(edges[1:]))] = -np.inf
    steps = ((edges[:-1] + edges[1:]) / 2)[gains == gains.max()]
    return float(steps[np.abs(steps).argmin()]), float(gains.max())


def mert(data: TuningSet, start: Floats, seed: int, restarts: int = 0) -> Floats:
    """The best weights found from `start` and from random points near the best so far, at the scale of `start`.

    A feature that never tells paths apart keeps its weight.
    """
    rng = np.random.default_rng(seed)
    size = float(np.abs(start).sum()) or 1.0
    free = np.ones(len(start), np.bool_)
    if len(start) <= _MAX_AXES:
        free[:] = [not data.is_flat(axis) for axis in np.eye(len(start))]
    best, best_gain = _climb(data, start / size, free, rng)
    for _ in range(restarts):
        found, gain = _climb(data, best + free * rng.normal(0, 0.5 / len(start), len(start)), free, rng)
        if gain > best_gain:
            best, best_gain = found, gain
    if free.sum() > 2 and np.abs(best[free]).max() > 0.99 * np.abs(best[free]).sum():
        log.warning("one weight outweighs all the others; the tuning set may be too small")
    return np.where(free, best * size, start)


def _climb(data: TuningSet, weights: Floats, free: Bools, rng: np.random.Generator) -> tuple[Floats, float]:
    gain = data.gain(weights)
    for _ in range(_MAX_ROUNDS if free.any() else 0):
        before, began = gain, weights
        axes = np.zeros((min(int(free.sum()), _MAX_AXES), len(weights)))
        axes[np.arange(len(axes)), rng.permutation(np.flatnonzero(free))[: len(axes)]] = 1.0
        random = free * rng.normal(size=(RANDOM_DIRECTIONS, len(weights))) / np.sqrt(free.sum())
        for direction in [*axes, *random, None]:
            # Last, as in Powell's method, the way that this round has come.
            direction = (weights - began) * free if direction is None else direction
            step, reached = line_search(data, weights, direction)
            if reached > gain + 1e-9:
                weights, gain = weights + step * direction, reached
                weights = weights / (np.abs(weights).sum() or 1.0)
        if gain - before < _LEAST_GAIN:
            break
    return weights, gain
