"""Lattice MBR with linearised BLEU (Tromble et al. 2008), over one lattice or several systems'."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.errors import UsageError
from wfstmt.lattice.expansion import Expansion, try_expanding
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import best_path, transition_probabilities
from wfstmt.lattice.posteriors import PathCounter
from wfstmt.lattice.pruning import natural_scale, shrink_to_fit
from wfstmt.lattice.union import joined, union
from wfstmt.options import check_positive

ORDERS = 4
PRECISION, RATIO = 0.8, 0.62
_T = 10


@dataclass(frozen=True)
class LinearBleu:
    """A gain of θ0 for each word, and of θn × p(u) for each n-gram u. A positive `word_penalty` shortens."""

    precision: float = PRECISION
    ratio: float = RATIO
    word_penalty: float = 0.0

    def __post_init__(self) -> None:
        check_positive(precision=self.precision, ratio=self.ratio)
        if not np.isfinite(self.word_penalty):
            raise UsageError("the word penalty must be a finite number")

    @property
    def thetas(self) -> Floats:
        orders = 1 / (ORDERS * _T * self.precision * self.ratio ** np.arange(ORDERS))
        return np.append(-1 / _T - self.word_penalty, orders)

    def gains(self, order: Ints, posteriors: Floats) -> Floats:
        """What each n-gram earns by itself. A word's own gain goes with its unigram."""
        thetas = self.thetas
        return thetas[order] * posteriors + thetas[0] * (order == 1)


class LatticeMbr:
    """The evidence and the hypotheses in one expansion, which serves any number of scales and weights.

    Without `hypotheses`, they are the union of the evidence. Ties go to the earlier lattice.
    """

    def __init__(self, evidence: Sequence[Lattice], hypotheses: Lattice | None = None) -> None:
        def attempt(parts: Sequence[Lattice]) -> tuple[Sequence[Lattice], Expansion] | None:
            expansion = try_expanding(union(parts), ORDERS)
            return None if expansion is None else (parts, expansion)

        parts = [*evidence, hypotheses] if hypotheses else evidence
        self.parts, self.expansion = shrink_to_fit(parts, attempt, "lattice MBR")
        self.lattice = self.expansion.lattice
        self.grams = self.expansion.grams
        self._systems = len(evidence)
        self._counter = PathCounter(self.expansion)

    def transitions(self, scales: Sequence[float | None], weights: Sequence[float] | Floats) -> Floats:
        """The probability of each arc of the union. A scale of None is chosen from that lattice's costs."""
        each = [
            transition_probabilities(part, (natural_scale(part) if scale is None else scale) * part.cost)
            for part, scale in zip(self.parts, scales, strict=False)
        ]
        others = [np.zeros(part.arcs) for part in self.parts[self._systems :]]
        return joined(each + others, [*np.divide(weights, np.sum(weights)), *[0.0] * len(others)], 1.0)

    def posteriors(self, scales: Sequence[float | None], weights: Sequence[float] | Floats = (1.0,)) -> Floats:
        """Each n-gram's path posterior: the weighted mean of those in the systems' own lattices."""
        return self._counter.posteriors(self.transitions(scales, weights))

    @property
    def barred(self) -> Floats:
        """A cost for each arc of the union that shuts out the lattices which are only evidence."""
        entries = [np.inf if index < self._systems < len(self.parts) else 0.0 for index in range(len(self.parts))]
        return joined([np.zeros(part.arcs) for part in self.parts], entries, 0.0)

    def arc_gains(self, posteriors: Floats, gain: LinearBleu) -> Floats:
        """By node: what an arc that ends that n-gram earns."""
        return self.grams.with_suffixes(gain.gains(self.grams.order, posteriors))

    def decode(self, posteriors: Floats, gain: LinearBleu) -> str:
        cost = (-self.arc_gains(posteriors, gain)).take(self.expansion.gram)
        if self._systems < len(self.parts):
            cost += self.barred.take(self.expansion.row)
        return self.lattice.text(self.expansion.row[best_path(self.expansion, cost)])

    def rescored(self, posteriors: Floats, gain: LinearBleu) -> Lattice:
        """The hypotheses, with their gain as their score."""
        expansion = replace(self.expansion, lattice=self.lattice.replace(cost=self.barred, features={}))
        lattice = expansion.as_lattice("gain", self.arc_gains(posteriors, gain))
        return lattice.replace(cost=-lattice.features["gain"], features={}, weights={}).keep(lattice.cost == 0)

    def listed(self, posteriors: Floats) -> Iterator[tuple[str, float]]:
        """The n-grams of the evidence with their posteriors, shortest first."""
        for node in np.concatenate(self.grams.levels).tolist():
            if posteriors[node] > 0:
                yield (" ".join(self.lattice.words[label] for label in self.grams.labels(node)), posteriors[node])
