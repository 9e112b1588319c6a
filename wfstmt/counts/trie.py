"""N-gram counts as a trie of sorted arrays, one level for each order.

At level k, node i has its last word in `words`, its count in `counts`, and its children at level k + 1 from
`children[i]` up to `children[i + 1]`. The root is node 0 of level 0.
"""

from collections.abc import Iterable

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.kernel import kernel
from wfstmt.stored import ModelDraft, StoredModel

ABSENT = -1
# Words in rows, padded with 0, and a count for each row. A row counts for each of its prefixes too.
Records = tuple[Ints, Longs]


class Trie:
    """The trie under `name` in a model. Lists are indexed by level."""

    def __init__(self, model: StoredModel, name: str) -> None:
        with model.described() as manifest:
            self.order = len(manifest[name])
        levels = range(1, self.order + 1)
        self.words = [np.zeros(1, np.int32), *(model.array(f"{name}.{k}.words") for k in levels)]
        self.counts = [np.zeros(1, np.int64), *(model.array(f"{name}.{k}.counts") for k in levels)]
        self.children = [np.array([0, len(self.words[1])]), *(model.array(f"{name}.{k}.children") for k in levels[:-1])]

    def find(self, level: int, parents: Longs, words: Ints) -> Longs:
        """The nodes of `level` under these parents. An ABSENT parent or an unknown word gives ABSENT."""
        children, known = self.children[level - 1], parents >= 0
        first = np.where(known, children[parents], 0).astype(np.int64)
        _search(self.words[level], first, np.where(known, children[parents + 1], 0).astype(np.int64), words)
        return first

    def count(self, level: int, nodes: Longs) -> Longs:
        counts = np.zeros(len(nodes), np.int64)
        counts[nodes >= 0] = self.counts[level][nodes[nodes >= 0]]
        return counts

    def spell(self, level: int, nodes: Longs) -> Ints:
        """The words of these nodes, a row each."""
        rows = np.empty((len(nodes), level), np.int32)
        for above in range(level - 1, -1, -1):
            rows[:, above], children = self.words[above + 1][nodes], self.children[above]
            nodes = children.searchsorted(nodes.astype(children.dtype), "right") - 1
        return rows


@kernel
def _search(level_words: Ints, first: Longs, stop: Longs, words: Ints) -> None:
    """Replace each `first` by the place of the word in its sorted range."""
    for query in range(len(words)):
        low, high = first[query], stop[query]
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if level_words[middle] < words[query] else (low, middle)
        first[query] = low if low < stop[query] and level_words[low] == words[query] else ABSENT


def write_trie(draft: ModelDraft, name: str, order: int, blocks: Iterable[Records]) -> None:
    """Write sorted records as a trie, a block at a time."""
    state, largest = np.zeros((3, order + 1), np.int64), [0] * order

    def write(rows: Ints, counts: Longs) -> None:
        before, closed = state[2].copy(), np.zeros(order, np.int64)
        nodes = np.empty((3, order, len(rows)), np.int64)
        _grow(rows, counts, state, nodes, closed)
        for level, opened in enumerate((state[2] - before)[:order]):
            draft.add(f"{name}.{level + 1}.words", nodes[0, level, :opened].astype(np.int32))
            draft.add(f"{name}.{level + 1}.counts", nodes[2, level, : closed[level]])
            largest[level] = max(largest[level], int(nodes[2, level, : closed[level]].max(initial=0)))
            if level + 1 < order:
                draft.add(f"{name}.{level + 1}.children", nodes[1, level, :opened])

    for block in blocks:
        write(*block)
    write(np.zeros((1, order), np.int32), np.zeros(1, np.int64))
    draft.manifest[name] = sizes = state[2, :order].tolist()
    for level in range(1, order + 1):
        draft.narrow(f"{name}.{level}.counts", largest[level - 1])
        if level < order:
            draft.add(f"{name}.{level}.children", np.array(sizes[level : level + 1]))
            draft.narrow(f"{name}.{level}.children", sizes[level])


@kernel
def _grow(rows: Ints, counts: Longs, state: Longs, nodes: Longs, closed: Longs) -> None:
    """By level, `state` has the open node's word and count and the nodes so far.

    `nodes` gets the words and first children of the nodes that open, and the counts of those that close.
    """
    word, count, size = state[0], state[1], state[2]
    earlier = size.copy()
    for row in range(len(rows)):
        differs = False
        for level in range(rows.shape[1]):
            differs |= rows[row, level] != word[level]
            if differs:
                if word[level] != 0:
                    nodes[2, level, closed[level]] = count[level]
                    closed[level] += 1
                word[level], count[level] = rows[row, level], 0
                if word[level] != 0:
                    place = size[level] - earlier[level]
                    nodes[0, level, place], nodes[1, level, place] = word[level], size[level + 1]
                    size[level] += 1
            count[level] += counts[row]
