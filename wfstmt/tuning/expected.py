"""Regularised expected-BLEU training over lists, which stays steady with many or sparse features.

It maximises the metric of the expected statistics (Rosti et al. 2011), less a pull towards the first weights.
"""

import numpy as np
from scipy import optimize

from wfstmt.arrays import Floats
from wfstmt.tuning.tuning_set import ListSet

_SHARPNESS = (1.0, 3.0, 10.0)
# Divided by the number of segments, so that more data may move the weights further.
_PULL = 0.5
_STEP = 1e-4


def expected_training(data: ListSet, start: Floats) -> Floats:
    """Train with flat distributions first, which smooth away local optima, and then with sharper ones."""
    found = start
    for sharpness in _SHARPNESS:
        found = _train(data, found, sharpness)
    moved = np.abs(found - start) > 1e-9 * np.abs(start).sum()
    # Only the direction matters, so the weights return to their first size. Those that are flat never left it.
    return np.where(moved, found * (np.abs(start[moved]).sum() or 1.0) / (np.abs(found[moved]).sum() or 1.0), start)


def _train(data: ListSet, start: Floats, sharpness: float) -> Floats:
    """`start` is scaled so that scores vary by `sharpness` within a list."""
    statistics = data.table
    firsts = data.firsts[:-1]
    sizes = np.diff(data.firsts)

    def spread(values: Floats) -> float:
        return float((values - np.repeat(np.add.reduceat(values, firsts) / sizes, sizes)).std())

    # A sparse feature keeps its own scale, so that a rare one is held back.
    is_dense = isinstance(data.features, np.ndarray)
    units = np.array([spread(column) for column in data.features.T]) if is_dense else np.ones(len(start))
    units = np.where(units > 1e-9, units, np.inf)
    scale = sharpness / (spread(data.features @ start) or sharpness)

    def loss(change: Floats) -> tuple[float, Floats]:
        scores = data.features @ (scale * start + change / units)
        mass = np.exp(scores - np.repeat(np.maximum.reduceat(scores, firsts), sizes))
        chances = mass / np.repeat(np.add.reduceat(mass, firsts), sizes)
        totals = statistics @ chances
        gains = data.metric.gains(totals[:, None] + _STEP * np.eye(len(totals), len(totals) + 1, 1))
        worth = chances * ((gains[1:] - gains[0]) / _STEP @ statistics)
        slope = data.features.T @ (worth - chances * np.repeat(np.add.reduceat(worth, firsts), sizes)) / units
        return _PULL / len(sizes) * change @ change - gains[0], 2 * _PULL / len(sizes) * change - slope

    found = optimize.minimize(loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", options={"maxiter": 150})
    return start + found.x / units / scale
