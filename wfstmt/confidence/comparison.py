"""A translation beside every hypothesis of its evidence."""

from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import list_posteriors
from wfstmt.text.alignment import align_each
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

# A second, flatter scale brings out the many paths that no N-best list reaches.
FLATTER = 0.2
# Shifts cost more to find, so only the likeliest hypotheses vote in the slots.
_SLOT_VOTERS = 200


class Comparison:
    """Tables have a row for each hypothesis, and a column for each word of the translation.

    Attributes:
        own, others: The translation and the hypotheses, as labels of `vocabulary`.
        firsts: Each input's first row.
        chance, flat, by_rank, equal: The hypotheses' weights, each adding up to 1, with the inputs counting equally.
        aligned, same_place, counts: Is the word there by Levenshtein alignment; in the same position; how often at all.
        runs: The longest shared n-gram that ends at the word. It has columns for the boundaries too.
        rivals: For the rows `voters`, the word that TER's alignment puts in each slot, or -1. `shares` weighs them.
    """

    def __init__(self, words: list[str], lists: Sequence[NBest], scales: Sequence[float], tokenizer: Tokenizer) -> None:
        hypotheses = [tokenizer.words(text) for one in lists for text in one.texts]
        sentences, self.vocabulary = Sequences.with_vocabulary([words, *hypotheses])
        self.own, self.others = own, others = sentences[0], sentences.part(1, len(sentences))
        self.firsts = starts_of(np.array(list(map(len, lists))))[:-1]
        self.chance, self.flat, self.by_rank, self.equal = np.hstack(list(map(_weights, lists, scales))) / len(lists)
        found = np.zeros((3, len(others), len(own) + 2), np.int32)
        _compare(own, others.symbols, others.starts, *found, np.empty(others.lengths.max() + 3, np.int32))
        self.runs, self.same_place, self.counts = found[0], found[1, :, 1:-1], found[2, :, 1:-1]
        self.alignments = align_each(own, others)
        self.aligned = self.alignments.paired == own
        self.voters = np.argsort(-self.chance, kind="stable")[:_SLOT_VOTERS]
        self.shares = self.chance[self.voters] / self.chance[self.voters].sum()
        self.rivals = align_each(own, others.take(self.voters), shifts=True).paired

    def slot_entropy(self) -> Floats:
        support = np.empty(self.rivals.shape)
        _support(self.rivals, self.shares, np.zeros(len(self.vocabulary) + 1), support)
        return -self.shares @ np.log(np.maximum(support, 1e-30))


def _weights(hypotheses: NBest, scale: float) -> Floats:
    if len(hypotheses) == 1:
        return np.ones((4, 1))
    ranks = len(hypotheses) - np.argsort(np.argsort(hypotheses.cost, kind="stable"))
    posteriors = (list_posteriors(hypotheses, scale * factor) for factor in (1, FLATTER))
    return np.stack([*posteriors, ranks / ranks.sum(), np.full(len(ranks), 1 / len(ranks))])


@kernel
def _compare(own: Ints, others: Ints, starts: Longs, runs: Ints, same_place: Ints, counts: Ints, row: Ints) -> None:
    """For each other sentence and each position of `own`, between boundaries: the longest shared n-gram that ends
    there, whether the word has the same position, and how often it occurs."""
    for other in range(len(starts) - 1):
        size = starts[other + 1] - starts[other]
        for place in range(size + 2):
            row[place] = place == 0
        runs[other, 0] = 1
        for word in range(1, len(own) + 1):
            longest = count = 0
            for place in range(size, 0, -1):
                same = others[starts[other] + place - 1] == own[word - 1]
                row[place] = row[place - 1] + 1 if same else 0
                longest, count = max(longest, row[place]), count + same
            row[0], runs[other, word], counts[other, word] = 0, longest, count
            same_place[other, word] = word <= size and row[word] > 0
        runs[other, len(own) + 1] = row[size] + 1


@kernel
def _support(rivals: Ints, shares: Floats, totals: Floats, support: Floats) -> None:
    """For each cell, the share of its slot that holds the same word. `totals` is zeros, by word."""
    for slot in range(rivals.shape[1]):
        for voter in range(len(shares)):
            totals[rivals[voter, slot]] += shares[voter]
        for voter in range(len(shares)):
            support[voter, slot] = totals[rivals[voter, slot]]
        for voter in range(len(shares)):
            totals[rivals[voter, slot]] = 0.0
