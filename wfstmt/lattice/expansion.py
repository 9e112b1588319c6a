"""Context expansion: a lattice composed with the n-gram context transducer, so that each arc knows its n-gram."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wfstmt.arrays import Bools, Floats, Ints, Longs
from wfstmt.indexing import group_by
from wfstmt.kernel import kernel
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.pruning import shrink_to_fit
from wfstmt.lattice.symbols import END, EPSILON

# An expansion may have this many arcs, and this many more for each arc of the lattice.
MAX_ARCS, MAX_GROWTH = 4_000_000, 12
_PREFIX, _SUFFIX, _WORD, _ORDER = range(4)
_NO_ROOM_FOR_ARCS, _NO_ROOM_FOR_GRAMS = -1, -2


@dataclass(frozen=True)
class Grams:
    """The n-grams of a lattice, as a trie. Node 0 is the empty one, and node `w` is the word labelled `w`.

    `prefix` is a node without its last `word`, and `suffix` without its first. Both are lower nodes.
    """

    prefix: Ints
    suffix: Ints
    word: Ints
    order: Ints

    def __len__(self) -> int:
        return len(self.order)

    @cached_property
    def levels(self) -> list[Ints]:
        """The nodes of each order, from unigrams up."""
        nodes, starts = group_by(self.order, int(self.order.max()) + 1)
        return [nodes[starts[order] : starts[order + 1]] for order in range(1, len(starts) - 1)]

    def labels(self, node: int) -> tuple[int, ...]:
        return (*self.labels(self.prefix[node]), int(self.word[node])) if node else ()

    def with_suffixes(self, values: Floats) -> Floats:
        """Each node's value plus those of all its suffixes: what an arc with that n-gram earns."""
        totals = values.copy()
        for nodes in self.levels[1:]:
            totals[nodes] += totals[self.suffix[nodes]]
        return totals


@dataclass(frozen=True)
class Expansion:
    """A graph with the paths of `lattice`, in which all paths into a state end in the same words.

    Each arc copies the lattice's arc `row`, and ends the n-gram `gram`, the longest known there (0 on an
    epsilon). Each state has its last words in `context`. Those of lattice state `s` start at `firsts[s]`.
    """

    lattice: Lattice
    grams: Grams
    source: Ints
    target: Ints
    row: Ints
    gram: Ints
    context: Ints
    firsts: Ints

    @property
    def states(self) -> int:
        return len(self.context)

    def merged(self, classes: Ints) -> "Expansion":
        """Join the copies of a state whose contexts are in one class, which must mean the same future."""
        state_of = np.empty(self.states, np.int32)
        stands_for = np.zeros(self.states, np.bool_)
        firsts = self.firsts.copy()
        latest = np.full(classes.max() + 1, -1, np.int32)
        _merge(classes[self.context], firsts, latest, state_of, stands_for)
        kept = np.flatnonzero(stands_for.take(self.source))
        source = state_of.take(self.source.take(kept))
        target = state_of.take(self.target.take(kept))
        arcs = source, target, self.row.take(kept), self.gram.take(kept)
        return Expansion(self.lattice, self.grams, *arcs, self.context[stands_for], firsts)

    def as_lattice(self, name: str, by_gram: Floats) -> Lattice:
        """The expanded lattice, with one more feature that depends on each arc's n-gram."""
        order, _ = group_by(self.target, self.states)
        lattice = self.lattice.take(self.row.take(order), self.source.take(order), self.target.take(order))
        return lattice.with_features({name: by_gram.take(self.gram.take(order))})


def expand(lattice: Lattice, order: int) -> Expansion:
    """Expand to n-grams of `order`. A lattice too dense for that is pruned first, with a warning."""
    return shrink_to_fit([lattice], lambda pruned: try_expanding(pruned[0], order), f"{order}-gram expansion")


