"""The smoothed naive Bayes classifier of Sanchis, Juan and Vidal (2007)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from wfstmt.arrays import Bools, Floats, Longs
from wfstmt.combination.classifier import Table, array_from_data, array_to_data

BINS = 20
# Rarer words are left to the word-independent model.
MIN_COUNT = 20


@dataclass(frozen=True)
class NaiveBayes:
    """`counts[word, class, feature, bin]`, where word 0 is all words, and the others are `words`.

    A word's own estimates give up `discount` from each count that it has, to the word-independent ones.
    """

    words: Sequence[str]
    edges: Floats
    counts: Longs
    discount: float = 0.5

    @classmethod
    def fit(cls, words: Sequence[str], rows: Table, correct: Bools) -> "NaiveBayes":
        """Bins are evenly spaced between each feature's first and last percentile."""
        low, high = np.percentile(rows, [1, 99], axis=0)
        edges = np.linspace(low, high, BINS + 1, axis=1)[:, 1:-1]
        frequent = [word for word, count in Counter(words).items() if count >= MIN_COUNT]
        model = cls(frequent, edges, np.zeros((len(frequent) + 1, 2, rows.shape[1], BINS), np.int64))
        cell = correct[:, None].astype(np.int64), np.arange(rows.shape[1]), model._bins(rows)
        np.add.at(model.counts, (model._indices(words)[:, None], *cell), 1)
        model.counts[0] = model.counts.sum(axis=0)
        return model

    def probabilities(self, words: Sequence[str], rows: Table) -> Floats:
        """P(correct | features, word)."""
        (prior, likelihood), word = self._estimates, self._indices(words)
        evidence = likelihood[word[:, None], :, np.arange(rows.shape[1]), self._bins(rows)].sum(axis=1)
        joint = prior[word] + evidence
        return np.exp(joint[:, 1] - np.logaddexp(joint[:, 0], joint[:, 1]))

    @cached_property
    def _estimates(self) -> tuple[Floats, Floats]:
        """ln P(class | word) and ln P(bin | class, word)."""
        return self._smoothed(self.counts[:, :, 0].sum(axis=-1)), self._smoothed(self.counts)

    def _smoothed(self, counts: Longs) -> Floats:
        def discounted(seen: Longs, lower: Floats | float) -> Floats:
            total = seen.sum(axis=-1, keepdims=True)
            kept = np.maximum(seen - self.discount, 0)
            spare = np.where(total > 0, total - kept.sum(axis=-1, keepdims=True), 1)
            return (kept + spare * lower) / np.maximum(total, 1)

        general = discounted(counts[:1], 1 / counts.shape[-1])
        return np.log(np.concatenate([general, discounted(counts[1:], general)]))

    @cached_property
    def _index_of(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words, 1)}

    def _indices(self, words: Sequence[str]) -> Longs:
        return np.array([self._index_of.get(word, 0) for word in words], np.int64)

    def _bins(self, rows: Table) -> Longs:
        return (rows[:, :, None] > self.edges).sum(axis=2)

    def to_data(self) -> dict[str, Any]:
        arrays = {"edges": array_to_data(self.edges), "counts": array_to_data(self.counts)}
        return {"words": self.words, "discount": self.discount, **arrays}

    @classmethod
    def from_data(cls, data: Any) -> "NaiveBayes":
        return cls(data["words"], array_from_data(data["edges"]), array_from_data(data["counts"]), data["discount"])
