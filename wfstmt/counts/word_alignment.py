"""IBM Model 1 by expectation maximisation, in both directions, with an optional prior for the diagonal."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.lexicon import EMPTY_WORD, WordPairs
from wfstmt.counts.vocabulary import FIRST_WORD, GrowingVocabulary
from wfstmt.errors import DataError
from wfstmt.indexing import number_keys, starts_of
from wfstmt.kernel import kernel
from wfstmt.options import Options
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

_BLOCK_CELLS = 1 << 22
# With a diagonal prior (Dyer et al. 2013), the share of the empty word.
_EMPTY_SHARE = 0.08


class Bitext:
    """Sentence pairs as ids, and a cell for each source and target position, the empty words included."""

    def __init__(self, source: Iterable[str], target: Iterable[str], tokenizer: Tokenizer, options: Options) -> None:
        self.words = GrowingVocabulary(), GrowingVocabulary()
        self.source, self.target = (
            Sequences.joined(list(words.encode(lines, tokenizer, options)))
            for words, lines in zip(self.words, (source, target), strict=True)
        )
        if len(self.source) != len(self.target):
            raise DataError(f"the source has {len(self.source):,} lines and the target {len(self.target):,}")
        self._starts = starts_of((self.source.lengths + 1) * (self.target.lengths + 1))
        self._cells, known = np.empty(self._starts[-1], np.int32), list[Longs]()
        cuts = np.unique([*self._starts.searchsorted(np.arange(0, self._starts[-1], _BLOCK_CELLS)), len(self.source)])
        spans = [slice(self._starts[first], self._starts[stop]) for first, stop in pairwise(cuts)]
        for (first, stop), span in zip(pairwise(cuts), spans, strict=True):
            source_part, target_part = self.source.part(first, stop), self.target.part(first, stop)
            keys = np.empty(span.stop - span.start, np.int64)
            _pair_up(source_part.symbols, source_part.starts, target_part.symbols, target_part.starts, keys)
            self._cells[span], distinct = number_keys(keys)
            known.append(distinct.copy())
        # Sorted, the pairs of one source word lie together in memory, and need no sorting to be stored.
        self.keys, numbers = np.unique(np.concatenate([np.zeros(0, np.int64), *known]), return_inverse=True)
        for span, first in zip(spans, starts_of(np.array(list(map(len, known)), np.int64)), strict=False):
            self._cells[span] = numbers[first + self._cells[span]]

    def train(self, inverse: bool, iterations: int, tension: float = 0.0) -> tuple[WordPairs, Ints]:
        """p(target | source), or the inverse; and each explained word's likeliest position opposite, or -1.

        A `tension` above 0 prefers positions near the diagonal.
        """
        given = (self.keys & 0xFFFFFFFF) if inverse else self.keys >> 32
        explained, other = (self.source, self.target) if inverse else (self.target, self.source)
        table, links = np.ones((len(self.keys), 2)), np.empty(len(explained.symbols), np.int32)
        scratch = np.empty(other.lengths.max(initial=0) + 1)
        table[:, 1] = 0.0
        for _ in range(iterations):
            _expect(self._cells, self._starts, explained.starts, other.starts, inverse, tension, table, links, scratch)
            if not tension:
                _maximize(given, np.full(len(self.words[inverse]) + FIRST_WORD, 1e-300), table)
                continue
            # Variational Bayes keeps a rare word from explaining everything around it.
            from scipy.special import digamma

            counts = table[:, 1] + 0.01
            table[:, 0], table[:, 1] = np.exp(digamma(counts) - digamma(np.bincount(given, counts) + 1e-9)[given]), 0.0
        return WordPairs(self.keys, table[:, 0].copy()), links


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
def _maximize(given: Longs, totals: Floats, table: Floats) -> None:
    """Turn the counts into probabilities, and clear them."""
    for pair in range(len(given)):
        totals[given[pair]] += table[pair, 1]
    for pair in range(len(given)):
        table[pair, 0], table[pair, 1] = table[pair, 1] / totals[given[pair]], 0.0


@kernel
def _expect(
    cells: Ints,
    starts: Longs,
    explained: Longs,
    other: Longs,
    inverse: bool,
    tension: float,
    table: Floats,
    links: Ints,
    shares: Floats,
) -> None:
    """Add the expected counts to `table[:, 1]`, from the probabilities in `table[:, 0]`."""
    for pair in range(len(starts) - 1):
        words, choices = explained[pair + 1] - explained[pair], other[pair + 1] - other[pair]
        word_step, choice_step = (choices + 1, 1) if inverse else (1, words + 1)
        for word in range(1, words + 1):
            first, prior = starts[pair] + word * word_step, 0.0
            for choice in range(1, choices + 1 if tension else 0):
                shares[choice] = math.exp(-tension * abs((choice - 0.5) / choices - (word - 0.5) / words))
                prior += shares[choice]
            shares[0] = prior * _EMPTY_SHARE / (1 - _EMPTY_SHARE) if prior else 1.0
            total, most, best = 1e-300, -1.0, 0
            for choice in range(choices + 1):
                share = table[cells[first + choice * choice_step], 0] * (shares[choice] if tension else 1.0)
                shares[choice], total = share, total + share
                most, best = max(most, share), choice if share > most else best
            for choice in range(choices + 1):
                table[cells[first + choice * choice_step], 1] += shares[choice] / total
            links[explained[pair] + word - 1] = best - 1
