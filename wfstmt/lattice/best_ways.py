"""Scoring each path by its one best way through an ambiguous acceptor.

This is determinisation and minimisation of their composition, with the lattice's arcs as the labels. The graph is
acyclic and in order, so each takes one pass, and OpenFst's general algorithms are many times slower.
"""

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import group_by, is_first, number_keys
from wfstmt.kernel import kernel
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.table import ArcTable

# Before it is minimised, the result may have this many arcs, and this many more for each arc of the lattice.
MAX_ARCS, MAX_GROWTH = 500_000, 12
# Costs that agree to one part in this many are equal.
_GRAIN = 1e8


def best_ways(lattice: Lattice, product: ArcTable, name: str) -> Lattice | None:
    """The lattice with the negated cost as the feature `name`, or None if that is too large.

    `product` is from `numbered_product`, with an acceptor of every path that has no epsilons and one free end.
    """
    assert product.inputs is not None and product.cost is not None
    order, starts = group_by(product.inputs, lattice.arcs + 1)
    ways = starts[1:], product.source[order], product.target[order], product.cost[order]
    room = MAX_ARCS + MAX_GROWTH * lattice.arcs
    arcs = np.empty((3, room), np.int32)
    cost = np.empty(room)
    space = 8 * room + product.states
    subsets = np.empty(space, np.int32), np.empty(space), np.zeros(room + 2, np.int64)
    subsets[0][0], subsets[1][0] = product.start, 0.0
    count = _determinize(lattice.source, lattice.target, *ways, product.states, *subsets, arcs, cost)
    if count < 0:
        return None
    source, target, row = arcs[:, :count]
    return _minimized(lattice, source, target, row, cost[:count], name)


def _minimized(lattice: Lattice, source: Ints, target: Ints, row: Ints, cost: Floats, name: str) -> Lattice:
    futures = np.zeros(target.max() + 1, np.int64)
    _push(source, target, row, cost, np.full(len(futures), np.inf), futures)
    merged = number_keys(futures)[0]
    kept = np.flatnonzero(is_first(merged)[source])
    kept = kept[group_by(merged[target[kept]], merged.max() + 1)[0]]
    return lattice.take(row[kept], merged[source[kept]], merged[target[kept]]).with_features({name: -cost[kept]})


@kernel
def _determinize(
    source: Ints,
    target: Ints,
    starts: Longs,
    before: Ints,
    after: Ints,
    charge: Floats,
    size: int,
    members: Ints,
    residues: Floats,
    ends: Longs,
    arcs: Ints,
    cost: Floats,
) -> int:
    """Fill `arcs` with sources, targets and rows. Returns how many there are, or -1 for lack of room.

    The product has `size` states, and its arcs for a row begin at `starts[row]`. New state `s` stands for its
    states `members[ends[s] : ends[s + 1]]`, each with the cost that it has yet to pay in `residues`.
    """
    firsts = np.zeros(target[-1] + 2, np.int64)
    owed = np.full(size, np.inf)
    place_of = np.zeros(size, np.int64)
    known, count, states = {0: 0}, 0, 1
    firsts[1] = ends[1] = 1
    for row in range(len(source)):
        for state in range(firsts[source[row]], firsts[source[row] + 1]):
            first = stop = ends[states]
            if count == len(cost) or first + size > len(members):
                return -1
            least, key = np.inf, 0
            for member in range(ends[state], ends[state + 1]):
                owed[members[member]] = residues[member]
            for arc in range(starts[row], starts[row + 1]):
                total, place = owed[before[arc]] + charge[arc], place_of[after[arc]]
                if first <= place < stop and members[place] == after[arc]:
                    residues[place] = min(residues[place], total)
                elif total < np.inf:
                    place_of[after[arc]], members[stop], residues[stop], stop = stop, after[arc], total, stop + 1
                least = min(least, total)
            for member in range(ends[state], ends[state + 1]):
                owed[members[member]] = np.inf
            for member in range(first, stop):
                residues[member] -= least
                key += _mixed(members[member], 0, residues[member])
            if key not in known:
                known[key], ends[states + 1], states = states, stop, states + 1
            arcs[0, count], arcs[1, count], arcs[2, count], cost[count] = state, known[key], row, least
            count += 1
        firsts[target[row] + 1] = states
    return count


@kernel
def _push(source: Ints, target: Ints, row: Ints, cost: Floats, rest: Floats, futures: Longs) -> None:
    """Move costs to the start, so that states whose futures differ by a constant get the same hash in `futures`.

    `rest` is a state's cost to the end, along the last arc out of each state.
    """
    rest[-1] = rest[0] = 0.0
    for arc in range(len(source) - 1, -1, -1):
        if rest[source[arc]] == np.inf:
            rest[source[arc]] = cost[arc] + rest[target[arc]]
        cost[arc] += rest[target[arc]] - rest[source[arc]]
        futures[source[arc]] += _mixed(row[arc], futures[target[arc]], cost[arc])


@kernel
def _mixed(number: int, other: int, cost: float) -> int:
    """A hash that can be added to others."""
    key = number + 1
    for part in (other, round(cost * _GRAIN), 0):
        key = (key ^ (key >> 29)) * 0x2545F4914F6CDD1D + part
    return key ^ (key >> 32)
