"""The n-gram count store."""

from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.counts.trie import Trie
from wfstmt.counts.vocabulary import StoredVocabulary
from wfstmt.files import PathLike
from wfstmt.lattice.expansion import Grams
from wfstmt.lattice.symbols import BEGIN, END, EPSILON
from wfstmt.stored import StoredModel


class CountStore(StoredModel):
    """Counts of every n-gram up to `order`, with sentence boundaries, and the tokeniser that made them."""

    kind = "lm"

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.vocabulary = StoredVocabulary(self)
        self.trie = Trie(self, "ngrams")
        self.order = self.trie.order

    def ids(self, words: Sequence[str]) -> Ints:
        """The store's id for each label of a lattice with these words, the reserved ones included."""
        return np.append(np.array([EPSILON, BEGIN, END], np.int32), self.vocabulary.ids(words[3:]))

    def find(self, grams: Grams, words: Sequence[str]) -> tuple[Longs, Longs]:
        """The store's node, at the level of its order, and the count of each of a lattice's n-grams."""
        ids = self.ids(words)
        nodes, counts = np.zeros((2, len(grams)), np.int64)
        for level, members in enumerate(grams.levels[: self.order], 1):
            nodes[members] = self.trie.find(level, nodes[grams.prefix[members]], ids[grams.word[members]])
            counts[members] = self.trie.count(level, nodes[members])
        return nodes, counts

    def count(self, *words: str) -> int:
        """The count of one n-gram, in which `<s>` and `</s>` are the boundaries."""
        node = np.zeros(1, np.int64)
        for level, word in enumerate(words, 1):
            label = {"<s>": BEGIN, "</s>": END}.get(word, END + 1)
            node = self.trie.find(level, node, self.ids(["", "", "", word])[label : label + 1])
        return int(self.trie.count(len(words), node)[0])