def try_expanding(lattice: Lattice, order: int, labels: Ints | None = None) -> Expansion | None:
    """The exact expansion, or None if it is too large. N-grams are of `labels`, by default the lattice's."""
    vocabulary = len(lattice.words) if labels is None else int(labels.max()) + 1
    labels = lattice.label if labels is None else labels
    limit = MAX_ARCS + MAX_GROWTH * lattice.arcs
    arc_room = 1024 + 8 * lattice.arcs
    gram_room = 1 << (vocabulary + 2048 + lattice.arcs // 2).bit_length()
    while True:
        arcs = np.empty((5, arc_room), np.int32)
        nodes = np.zeros((4, gram_room), np.int32)
        nodes[_WORD, :vocabulary] = np.arange(vocabulary)
        nodes[_ORDER, 1:vocabulary] = 1
        firsts = np.zeros(lattice.states + 1, np.int32)
        table = np.zeros(2 * gram_room, np.int32)
        scratch = np.full(gram_room, -1, np.int32), np.empty(order + 1, np.int64)
        count, grams = _expand(
            lattice.source, lattice.target, labels, order, vocabulary, table, *scratch, nodes, arcs, firsts
        )
        if count >= 0:
            source, target, row, gram = arcs[:4, :count]
            context = arcs[4, : firsts[-1]]
            return Expansion(lattice, Grams(*nodes[:, :grams]), source, target, row, gram, context, firsts)
        if count == _NO_ROOM_FOR_GRAMS:
            gram_room *= 4
        elif arc_room >= limit:
            return None
        else:
            arc_room = min(8 * arc_room, limit)


@kernel
def _expand(
    source: Ints,
    target: Ints,
    label: Ints,
    order: int,
    grams: int,
    table: Ints,
    state_with: Ints,
    missing: Longs,
    nodes: Ints,
    arcs: Ints,
    firsts: Ints,
) -> tuple[int, int]:
    """Fill `arcs` with sources, targets, rows, n-grams and, by state, contexts. Returns the counts of both.

    `table` hashes (prefix, word) to a node. `state_with[context]` is the latest state with that context.
    """
    mask, count, states = len(table) - 1, 0, 1
    arcs[4, 0], firsts[1] = 0, 1
    for row in range(len(source)):
        word, first = label[row], firsts[target[row]]
        if count + firsts[source[row] + 1] - firsts[source[row]] >= arcs.shape[1]:
            return _NO_ROOM_FOR_ARCS, 0
        for state in range(firsts[source[row]], firsts[source[row] + 1]):
            context, gram = arcs[4, state], word
            if word != EPSILON:
                # Shorten the context until the n-gram is known, then add the longer ones, shortest first.
                depth = 0
                while context != 0:
                    slot = _slot(table, nodes, context, word, mask)
                    if table[slot] != 0:
                        gram = table[slot]
                        break
                    missing[depth], context, depth = context, nodes[_SUFFIX, context], depth + 1
                if grams + depth > nodes.shape[1]:
                    return _NO_ROOM_FOR_GRAMS, 0
                for level in range(depth - 1, -1, -1):
                    table[_slot(table, nodes, missing[level], word, mask)] = grams
                    nodes[_PREFIX, grams], nodes[_SUFFIX, grams] = missing[level], gram
                    nodes[_WORD, grams], nodes[_ORDER, grams] = word, nodes[_ORDER, gram] + 1
                    gram, grams = grams, grams + 1
                context = 0 if word == END else gram if nodes[_ORDER, gram] < order else nodes[_SUFFIX, gram]
            if state_with[context] < first:
                state_with[context], arcs[4, states] = states, context
                states += 1
            arcs[0, count], arcs[1, count], arcs[2, count], arcs[3, count] = (state, state_with[context], row, gram)
            count += 1
        firsts[target[row] + 1] = states
    return count, grams


@kernel
def _slot(table: Ints, nodes: Ints, prefix: int, word: int, mask: int) -> int:
    slot = ((prefix * 0x9E3779B1 + word) * 0x2545F4914F6CDD1D >> 32) & mask
    while table[slot] != 0 and (nodes[_PREFIX, table[slot]] != prefix or nodes[_WORD, table[slot]] != word):
        slot = (slot + 1) & mask
    return slot


@kernel
def _merge(classes: Ints, firsts: Ints, latest: Ints, state_of: Ints, stands_for: Bools) -> None:
    """Number the merged states. The first copy in each class stands for it. Rewrites `firsts`."""
    states = 0
    for origin in range(len(firsts) - 1):
        copies = range(firsts[origin], firsts[origin + 1])
        firsts[origin] = states
        for state in copies:
            if latest[classes[state]] < firsts[origin]:
                latest[classes[state]], stands_for[state] = states, True
                states += 1
            state_of[state] = latest[classes[state]]
    firsts[-1] = states
