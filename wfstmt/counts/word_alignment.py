"""Parallel text as ids, and IBM Model 1 of it by expectation maximisation, in either direction."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.lexicon import EMPTY_WORD, WordPairs
from wfstmt.counts.vocabulary import GrowingVocabulary
from wfstmt.errors import DataError
from wfstmt.indexing import number_keys, starts_of
from wfstmt.kernel import kernel
from wfstmt.options import Options
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

_BLOCK_CELLS = 1 << 22


class Bitext:
    """Sentence pairs as ids, with the vocabulary of each side."""

    def __init__(self, source: Iterable[str], target: Iterable[str], tokenizer: Tokenizer, options: Options) -> None:
        self.words = GrowingVocabulary(), GrowingVocabulary()
        self.source, self.target = (
            Sequences.joined(list(words.encode(lines, tokenizer, options)))
            for words, lines in zip(self.words, (source, target), strict=True)
        )
        if len(self.source) != len(self.target):
            raise DataError(f"the source has {len(self.source):,} lines and the target {len(self.target):,}")


class Cells:
    """For each sentence pair, from `starts`, a row for each source word and a column for each target word.

    The empty words come first. A cell of `pairs` holds the index in `keys` of its two words.
    """

    def __init__(self, source: Sequences, target: Sequences) -> None:
        self.source, self.target = source, target
        self.starts = starts_of((source.lengths + 1) * (target.lengths + 1))
        self.pairs, known = np.empty(self.starts[-1], np.int32), list[Longs]()
        cuts = np.unique([*self.starts.searchsorted(np.arange(0, self.starts[-1], _BLOCK_CELLS)), len(source)])
        spans = [slice(self.starts[first], self.starts[stop]) for first, stop in pairwise(cuts)]
        for (first, stop), span in zip(pairwise(cuts), spans, strict=True):
            source_part = source.part(first, stop)
            target_part = target.part(first, stop)
            keys = np.empty(span.stop - span.start, np.int64)
            _pair_up(source_part.symbols, source_part.starts, target_part.symbols, target_part.starts, keys)
            self.pairs[span], distinct = number_keys(keys)
            known.append(distinct.copy())
        # Sorted, the pairs of one source word lie together in memory, and need no sorting to be stored.
        self.keys, numbers = np.unique(np.concatenate([np.zeros(0, np.int64), *known]), return_inverse=True)
        for span, first in zip(spans, starts_of(np.array(list(map(len, known)), np.int64)), strict=False):
            self.pairs[span] = numbers[first + self.pairs[span]]

    def normalize(self, table: Floats, inverse: bool) -> None:
        """Turn each word pair's count, in column 1, into its probability, in column 0, and clear it."""
        given = self.target if inverse else self.source
        _maximize(self.keys, 0 if inverse else 32, np.full(given.symbols.max(initial=0) + 1, 1e-300), table)

    def model1(self, inverse: bool, iterations: int) -> WordPairs:
        """p(target | source), or the inverse."""
        explained, other = (self.source, self.target) if inverse else (self.target, self.source)
        table = np.tile([1.0, 0.0], (len(self.keys), 1))
        for _ in range(iterations):
            _expect(self.pairs, self.starts, explained.starts, other.starts, inverse, table)
            self.normalize(table, inverse)
        return WordPairs(self.keys, table[:, 0].copy())


@kernel
def _pair_up(source: Ints, source_starts: Longs, target: Ints, target_starts: Longs, keys: Longs) -> None:
    cell = 0
    for pair in range(len(source_starts) - 1):
        for row in range(source_starts[pair] - 1, source_starts[pair + 1]):
            high = np.int64(source[row] if row >= source_starts[pair] else EMPTY_WORD) << 32
            for column in range(target_starts[pair] - 1, target_starts[pair + 1]):
                keys[cell] = high | (target[column] if column >= target_starts[pair] else EMPTY_WORD)
                cell += 1


@kernel
def _maximize(keys: Longs, shift: int, totals: Floats, table: Floats) -> None:
    """The given word is the 32 bits of a key from `shift` up."""
    for pair in range(len(keys)):
        totals[keys[pair] >> shift & 0xFFFFFFFF] += table[pair, 1]
    for pair in range(len(keys)):
        table[pair, 0], table[pair, 1] = table[pair, 1] / totals[keys[pair] >> shift & 0xFFFFFFFF], 0.0


@kernel
def _expect(pairs: Ints, starts: Longs, explained: Longs, other: Longs, inverse: bool, table: Floats) -> None:
    """Add the expected counts to `table[:, 1]`, from the probabilities in `table[:, 0]`."""
    # Unsigned indices need no check for a negative one.
    row = np.empty(np.diff(other).max() + 1 if len(other) > 1 else 0, np.uint32)
    for sentence in range(len(starts) - 1):
        words, choices = explained[sentence + 1] - explained[sentence], other[sentence + 1] - other[sentence]
        word_step, choice_step = (choices + 1, 1) if inverse else (1, words + 1)
        for word in range(1, words + 1):
            first, total = starts[sentence] + word * word_step, 1e-300
            for choice in range(choices + 1):
                row[choice] = pairs[np.uint64(first + choice * choice_step)]
                total += table[row[choice], 0]
            share = 1 / total
            for choice in range(choices + 1):
                table[row[choice], 1] += table[row[choice], 0] * share
