"""N-gram path posteriors: the probability that a path holds an n-gram at least once.

The expected count is already that for an n-gram which no path repeats. The few that do repeat are found with
bit sets, and their later occurrences are taken off, several n-grams in one pass.
"""

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import sums_by
from wfstmt.kernel import kernel
from wfstmt.lattice.expansion import Expansion
from wfstmt.lattice.paths import arc_posteriors

_BITS, _LANES = 64, 8


class PathCounter:
    """Finds an expansion's repeated n-grams once, then gives posteriors under any transition probabilities."""

    def __init__(self, expansion: Expansion) -> None:
        self.expansion = expansion
        grams = expansion.grams
        repeats = np.zeros(len(grams), np.bool_)
        repeats[0] = True
        for nodes in grams.levels:
            if nodes is not grams.levels[0]:
                nodes = nodes[repeats[grams.prefix[nodes]] & repeats[grams.suffix[nodes]]]
            for first in range(0, len(nodes), _BITS):
                block = nodes[first : first + _BITS]
                source, target, gram, states = self._graph_for(block)
                found = _repeated(source, target, gram, self._masks(block), np.zeros(states, np.int64))
                repeats[block] = found >> np.arange(len(block)) & 1
        self._repeating = [nodes for level in grams.levels if len(nodes := level[repeats[level]])]

    def posteriors(self, transitions: Floats) -> Floats:
        """The posterior of each node of the trie, given the probability of each arc of the lattice."""
        expansion, grams = self.expansion, self.expansion.grams
        expanded = transitions.take(expansion.row)
        flow = arc_posteriors(expansion, expanded)
        counts = sums_by(expansion.gram, flow, len(grams))
        for nodes in grams.levels[:0:-1]:
            counts += sums_by(grams.suffix[nodes], counts[nodes], len(grams))
        if self._repeating:
            words = self._repeating[0]
            longer = np.concatenate([[], *self._repeating[1:]]).astype(np.int32)
            self._drop_repeats(words, transitions, arc_posteriors(expansion.lattice, transitions), counts)
            self._drop_repeats(longer, expanded, flow, counts)
        counts[0] = 0.0
        return np.clip(counts, 0.0, 1.0)

    def _drop_repeats(self, nodes: Ints, transitions: Floats, flow: Floats, counts: Floats) -> None:
        for first in range(0, len(nodes), _LANES):
            block, later = nodes[first : first + _LANES], np.zeros(_LANES)
            *graph, states = self._graph_for(block)
            _later_occurrences(*graph, self._masks(block), transitions, flow, np.zeros(states * _LANES), later)
            counts[block] -= later[: len(block)]

    def _graph_for(self, block: Ints) -> tuple[Ints, Ints, Ints, int]:
        """Single words need no context, so the smaller graph serves them."""
        expansion, lattice = self.expansion, self.expansion.lattice
        if expansion.grams.order[block[0]] == 1:
            return lattice.source, lattice.target, lattice.label, lattice.states
        return expansion.source, expansion.target, expansion.gram, expansion.states

    def _masks(self, block: Ints) -> Longs:
        masks = np.zeros(len(self.expansion.grams), np.int64)
        _set_masks(block, self.expansion.grams.suffix, masks)
        return masks


@kernel
def _set_masks(block: Ints, suffix: Ints, masks: Longs) -> None:
    """Set bit `b` for each node that ends in the n-gram `block[b]`."""
    for bit in range(len(block)):
        masks[block[bit]] = 1 << bit
    for node in range(1, len(masks)):
        masks[node] |= masks[suffix[node]]


@kernel
def _repeated(source: Ints, target: Ints, gram: Ints, masks: Longs, seen: Longs) -> int:
    """The bits of the n-grams that some path holds twice."""
    twice = 0
    for arc in range(len(source)):
        here, before = masks[gram[arc]], seen[source[arc]]
        twice |= here & before
        seen[target[arc]] |= here | before
    return twice


@kernel
def _later_occurrences(
    source: Ints, target: Ints, gram: Ints, masks: Longs, transitions: Floats, flow: Floats, seen: Floats, later: Floats
) -> None:
    """Add up the expected occurrences after the first. `seen` is, by state and lane, the mass that has had one."""
    for arc in range(len(source)):
        here, chance = masks[gram[arc]], transitions[arc]
        before = np.uint64(source[arc] * _LANES)
        after = np.uint64(target[arc] * _LANES)
        if here == 0:
            for lane in range(_LANES):
                seen[after + np.uint64(lane)] += seen[before + np.uint64(lane)] * chance
            continue
        for lane in range(_LANES):
            mass = seen[before + np.uint64(lane)] * chance
            if here >> lane & 1:
                later[lane] += mass
                mass = flow[arc]
            seen[after + np.uint64(lane)] += mass
