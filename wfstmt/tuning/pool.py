"""Tuning on a growing pool of the paths that win near the current weights.

The N best of a long sentence differ in a word or two, and say little of what other weights would choose. The
winners under randomly shifted weights show just that, and cost one best-path search each.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.errors import log
from wfstmt.indexing import starts_of
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import best_path
from wfstmt.metrics.metric import Metric
from wfstmt.tuning.tuning_set import MOST_DENSE_FEATURES, FeatureMatrix, ListSet, feature_matrix

# How far each search shifts the weights, as a share of their size. The first finds the best path itself.
_SHIFTS = np.append(0, np.geomspace(0.1, 1.0, 30))


class Paths(NamedTuple):
    """One segment's paths, the best first: a row of features and a column of statistics each."""

    features: Floats
    statistics: Floats


# From weights and a seed, each segment's paths.
Explorer = Callable[[Floats, int], Iterable[Paths]]


def nearby_winners(
    lattice: Lattice, names: Sequence[str], weights: Floats, references: Sequence[str], metric: Metric, seed: list[int]
) -> Paths:
    features = feature_matrix([lattice], names)
    units = np.sqrt((features * features).sum(axis=0))
    noise = np.random.default_rng(seed).normal(size=(len(_SHIFTS), len(names))) / np.where(units > 0, units, np.inf)
    shifted = weights + _SHIFTS[:, None] * noise * (np.sqrt(np.mean((weights * units) ** 2)) or 1.0)
    found = (best_path(lattice, cost) for cost in np.ascontiguousarray(-shifted @ features.T))
    paths = list({path.tobytes(): path for path in found}.values())
    totals = np.array([features[path].sum(axis=0) for path in paths])
    return Paths(totals, metric.statistics(list(map(lattice.text, paths)), references))


def tune_on_pool(
    explore: Explorer, start: Floats, metric: Metric, optimize: Callable[[ListSet, Floats], Floats], rounds: int
) -> tuple[Floats, float, float]:
    """The weights whose own best paths scored best, and the scores of `start` and of those.

    A round optimises from the best weights so far. If the one before went too far, it takes a shorter step.
    """
    found: list[list[Paths]] = []

    def score(weights: Floats, done: int) -> float:
        found.append(list(explore(weights, done)))
        value = metric.corpus_score(np.stack([paths.statistics[:, 0] for paths in found[-1]], axis=1))
        log.info(f"round {done}: {metric.name} {value:.2f}")
        return value

    before = after = score(start, 0)
    best, share = start, 1.0
    for done in range(1, rounds + 1):
        weights = best + share * (optimize(_joined(found, metric), best) - best)
        value = score(weights, done)
        gain = metric.sign * (value - after)
        share = 1.0 if gain >= 0 else share / 2
        if gain > 0:
            best, after = weights, value
    return best, before, after


def _joined(rounds: Sequence[Sequence[Paths]], metric: Metric) -> ListSet:
    features, statistics = [], []
    for parts in zip(*rounds, strict=True):
        rows = np.vstack([part.features for part in parts])
        kept = list({row.tobytes(): number for number, row in enumerate(rows)}.values())
        features.append(rows[kept])
        statistics.append(np.hstack([part.statistics for part in parts])[:, kept])
    firsts = starts_of(np.array(list(map(len, features))))
    matrix: FeatureMatrix = np.asfortranarray(np.vstack(features))
    if matrix.shape[1] > MOST_DENSE_FEATURES:
        from scipy import sparse

        matrix = sparse.csr_array(matrix)
    return ListSet(matrix, np.hstack(statistics), firsts, metric)
