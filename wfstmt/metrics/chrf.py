"""chrF and chrF++, equal to sacrebleu's."""

import string
from collections.abc import Iterator, Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.metrics.bitsets import GramSets
from wfstmt.metrics.metric import Metric
from wfstmt.text.sequences import Sequences

CHARACTER_ORDERS = 6
_BETA_SQUARED = 4.0


class Chrf(Metric):
    """The statistics are, each for all orders, the matches, the hypothesis's n-grams and the reference's."""

    def __init__(self, lowercase: bool = False, word_orders: int = 0) -> None:
        self.lowercase, self.word_orders, self.name = lowercase, word_orders, "chrF" + "+" * word_orders

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
        """Each hypothesis is held to the reference that suits it best."""
        others = range(len(hypotheses), len(hypotheses) + len(references))
        each = [one.copy() for one in self.against_each([*hypotheses, *references], len(hypotheses), others)]
        best = np.argmax([self.gains(one) for one in each], axis=0)
        return np.stack(each)[best, :, np.arange(len(hypotheses))].T.copy()

    def against_each(self, texts: Sequence[str], hypotheses: int, references: Sequence[int]) -> Iterator[Floats]:
        words = [(text.lower() if self.lowercase else text).split() for text in texts]
        squeezed = list(map("".join, words))
        characters = np.frombuffer("".join(squeezed).encode("utf-32-le"), np.int32).copy()
        parts = [GramSets(Sequences(characters, starts_of(np.array(list(map(len, squeezed))))), CHARACTER_ORDERS)]
        if self.word_orders:
            parts.append(GramSets(Sequences.encode(list(map(_split_punctuation, words))), self.word_orders))
        totals = np.concatenate([part.totals for part in parts])
        statistics = np.empty((3 * len(totals), hypotheses))
        matches, own, theirs = np.split(statistics, 3)
        blocks = np.split(matches, [CHARACTER_ORDERS])
        is_whole = (totals.min(axis=0) > 0).tolist()
        was_whole = False
        for index in references:
            for part, block in zip(parts, blocks, strict=False):
                part.match(range(index, index + 1), block)
            theirs[:] = totals[:, index, None]
            if not (was_whole and is_whole[index]):  # An order that the reference lacks counts for neither.
                np.multiply(totals[:, :hypotheses], theirs > 0, out=own)
            was_whole = is_whole[index]
            yield statistics

    def gains(self, statistics: Floats, *, sentence: bool = False) -> Floats:
        sums = np.zeros((3, statistics.shape[1]))
        _score(np.ascontiguousarray(statistics), sums[0], sums[1], sums[2])
        return sums[0]


def _split_punctuation(words: list[str]) -> list[str]:
    """chrF++ splits one mark off a word's end or, failing that, its start."""
    tokens = []
    for word in words:
        cut = -1 if word[-1] in string.punctuation else int(word[0] in string.punctuation)
        tokens += [word[:cut], word[cut:]] if cut and len(word) > 1 else [word]
    return tokens


@kernel
def _score(statistics: Floats, precisions: Floats, recalls: Floats, counted: Floats) -> None:
    """Sums over the orders that both sides have, then leaves the scores in `precisions`."""
    orders = len(statistics) // 3
    for order in range(orders):
        matches, own, theirs = statistics[order], statistics[orders + order], statistics[2 * orders + order]
        for column in range(len(counted)):
            both = own[column] * theirs[column]
            share = matches[column] / max(both, 1e-30)
            precisions[column] += share * theirs[column]
            recalls[column] += share * own[column]
            counted[column] += 1.0 if both > 0 else 0.0
    for column in range(len(counted)):
        precision, recall = precisions[column], recalls[column]
        below = (_BETA_SQUARED * precision + recall) * counted[column]
        precisions[column] = 100 * (1 + _BETA_SQUARED) * precision * recall / max(below, 1e-30)
