"""The phrase inventory and phrase bigram of the segmentation model, as two tries of counts."""

import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.building import Counter, alone, windows
from wfstmt.counts.store import CountStore
from wfstmt.counts.trie import Records, Trie
from wfstmt.files import PathLike
from wfstmt.indexing import starts_of
from wfstmt.lattice.symbols import BEGIN, END
from wfstmt.stored import ModelDraft

NO_PHRASE = 0


class PhraseBigram(CountStore):
    """Every word is a phrase, and so is each longer n-gram whose count is at least `min_count`.

    The bigram has Witten-Bell smoothing over the counts of adjacent phrases, however the text is segmented.
    """

    kind = "psm"

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.pairs = Trie(self, "pairs")
        self._mass = int(self.pairs.counts[1].sum()) + len(self.pairs.counts[1]) + 1

    def phrase_ids(self, level: int, nodes: Longs) -> Ints:
        return _phrase_ids(self.trie, self.manifest["min_count"], level, nodes)

    def log_probabilities(self, before: Ints, after: Ints) -> Floats:
        """ln P(after | before) for phrase ids, where NO_PHRASE is an unknown word."""
        pairs, roots = self.pairs, np.zeros(len(before), np.int64)
        # `</s>` is never followed, and is as frequent as `<s>`, which never follows.
        unigram = pairs.count(1, pairs.find(1, roots, np.where(after == END, np.int32(BEGIN), after)))
        lower = (unigram + 1) / self._mass
        history = pairs.find(1, roots, before)
        followers = np.where(history >= 0, pairs.children[1][history + 1] - pairs.children[1][history], 1)
        seen = pairs.count(2, pairs.find(2, history, after))
        return np.log((seen + followers * lower) / (pairs.count(1, history) + followers))


def write_phrase_bigram(
    draft: ModelDraft, counter: Counter, lines: Iterable[str], table: Iterable[str] | None, min_count: int
) -> None:
    """Count the phrases, which are the `table`'s or frequent n-grams, then their pairs in a second pass."""
    min_count = min_count if table is None else 1
    with tempfile.TemporaryFile(dir=draft.folder) as tokens:
        for block in counter.token_blocks(lines):
            np.save(tokens, block)
        if table is None:
            batches = counter.of_tokens(_replayed(tokens))
        else:
            batches = counter.of_records(_listed_phrases(counter, iter(table)))
        counter.write(draft, "ngrams", batches, counter.order)
        trie = Trie(draft.reopened(), "ngrams")
        pairs = (_adjacent(trie, min_count, block) for block in _replayed(tokens))
        counter.write(draft, "pairs", counter.of_records(pairs), 2)
    counter.finish(draft)
    draft.manifest["min_count"] = min_count


def _replayed(tokens: IO[bytes]) -> Iterator[Ints]:
    size = tokens.seek(0, 2)
    tokens.seek(0)
    while tokens.tell() < size:
        yield np.load(tokens)


def _listed_phrases(counter: Counter, table: Iterator[str]) -> Iterator[Records]:
    def records(phrases: list[list[int]]) -> Records:
        rows = np.array([[*ids, *[0] * (counter.order - len(ids))] for ids in phrases], np.int32)
        return alone(rows.reshape(-1, counter.order), np.ones(len(phrases), np.int64))

    while block := list(map(counter.tokenizer.words, islice(table, 50_000))):
        yield records([[counter.vocabulary[w] for w in words] for words in block if 0 < len(words) <= counter.order])
    yield records([[word] for word in chain([BEGIN, END], counter.vocabulary.values())])


def _phrase_ids(trie: Trie, min_count: int, level: int, nodes: Longs) -> Ints:
    """A phrase is numbered by its place in the trie, from 1, so a word keeps its own id."""
    first = starts_of(np.array([len(words) for words in trie.words]))[level]
    is_phrase = trie.count(level, nodes) >= (min_count if level > 1 else 1)
    return np.where(is_phrase, first + nodes, NO_PHRASE).astype(np.int32)


def _adjacent(trie: Trie, min_count: int, tokens: Ints) -> Records:
    rows = windows(tokens, trie.order)[0]
    nodes = np.zeros(len(tokens), np.int64)
    phrases = []
    for level, column in enumerate(rows.T, 1):
        nodes = trie.find(level, nodes, column.copy())
        inside = (level == 1) | ((tokens != BEGIN) & (column != END))
        phrases.append(_phrase_ids(trie, min_count, level, nodes) * inside)
    pairs = np.concatenate(
        [np.stack([one[:-n], other[n:]], axis=1) for n, one in enumerate(phrases, 1) for other in phrases]
    )
    pairs = pairs[(pairs[:, 0] != NO_PHRASE) & (pairs[:, 0] != END) & (pairs[:, 1] != NO_PHRASE)]
    return pairs, np.ones(len(pairs), np.int64)
