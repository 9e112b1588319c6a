"""What a metric is: statistics that add up over segments, and a gain from them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np

from wfstmt.arrays import Floats


class Metric(ABC):
    """Statistics have a column for each hypothesis. Gains are sacrebleu's scores, negated for an error rate."""

    name: str
    sign = 1

    @abstractmethod
    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
        """Of one segment's hypotheses, against all its references together."""

    @abstractmethod
    def gains(self, statistics: Floats, *, sentence: bool = False) -> Floats:
        """The gain of each column, as a corpus or as a single sentence."""

    def against_each(self, texts: Sequence[str], hypotheses: int, references: Sequence[int]) -> Iterator[Floats]:
        """The statistics of the first `hypotheses` texts against each of the others named. Arrays are reused."""
        return (self.statistics(texts[:hypotheses], [texts[index]]) for index in references)

    def pairwise(self, texts: Sequence[str], hypotheses: int, references: Sequence[int]) -> Iterator[Floats]:
        """As `against_each`, with sentence gains."""
        return (self.gains(one, sentence=True) for one in self.against_each(texts, hypotheses, references))

    def corpus_score(self, statistics: Floats) -> float:
        """The usual score, from a column for each segment."""
        return self.sign * float(self.gains(statistics.sum(axis=1, keepdims=True))[0])

    def of_corpus(self, hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> Floats:
        """A column for each segment's one hypothesis and its references."""
        return np.hstack([self.statistics([h], r) for h, r in zip(hypotheses, references, strict=True)])
