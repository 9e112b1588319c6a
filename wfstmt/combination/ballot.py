"""One segment's hypotheses from all the systems, and the n-grams that they vote for."""

import zlib
from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
import regex

from wfstmt.arrays import Bools, Floats, Ints, Longs
from wfstmt.combination.trie_kernels import ORDERS, count_grams
from wfstmt.indexing import ranges, starts_of
from wfstmt.lattice.expansion import expand
from wfstmt.lattice.nbest import NBest, chains
from wfstmt.lattice.segment import list_posteriors
from wfstmt.lattice.symbols import END
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

_QUOTES = str.maketrans("“”„«»‘’`–—，。：；！？（）", '"""""' + "'''--,.:;!?()")
_CLASSES = [regex.compile(p) for p in (r"^[^\p{L}\p{N}]+$", r"^\p{Lu}", r"\p{N}", r"[“”‘’«»]|^&\w+;", r"^[\"']|'")]


class Ballot:
    """Hypotheses as labels, and their n-grams as *items*: an n-gram's first occurrence, its second, and so on.

    Attributes:
        lists: Each system's hypotheses.
        texts, forms, sentences: Each hypothesis as written, as surface forms, and as labels of `words`.
        shares: A row for each hypothesis, with its probability in the column of its system.
        grams: The trie of their n-grams, sentence boundaries included.
        node, occurrence: Each item's n-gram, and which occurrence it is, from 1. Those of node `n` start at
            `firsts[n]`. N-grams with a boundary have none.
        holds: Whether each hypothesis has each item.
    """

    def __init__(self, lists: Sequence[NBest], scales: Sequence[float | None], tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        self.texts = [text for one in lists for text in one.texts]
        self.lists = lists
        self.system = np.repeat(np.arange(len(lists)), list(map(len, lists)))
        self.shares = np.zeros((len(self.texts), len(lists)))
        chances = [list_posteriors(*pair) if len(pair[0]) > 1 else [1.0] for pair in zip(lists, scales, strict=True)]
        self.shares[np.arange(len(self.texts)), self.system] = np.concatenate(chances)
        self.forms = [tokenizer.forms(text) if text.strip() else [] for text in self.texts]
        lattice = chains(self.forms, tokenizer.word)
        self.words, self.grams = lattice.words, expand(lattice, ORDERS).grams
        self.sentences = Sequences(lattice.label[lattice.label > END], starts_of(np.array(list(map(len, self.forms)))))
        keys = self.grams.prefix.astype(np.int64) << 32 | self.grams.word
        order = np.argsort(keys).astype(np.int32)
        # The trie's children, as sorted (prefix, word) keys and their nodes.
        self.children = keys[order], order
        counts = self.counts(self.sentences)
        most = counts.max(axis=0) * self._is_inside()
        self.firsts = starts_of(most)
        self.node = np.repeat(np.arange(len(most)), most)
        self.occurrence = ranges(np.ones_like(most), most)
        self.order = self.grams.order[self.node]
        self.holds: Bools = counts[:, self.node] >= self.occurrence

    def counts(self, sentences: Sequences) -> Ints:
        """How often each sentence has each node's n-gram."""
        counts = np.zeros((len(sentences), len(self.grams)), np.int32)
        count_grams(sentences.symbols, sentences.starts, *self.children, self.grams.suffix, counts)
        return counts

    def held_by(self, sentences: Sequences) -> Bools:
        return self.counts(sentences)[:, self.node] >= self.occurrence

    def in_references(self, references: Sequence[str], lowercase: bool) -> Bools:
        """Whether some reference has each item."""
        if not lowercase:
            return self.held_by(self.encode(references)).sum(axis=0) > 0
        words = [word.lower() for word in self.words]
        most = Counter[tuple[str, ...]]()
        for line in map(self.tokenizer.words, map(str.lower, references)):
            most |= Counter(tuple(line[i : i + n]) for n in range(1, ORDERS + 1) for i in range(len(line) - n + 1))
        counts = [most[tuple(words[label] for label in self.grams.labels(node))] for node in self.node.tolist()]
        return np.array(counts) >= self.occurrence

    def encode(self, lines: Sequence[str]) -> Sequences:
        """Other lines as labels. A word that no hypothesis has is one past the last."""
        label_of = {word: label for label, word in enumerate(self.words) if label > END}
        sentences, words = Sequences.with_vocabulary(list(map(self.tokenizer.words, lines)))
        labels = np.array([label_of.get(word, len(self.words)) for word in words], np.int32)
        return Sequences(labels[sentences.symbols], sentences.starts)

    @cached_property
    def votes(self) -> Floats:
        """For each system and item, the probability that the system has it."""
        return self.shares.T @ self.holds

    @cached_property
    def plain_words(self) -> list[str]:
        """The words without case or style of punctuation."""
        return [plain(word) for word in self.words]

    @cached_property
    def word_traits(self) -> Floats:
        return np.array(list(map(word_traits, self.words)))

    def hashes(self) -> Longs:
        """A number for each item that is the same in every segment."""
        words = np.array([zlib.crc32(word.encode()) for word in self.words])
        grams = self.grams
        hashes = np.zeros(len(grams), np.int64)
        for nodes in grams.levels:
            hashes[nodes] = (hashes[grams.prefix[nodes]] + words[grams.word[nodes]]) * 0x2545F4914F6CDD1D
        return hashes[self.node] + np.minimum(self.occurrence, 3)

    def _is_inside(self) -> Bools:
        inside = self.grams.word > END
        for nodes in self.grams.levels[1:]:
            inside[nodes] &= inside[self.grams.prefix[nodes]]
        return inside


@lru_cache(maxsize=1 << 16)
def plain(word: str) -> str:
    return word.lower().translate(_QUOTES)


@lru_cache(maxsize=1 << 16)
def word_traits(word: str) -> tuple[float, ...]:
    """Is it punctuation, capitalised, numeric, in curly or straight quotes; and its log length."""
    return *(float(bool(pattern.search(word))) for pattern in _CLASSES), float(np.log1p(len(word))) / 2
