"""Exact minimum Bayes risk decoding over lists (Kumar and Byrne 2004). Time is quadratic, and memory linear."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.errors import DataError
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import list_posteriors
from wfstmt.metrics.metric import Metric

# A metric, or the gain of a hypothesis given a pseudo-reference, higher being better.
Utility = Metric | Callable[[str, str], float]


class ListMbr:
    """The distinct `candidates`, and the distinct texts of several lists of evidence."""

    def __init__(self, evidence: Sequence[NBest], hypotheses: Sequence[NBest], duplicates: str = "sum") -> None:
        # Better hypotheses come first, and so win ties.
        ranked = (one.texts[row] for one in hypotheses for row in np.argsort(one.cost, kind="stable").tolist())
        numbers = {text: number for number, text in enumerate(dict.fromkeys(ranked))}
        self.candidates = list(numbers)
        self.evidence = [one.best_of_each() for one in evidence] if duplicates == "max" else evidence
        self._rows = [np.array([numbers.setdefault(t, len(numbers)) for t in one.texts]) for one in self.evidence]
        self.texts = list(numbers)

    def posteriors(self, scales: Sequence[float | None], weights: Sequence[float] | Floats) -> Floats:
        """Each text's probability: the weighted mean over the lists, with duplicates' added."""
        total = np.zeros(len(self.texts))
        for one, rows, scale, weight in zip(self.evidence, self._rows, scales, weights, strict=True):
            total += weight * np.bincount(rows, list_posteriors(one, scale), len(total))
        return total / total.sum()

    def utilities(self, utility: Utility, references: Sequence[int]) -> Iterator[Floats]:
        """All candidates' gains against each of these texts in turn."""
        if isinstance(utility, Metric):
            return utility.pairwise(self.texts, len(self.candidates), references)
        return (np.array([utility(h, self.texts[r]) for h in self.candidates], np.float64) for r in references)

    def expected_gains(self, utility: Utility, posteriors: Floats) -> Floats:
        references = np.flatnonzero(posteriors).tolist()
        gains = np.zeros(len(self.candidates))
        for chance, row in zip(posteriors[references].tolist(), self.utilities(utility, references), strict=True):
            gains += chance * row
        if not np.isfinite(gains).all():
            raise DataError("the utility function returned NaN or infinity; it must return finite numbers")
        return gains


def ranked(candidates: Sequence[str], gains: Floats) -> NBest:
    """The candidates by falling gain, which is their score. Gains within rounding of each other keep their order."""
    order = np.argsort(-gains.round(9), kind="stable")
    return NBest([candidates[row] for row in order.tolist()], -gains.round(9)[order])
