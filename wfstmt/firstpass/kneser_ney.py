"""The first pass's language model, interpolated Kneser-Ney, and its composition with a lattice within a beam."""

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.trie import Trie
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.ordering import sort_arcs
from wfstmt.lattice.symbols import BEGIN, END, EPSILON
from wfstmt.stored import ModelDraft, StoredModel

ORDER = 4
_WORD, _CHILDREN, _SUFFIX, _NEXT = range(4)
_SCORE, _BACKOFF = range(2)


def write_kneser_ney(draft: ModelDraft, trie: Trie) -> None:
    """Store the trie as a back-off automaton, its nodes numbered level by level from the root.

    A node has its word, first child, suffix, and the state after it; and its log probability and back-off.
    """
    levels = range(1, trie.order + 1)
    firsts = starts_of(np.array([len(words) for words in trie.words]))
    parents = [
        np.repeat(np.arange(len(trie.words[k - 1])), np.diff(trie.children[k - 1]).astype(np.int64)) for k in levels
    ]
    suffixes = [np.zeros(len(trie.words[1]), np.int64)]
    for level in levels[1:]:
        suffixes.append(trie.find(level - 1, suffixes[-1][parents[level - 1]], trie.words[level].copy()))
    nodes = np.zeros((firsts[-1] + 1, 4), np.int32)
    values = np.zeros((firsts[-1], 2), np.float32)
    nodes[:, _CHILDREN] = firsts[-1]
    lower = np.array([1 / len(trie.words[1])])  # An unknown word takes the place of <s>.
    values[0, _SCORE] = np.log(lower[0])
    for level, parent, suffix in zip(levels, parents, suffixes, strict=True):
        counts = trie.counts[level].astype(np.float64)
        here, above = (slice(*firsts[k : k + 2]) for k in (level, level - 1))
        if level < trie.order:  # The number of words seen before, where a sentence's start leaves room for one.
            before = np.bincount(suffixes[level], minlength=len(counts))
            counts = np.where(before > 0, before, counts * (level > 1))
        discount = (np.sum(counts == 1) + 1) / (np.sum(counts == 1) + 2 * np.sum(counts == 2) + 2)
        kept = np.maximum(counts - discount, 0)
        size = len(trie.words[level - 1])
        totals = np.bincount(parent, counts, size)
        spare = np.where(totals > 0, 1 - np.bincount(parent, kept, size) / np.maximum(totals, 1), 1)
        lower = kept / totals[parent] + spare[parent] * lower[suffix]
        values[here, _SCORE] = np.log(lower)
        values[above, _BACKOFF] = np.log(spare)
        nodes[here, _WORD], nodes[here, _SUFFIX] = trie.words[level], firsts[level - 1] + suffix
        nodes[here, _NEXT] = np.arange(here.start, here.stop) if level < trie.order else nodes[here, _SUFFIX]
        nodes[above, _CHILDREN] = firsts[level] + trie.children[level - 1][:-1].astype(np.int64)
    draft.add("lm.nodes", nodes)
    draft.add("lm.values", values)


class KneserNey:
    def __init__(self, model: StoredModel) -> None:
        self._arrays = model.array("lm.nodes").reshape(-1, 4), model.array("lm.values").reshape(-1, 2)

    def compose(self, lattice: Lattice, weight: float, beam: float, width: int) -> tuple[Lattice, Floats]:
        """The paths that survive, with the model's cost added, and each arc's log probability.

        Each state keeps at most `width` histories, within `beam` of its best. `lattice.ids` are the model's.
        """
        words = np.array(lattice.ids, np.int32)[lattice.label]
        room = 1024 + 8 * lattice.arcs
        while True:
            arcs = np.empty((4, room), np.int32)
            reals = np.empty((2, room))
            firsts = np.zeros(lattice.states + 1, np.int64)
            graph = lattice.source, lattice.target, words, lattice.cost
            if (count := _compose(*graph, *self._arrays, weight, beam, width, firsts, arcs, reals)) >= 0:
                break
            room *= 4
        kept, source, target = sort_arcs(arcs[0, :count], arcs[1, :count], firsts[-1], 0, firsts[-1] - 1)
        composed = lattice.take(arcs[2, kept], source, target)
        scores = reals[0, kept]
        return composed.replace(cost=composed.cost - weight * scores), scores


@kernel
def _step(nodes: Ints, values: Floats, state: int, word: int) -> tuple[float, int]:
    """A word's log probability, and the next state."""
    score = 0.0
    while word != EPSILON:
        low, stop = nodes[state, _CHILDREN], nodes[state + 1, _CHILDREN]
        high = stop
        if state == 0 and word < stop and nodes[word, _WORD] == word:  # A unigram is usually its own node.
            low = high = word
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if nodes[middle, _WORD] < word else (low, middle)
        if low < stop and nodes[low, _WORD] == word:
            return 0.0 if word == BEGIN else score + values[low, _SCORE], 0 if word == END else nodes[low, _NEXT]
        score += values[state, _BACKOFF]
        if state == 0:
            return score + values[0, _SCORE], 0
        state = nodes[state, _SUFFIX]
    return score, state


@kernel
def _compose(
    source: Ints,
    target: Ints,
    words: Ints,
    cost: Floats,
    nodes: Ints,
    values: Floats,
    weight: float,
    beam: float,
    width: int,
    firsts: Longs,
    arcs: Ints,
    reals: Floats,
) -> int:
    """Returns the number of arcs, or -1 for lack of room. The copies of state `s` start at `firsts[s]`.

    `arcs` has sources, targets and rows, then each new state's history. `reals` has log probabilities, then each
    new state's best cost. A target is a history until the histories that stay are known.
    """
    history, best = arcs[3], reals[1]
    history[0], best[0], firsts[1], count, row = 0, 0.0, 1, 0, 0
    while row < len(source):
        state, first_arc, lowest = target[row], count, np.inf
        first = stop = firsts[state]
        while row < len(source) and target[row] == state:
            for before in range(firsts[source[row]], firsts[source[row] + 1]):
                if best[before] + cost[row] > lowest + beam:
                    continue
                if count + 2 >= len(best):
                    return -1
                score, after = _step(nodes, values, np.int64(history[before]), words[row])
                total = best[before] + cost[row] - weight * score
                if total > lowest + beam:
                    continue
                lowest, place, worst = min(lowest, total), first, first
                while place < stop and history[place] != after:
                    worst, place = place if best[place] > best[worst] else worst, place + 1
                if place == stop and stop - first == width:
                    if total >= best[worst]:
                        continue
                    place, best[worst] = worst, np.inf
                elif place == stop:
                    stop, best[place] = stop + 1, np.inf
                history[place], best[place] = after, min(best[place], total)
                arcs[0, count], arcs[1, count], arcs[2, count], reals[0, count] = before, after, row, score
                count += 1
            row += 1
        last_arc, count, firsts[state + 1] = count, first_arc, stop
        for arc in range(first_arc, last_arc):
            for place in range(first, stop):
                if history[place] == arcs[1, arc]:
                    arcs[0, count], arcs[1, count], arcs[2, count] = arcs[0, arc], place, arcs[2, arc]
                    reals[0, count] = reals[0, arc]
                    count += 1
                    break
    return count
