"""Lattices or lists with their references: what any weights would choose from them, and how good that is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import starts_of
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.metrics.metric import Metric
from wfstmt.tuning.envelope import EnvelopeFinder, Envelopes

if TYPE_CHECKING:
    from scipy import sparse

# A row for each arc or hypothesis, and a column for each feature.
FeatureMatrix: TypeAlias = "Floats | sparse.csr_array"
MOST_DENSE_FEATURES = 64
# Lattices are searched in parts of about this many arcs, which threads can share out.
_PART = 200_000


class TuningSet(ABC):
    metric: Metric

    @abstractmethod
    def envelopes(self, weights: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The step from which each winning path wins, -inf for a segment's first, and its statistics."""

    @abstractmethod
    def is_flat(self, direction: Floats) -> bool:
        """Whether all the paths of each segment score alike under these weights."""

    def statistics(self, weights: Floats) -> Floats:
        """A column for each segment's best path."""
        return self.envelopes(weights, 0 * weights)[1]

    def gain(self, weights: Floats) -> float:
        return self.metric.sign * self.metric.corpus_score(self.statistics(weights))


class ListSet(TuningSet):
    """Hypotheses as rows of `features` and columns of `table`, their statistics. Lists start at `firsts`."""

    def __init__(self, features: FeatureMatrix, table: Floats, firsts: Longs, metric: Metric) -> None:
        self.features, self.table, self.firsts, self.metric = features, table, firsts, metric
        # A list is two states, with an arc for each hypothesis.
        self._graphs = _Graphs(features, np.zeros(firsts[-1], np.int32), np.ones(firsts[-1], np.int32), firsts)

    @classmethod
    def of(
        cls, lists: Sequence[NBest], references: Sequence[Sequence[str]], names: Sequence[str], metric: Metric
    ) -> "ListSet":
        table = np.hstack([metric.statistics(one.texts, lines) for one, lines in zip(lists, references, strict=True)])
        return cls(feature_matrix(lists, names), table, _firsts(lists), metric)

    def envelopes(self, weights: Floats, direction: Floats) -> tuple[Floats, Floats]:
        found = self._graphs.envelopes(weights, direction)
        return found.left, self.table[:, found.rows]

    def is_flat(self, direction: Floats) -> bool:
        return self._graphs.is_flat(direction)


class LatticeSet(TuningSet):
    """Each path's statistics are worked out when it first wins, and remembered."""

    def __init__(
        self,
        lattices: Sequence[Lattice],
        references: Sequence[Sequence[str]],
        names: Sequence[str],
        metric: Metric,
        threads: int = 1,
    ) -> None:
        self.metric, self._lattices, self._references, self._threads = metric, lattices, references, threads
        self._firsts = _firsts(lattices)
        self._cuts = [*np.unique(self._firsts[:-1] // _PART, return_index=True)[1].tolist(), len(lattices)]
        self._parts = [_Graphs.of(lattices[first:stop], names) for first, stop in pairwise(self._cuts)]
        # A path is known by the sum of its arcs' random numbers.
        self._salts = np.random.default_rng(0).integers(2**62, size=self._firsts[-1])
        self._known: dict[int, Floats] = {}

    def envelopes(self, weights: Floats, direction: Floats) -> tuple[Floats, Floats]:
        with ThreadPoolExecutor(self._threads) as pool:
            found = pool.map(lambda part: part.envelopes(weights, direction), self._parts)
            parts = [(one.left, self._statistics(one, cut)) for one, cut in zip(found, self._cuts, strict=False)]
        return np.concatenate([left for left, _ in parts]), np.hstack([statistics for _, statistics in parts])

    def is_flat(self, direction: Floats) -> bool:
        return all(part.is_flat(direction) for part in self._parts)

    def _statistics(self, found: Envelopes, first_lattice: int) -> Floats:
        rows = found.rows + self._firsts[first_lattice]
        keys = np.add.reduceat(self._salts[rows], found.starts[:-1]).tolist()
        new = [path for path, key in enumerate(keys) if key not in self._known]
        owners = (self._firsts.searchsorted(rows[found.starts[new]], "right") - 1).tolist()
        for index, group in groupby(zip(owners, new, strict=True), lambda pair: pair[0]):
            paths = [path for _, path in group]
            lattice = self._lattices[index]
            first = self._firsts[index]
            texts = [lattice.text(rows[found.starts[path] : found.starts[path + 1]][::-1] - first) for path in paths]
            statistics = self.metric.statistics(texts, self._references[index])
            self._known.update(zip([keys[path] for path in paths], statistics.T, strict=True))
        return np.array([self._known[key] for key in keys]).T


class _Graphs:
    """Graphs laid end to end, with their features."""

    def __init__(self, features: FeatureMatrix, source: Ints, target: Ints, firsts: Longs) -> None:
        self._features = features
        self._finder = EnvelopeFinder(source, target, firsts)
        self._weights, self._scores = b"", np.zeros(0)

    @classmethod
    def of(cls, lattices: Sequence[Lattice], names: Sequence[str]) -> "_Graphs":
        source, target = (np.concatenate([getattr(one, end) for one in lattices]) for end in ("source", "target"))
        return cls(feature_matrix(lattices, names), source, target, _firsts(lattices))

    def envelopes(self, weights: Floats, direction: Floats) -> Envelopes:
        if weights.tobytes() != self._weights:  # Most searches start where the last one did.
            self._weights, self._scores = weights.tobytes(), self._times(weights)
        return self._finder.find(self._scores, self._times(direction))

    def is_flat(self, direction: Floats) -> bool:
        return bool(np.isinf(self.envelopes(0 * direction, direction).left).all())

    def _times(self, weights: Floats) -> Floats:
        if np.count_nonzero(weights) > 1 or not isinstance(self._features, np.ndarray):
            return self._features @ weights
        axis = np.abs(weights).argmax()
        return self._features[:, axis] * weights[axis]


def feature_matrix(segments: Sequence[Segment], names: Sequence[str]) -> FeatureMatrix:
    """The segments' rows, end to end. It is dense, unless there are many features."""
    column_of = {name: column for column, name in enumerate(names)}
    firsts = _firsts(segments)
    pieces = [
        (first, column_of[name], values)
        for first, segment in zip(firsts, segments, strict=False)
        for name, values in segment.columns.items()
        if name in column_of
    ]
    if len(names) <= MOST_DENSE_FEATURES:
        matrix = np.zeros((firsts[-1], len(names)), order="F")
        for first, column, values in pieces:
            matrix[first : first + len(values), column] = values
        return matrix
    from scipy import sparse

    entries = [
        (values[rows], first + rows, np.full(len(rows), column))
        for first, column, values in pieces
        for rows in values.nonzero()
    ]
    values, rows, columns = map(np.concatenate, zip(*entries, strict=True))
    return sparse.csr_array((values, (rows, columns)), shape=(firsts[-1], len(names)))


def _firsts(segments: Sequence[Segment]) -> Longs:
    return starts_of(np.array([len(segment.cost) for segment in segments]))
