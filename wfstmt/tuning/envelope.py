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
        self.graphs = (source, target, firsts)
        self.room = 4 * int(np.diff(firsts).max()) + 1024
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
            state, first = target[arc], size
            while arc < firsts[graph + 1] and target[arc] == state:
                low, high = bounds[source[arc]], bounds[source[arc] + 1]
                if 2 * size - first + high - low >= len(lines):
                    return -1
                if size > first:
                    size = _merge(lines, links, first, size, low, high, arc, slopes[arc], scores[arc])
                else:
                    for line in range(low, high):
                        lines[size, 0], lines[size, 1] = lines[line, 0] + slopes[arc], lines[line, 1] + scores[arc]
                        lines[size, 2], links[size, 0], links[size, 1] = lines[line, 2], arc, line
                        size += 1
                arc += 1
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
def _merge(
    lines: Floats, links: Ints, first: int, stop: int, low: int, high: int, arc: int, tilt: float, lift: float
) -> int:
    """Merge the lines `low` up to `high`, extended by `arc`, into the envelope `first` up to `stop`.

    Both are sorted by slope. Returns where the envelope now stops. Ties go to the lines that it had.
    """
    own, top = first, stop
    while own < stop or low < high:
        if low == high or (own < stop and lines[own, 0] <= lines[low, 0] + tilt + _PARALLEL):
            slope, score, last, before = lines[own, 0], lines[own, 1], links[own, 0], links[own, 1]
            own += 1
        else:
            slope, score, last, before = lines[low, 0] + tilt, lines[low, 1] + lift, arc, low
            low += 1
        left = -np.inf
        while top > stop:
            gap, behind = slope - lines[top - 1, 0], lines[top - 1, 1] - score
            left = behind / gap if gap > _PARALLEL else np.inf if behind >= 0 else -np.inf
            if left > lines[top - 1, 2]:
                break
            top, left = top - 1, -np.inf
        if left < np.inf:
            lines[top, 0], lines[top, 1], lines[top, 2], links[top, 0], links[top, 1] = slope, score, left, last, before
            top += 1
    for line in range(stop, top):
        place = first + line - stop
        lines[place, 0], lines[place, 1], lines[place, 2] = lines[line, 0], lines[line, 1], lines[line, 2]
        links[place, 0], links[place, 1] = links[line, 0], links[line, 1]
    return first + top - stop
