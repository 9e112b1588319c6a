"""Lattices or lists with their references: what any weights would choose from them, and how good that is."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import groupby, pairwise
from typing import TYPE_CHECKING

import numpy as np

from wfstmt.arrays import Floats, Longs
from wfstmt.indexing import starts_of
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.segment import Segment
from wfstmt.metrics.metric import Metric
from wfstmt.tuning.envelope import EnvelopeFinder, Envelopes

if TYPE_CHECKING:
    from scipy import sparse

# Segments are searched in parts of about this many arcs, which threads can share out.
_PART = 500_000


class _Part:
    """Consecutive segments. A list is two states with an arc for each hypothesis."""

    def __init__(self, segments: Sequence[Segment], names: Sequence[str], first_row: int) -> None:
        firsts, self.first_row = starts_of(np.array([len(segment.cost) for segment in segments])), first_row
        self.features = _feature_matrix(segments, names, firsts)
        ends = [
            (one.source, one.target) if isinstance(one, Lattice) else (np.zeros(len(one)), np.ones(len(one)))
            for one in segments
        ]
        source, target = (np.concatenate(side).astype(np.int32) for side in zip(*ends, strict=True))
        self._finder, self._weights, self._scores = EnvelopeFinder(source, target, firsts), b"", np.zeros(0)

    def envelopes(self, weights: Floats, direction: Floats) -> Envelopes:
        if weights.tobytes() != self._weights:  # Most searches start where the last one did.
            self._weights, self._scores = weights.tobytes(), self._times(weights)
        left, rows, starts = self._finder.find(self._scores, self._times(direction))
        return Envelopes(left, rows + self.first_row, starts)

    def _times(self, weights: Floats) -> Floats:
        if np.count_nonzero(weights) > 1 or not isinstance(self.features, np.ndarray):
            return self.features @ weights
        axis = np.abs(weights).argmax()
        return self.features[:, axis] * weights[axis]


class TuningSet:
    """Each path's statistics are worked out when it first wins, and remembered."""

    def __init__(
        self,
        segments: Sequence[Segment],
        references: Sequence[Sequence[str]],
        names: Sequence[str],
        metric: Metric,
        threads: int = 1,
    ) -> None:
        self.segments, self.references, self.names, self.metric = segments, references, names, metric
        self.firsts, self._threads = starts_of(np.array([len(segment.cost) for segment in segments])), threads
        cuts = [*np.unique(self.firsts[:-1] // _PART, return_index=True)[1].tolist(), len(segments)]
        self._parts = [_Part(segments[first:stop], names, int(self.firsts[first])) for first, stop in pairwise(cuts)]
        # A path is known by the sum of its arcs' random numbers.
        self._salts = np.random.default_rng(0).integers(2**62, size=self.firsts[-1])
        self._known: dict[int, Floats] = {}

    @cached_property
    def features(self) -> "Floats | sparse.csr_array":
        """A row for each arc or hypothesis, and a column for each of `names`."""
        return _feature_matrix(self.segments, self.names, self.firsts)

    def envelopes(self, weights: Floats, direction: Floats) -> tuple[Floats, Floats]:
        """The step from which each winning path wins, -inf for a segment's first, and its statistics."""
        found = self._find(weights, direction)
        return found.left, self._statistics(found)

    def is_flat(self, direction: Floats) -> bool:
        """Whether all the paths of each segment score alike under these weights."""
        return all(np.isinf(part.envelopes(0 * direction, direction).left).all() for part in self._parts)

    def _find(self, weights: Floats, direction: Floats) -> Envelopes:
        if len(self._parts) == 1:
            return self._parts[0].envelopes(weights, direction)
        with ThreadPoolExecutor(self._threads) as pool:
            left, rows, starts = zip(
                *pool.map(lambda part: part.envelopes(weights, direction), self._parts), strict=True
            )
        return Envelopes(
            np.concatenate(left), np.concatenate(rows), starts_of(np.concatenate(list(map(np.diff, starts))))
        )

    def statistics(self, weights: Floats) -> Floats:
        """A column for each segment's best path."""
        return self.envelopes(weights, 0 * weights)[1]

    def gain(self, weights: Floats) -> float:
        return self.metric.sign * self.metric.corpus_score(self.statistics(weights))

    def every_hypothesis(self) -> Floats:
        """A column for each hypothesis of a set of lists."""
        rows = np.arange(self.firsts[-1], dtype=np.int32)
        return self._statistics(Envelopes(np.zeros(len(rows)), rows, np.arange(len(rows) + 1)))

    def _statistics(self, found: Envelopes) -> Floats:
        keys = np.add.reduceat(self._salts[found.rows], found.starts[:-1]).tolist()
        new = [path for path, key in enumerate(keys) if key not in self._known]
        owners = (self.firsts.searchsorted(found.rows[found.starts[new]], "right") - 1).tolist()
        for index, group in groupby(zip(owners, new, strict=True), lambda pair: pair[0]):
            segment, first, paths = self.segments[index], self.firsts[index], [path for _, path in group]
            if isinstance(segment, Lattice):
                rows = (found.rows[found.starts[path] : found.starts[path + 1]][::-1] - first for path in paths)
                texts: Sequence[str] = list(map(segment.text, rows))
                learned = [keys[path] for path in paths]
            else:
                texts, learned = segment.texts, self._salts[first : first + len(segment)].tolist()
            self._known.update(zip(learned, self.metric.statistics(texts, self.references[index]).T, strict=True))
        return np.array([self._known[key] for key in keys]).T


def _feature_matrix(segments: Sequence[Segment], names: Sequence[str], firsts: Longs) -> "Floats | sparse.csr_array":
    """Dense, unless there are many features."""
    column_of = {name: column for column, name in enumerate(names)}
    pieces = [
        (first, column_of[name], values)
        for first, segment in zip(firsts, segments, strict=False)
        for name, values in segment.columns.items()
        if name in column_of
    ]
    if len(names) <= 64:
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
