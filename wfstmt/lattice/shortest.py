"""The N best distinct word sequences of a lattice, with their arcs, so that features and forms come along."""

import heapq

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.paths import distances
from wfstmt.lattice.symbols import EPSILON


def n_best(lattice: Lattice, size: int) -> NBest:
    """Up to `size` distinct word sequences, best first, each with the scores of its best path."""
    forward = distances(lattice, lattice.cost)
    detour = forward[lattice.source] + lattice.cost - forward[lattice.target]
    starts = starts_of(np.bincount(lattice.target))
    rows, firsts = map(np.array, _search(lattice.source, lattice.label, detour, starts, size))
    return NBest(
        [lattice.text(path) for path in np.split(rows, firsts[1:])],
        np.add.reduceat(lattice.cost[rows], firsts),
        {name: np.add.reduceat(column[rows], firsts) for name, column in lattice.features.items()},
        lattice.weights,
    )


@kernel
def _search(source: Ints, label: Ints, detour: Floats, starts: Longs, size: int) -> tuple[list[int], list[int]]:
    """All paths' rows, and where each path starts among them.

    Takes the cheapest waiting arc, follows the best arcs from it back to the start, and queues the others on
    the way. It stops at a state already reached with the same following words, known by a 64-bit hash.
    """
    # A step is an arc, the step after it and the hash of the words from it on.
    steps, waiting, reached = [(-1, -1, 0)], [(0.0, -1, 0)], {-1}
    rows, firsts = [0][:0], [0][:0]
    while len(waiting) > 0 and len(firsts) < size:
        behind, arc, step = heapq.heappop(waiting)
        while True:
            state = len(starts) - 2
            if arc >= 0:
                state, words = source[arc], steps[step][2]
                if label[arc] != EPSILON:
                    words = (words ^ (words >> 31) ^ label[arc]) * 0x2545F4914F6CDD1D + 1
                key = words ^ (state * 0x1B873593CC9E2D51)
                if key in reached:
                    break
                reached.add(key)
                steps.append((arc, step, words))
                step = len(steps) - 1
            if state == 0:
                firsts.append(len(rows))
                while step > 0:
                    rows.append(steps[step][0])
                    step = steps[step][1]
                break
            arc = -1
            for other in range(starts[state], starts[state + 1]):
                if arc < 0 and detour[other] == 0:
                    arc = other
                else:
                    heapq.heappush(waiting, (behind + detour[other], other, step))
    return rows, firsts
