"""Upper envelopes (Macherey et al. 2008): every path that is the best for some step along a direction."""

from typing import NamedTuple

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.kernel import kernel

# Slopes closer than this are parallel: sums in a different order differ by rounding.
_PARALLEL = 1e-9


class Envelopes(NamedTuple):
    """The winning paths of all segments, each segment's from left to right.

    A path wins from the step `left`, which is -inf for a segment's first. Its rows, last arc first, are
    `rows[starts[i] : starts[i + 1]]`.
    """

    left: Floats
    rows: Ints
    starts: Longs


class EnvelopeFinder:
    """Over graphs laid end to end, from `firsts`, each with its own state numbers and sorted by target."""

    def __init__(self, source: Ints, target: Ints, firsts: Longs) -> None:
        self.graphs, self.room = (source, target, firsts), 4 * int(np.diff(firsts).max()) + 1024
        self._bounds = np.empty(int(target.max()) + 2, np.int64)
        self._allocate()

    def find(self, scores: Floats, slopes: Floats) -> Envelopes:
        while (count := _find(*self.graphs, scores, slopes, self._bounds, *self._lines, *self._found)) < 0:
            self.room *= 4
            self._allocate()
        left, rows, starts = self._found
        return Envelopes(left[:count].copy(), rows[: starts[count]].copy(), starts[: count + 1].copy())

    def _allocate(self) -> None:
        self._lines = np.empty((self.room, 3)), np.empty((self.room, 2), np.int32)
        self._found = Envelopes(np.empty(self.room), np.empty(self.room, np.int32), np.zeros(self.room + 1, np.int64))


@kernel
def _find(
    source: Ints,
    target: Ints,
    firsts: Longs,
    scores: Floats,
    slopes: Floats,
    bounds: Longs,
    lines: Floats,
    links: Ints,
    left: Floats,
    rows: Ints,
    starts: Longs,
) -> int:
    """Returns the number of paths, or -1 for lack of room.

    A line has a slope, a score and its left end in `lines`, and its last arc and the line before in `links`.
    State `s` has those from `bounds[s]` up to `bounds[s + 1]`.
    """
    found = 0
    for graph in range(len(firsts) - 1):
        lines[0, 0], lines[0, 1], lines[0, 2], bounds[0], bounds[1], size = 0.0, 0.0, -np.inf, 0, 1, 1
        arc, state = firsts[graph], 0
        while arc < firsts[graph + 1]:
            state, first, top = target[arc], size, size
            while arc < firsts[graph + 1] and target[arc] == state:
                if 2 * (top + bounds[source[arc] + 1] - bounds[source[arc]]) >= len(lines):
                    return -1
                for line in range(bounds[source[arc]], bounds[source[arc] + 1]):
                    lines[top, 0], lines[top, 1] = lines[line, 0] + slopes[arc], lines[line, 1] + scores[arc]
                    lines[top, 2], links[top, 0], links[top, 1] = lines[line, 2], arc, line
                    top += 1
                arc += 1
            size = top if links[first, 0] == links[top - 1, 0] else _wrap(lines, links, first, top)
            bounds[state + 1] = size
        for line in range(bounds[state], size):
            left[found], end = lines[line, 2], starts[found]
            if end + state >= len(rows):
                return -1
            while line > 0:
                rows[end], line, end = links[line, 0], links[line, 1], end + 1
            found += 1
            starts[found] = end
    return found


@kernel
def _wrap(lines: Floats, links: Ints, first: int, stop: int) -> int:
    """Keep only the envelope of these lines, by gift wrapping, and return where it ends. Ties go to the first."""
    best, kept, crossing = first, stop, -np.inf
    for line in range(first + 1, stop):
        gap = lines[line, 0] - lines[best, 0]
        if gap < -_PARALLEL or (gap <= _PARALLEL and lines[line, 1] > lines[best, 1]):
            best = line
    while best >= 0:
        slope, score = lines[best, 0], lines[best, 1]
        lines[kept, 0], lines[kept, 1], lines[kept, 2] = slope, score, crossing
        links[kept, 0], links[kept, 1] = links[best, 0], links[best, 1]
        best, kept, crossing = -1, kept + 1, np.inf
        for line in range(first, stop):
            if lines[line, 0] > slope + _PARALLEL:
                meets = (score - lines[line, 1]) / (lines[line, 0] - slope)
                if meets < crossing:
                    best, crossing = line, meets
    for offset in range(kept - stop):
        for column in range(3):
            lines[first + offset, column] = lines[stop + offset, column]
        links[first + offset, 0], links[first + offset, 1] = links[stop + offset, 0], links[stop + offset, 1]
    return first + kept - stop
