"""Clipped n-gram matches as population counts.

A sentence has one bit for each (n-gram, k-th occurrence) in it, so that the sum over n-grams of the lesser of
two sentences' counts is the number of bits in the AND of their sets.
"""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import number_keys, starts_of
from wfstmt.kernel import kernel
from wfstmt.text.sequences import Sequences


class GramSets:
    """The sets of some sentences, for orders 1 to `orders`. `totals[order - 1]` counts each one's n-grams.

    `bits[:, s]` is sentence `s`. It leaves out what no other sentence has, which can match nothing.
    """

    def __init__(self, sentences: Sequences, orders: int) -> None:
        self.totals = np.maximum(sentences.lengths - np.arange(orders)[:, None], 0).astype(np.float64)
        symbols, blocks = sentences.symbols, []
        keys = symbols.astype(np.int64)
        for order in range(1, orders + 1):
            grams, distinct = number_keys(keys)
            occurrences = np.empty(len(grams), np.int32)
            notes = np.zeros((4, len(grams) + len(distinct)), np.int32)
            size = _number_occurrences(grams, sentences.starts, order, len(distinct), notes, occurrences)
            is_shared = notes[0, :size] > 1
            bit_of = np.where(is_shared, np.cumsum(is_shared) - 1, -1)
            blocks.append(np.zeros((-(-int(is_shared.sum()) // 64), len(sentences)), np.int64))
            _set_bits(occurrences, sentences.starts, order, bit_of, blocks[-1])
            keys = grams[:-1].astype(np.int64) << 32 | symbols[order:]
        self.bits = np.concatenate(blocks)
        self._firsts = starts_of(np.array(list(map(len, blocks))))
        self._sums = np.empty(len(sentences), np.int64)

    def match(self, references: range, matches: Floats) -> None:
        """Fill `matches[order - 1, s]`, for the first sentences, clipping at the most that any reference has."""
        _count_matches(self.bits, self._firsts, references.start, references.stop, self._sums, matches)
        if references.start < matches.shape[1]:
            matches[:, references.start] = self.totals[:, references.start]


@kernel
def _number_occurrences(grams: Ints, starts: Longs, order: int, size: int, notes: Ints, occurrences: Ints) -> int:
    """Number each (n-gram, k-th occurrence), a first one as its n-gram, and count the sentences that hold it."""
    holders, following, latest, latest_in = notes[0], notes[1], notes[2], notes[3]
    for sentence in range(len(starts) - 1):
        for place in range(starts[sentence], starts[sentence + 1] - order + 1):
            number = gram = grams[place]
            if latest_in[gram] == sentence + 1:
                if following[latest[gram]] == 0:
                    following[latest[gram]] = size
                    size += 1
                number = following[latest[gram]]
            occurrences[place], latest[gram], latest_in[gram] = number, number, sentence + 1
            holders[number] += 1
    return size


@kernel
def _set_bits(occurrences: Ints, starts: Longs, order: int, bit_of: Longs, bits: Longs) -> None:
    for sentence in range(len(starts) - 1):
        for place in range(starts[sentence], starts[sentence + 1] - order + 1):
            bit = bit_of[occurrences[place]]
            if bit >= 0:
                bits[bit >> 6, sentence] |= 1 << (bit & 63)


@intrinsic  # type: ignore[untyped-decorator]
def _population(_: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@kernel
def _count_matches(bits: Longs, firsts: Longs, first: int, stop: int, sums: Longs, matches: Floats) -> None:
    """The inner loop runs over sentences, so that it is vectorised and skips the reference's empty words."""
    size = matches.shape[1]
    for order in range(len(firsts) - 1):
        for sentence in range(size):
            sums[sentence] = 0
        for word in range(firsts[order], firsts[order + 1]):
            row, reference = bits[word], 0
            for sentence in range(first, stop):
                reference |= row[sentence]
            if reference != 0:
                for sentence in range(size):
                    sums[sentence] += _population(row[sentence] & reference)
        for sentence in range(size):
            matches[order, sentence] = sums[sentence]
