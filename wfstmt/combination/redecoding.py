"""The `network` method: search confusion networks for the best expected BLEU, then choose among the finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination.agreement import Examples, Memory, system_agreement
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.classifier import Classifier
from wfstmt.combination.network import Network
from wfstmt.combination.search import AttestedPaths
from wfstmt.combination.surface import Writer, faults
from wfstmt.combination.trie_kernels import ORDERS
from wfstmt.lattice.nbest import NBest
from wfstmt.metrics.chrf import Chrf
from wfstmt.text.sequences import Sequences

WORD_GAINS = (-0.45, -0.2, -0.7)
SKELETONS = 1
DEFAULT_FEATURES = {"gain": 1.0, "words": -0.45, "short": -0.5, "long": 0.0, "chrf": 0.0, "spliced": 0.0, "skeleton": 0.0}


@dataclass(frozen=True)
class LearnedPosteriors:
    """The probability that a reference has an item."""

    classifier: Classifier
    memory: Memory

    def predict(self, examples: Examples) -> Floats:
        return self.classifier.probabilities(examples.table(self.memory))

    def to_data(self) -> dict[str, Any]:
        return {"classifier": self.classifier.to_data(), "memory": self.memory.to_data()}

    @classmethod
    def from_data(cls, data: Any) -> "LearnedPosteriors":
        return cls(Classifier.from_data(data["classifier"]), Memory.from_data(data["memory"]))


@dataclass(frozen=True)
class Redecoder:
    """`weights` add up to 1 over the systems, and `order_gains` are 1 / (4 × precision), as in linear BLEU."""

    weights: Floats
    names: Sequence[str]
    posteriors: LearnedPosteriors | None = None
    order_gains: Sequence[float] = (0.38, 0.6, 0.9, 1.3)
    features: Mapping[str, float] = field(default_factory=lambda: DEFAULT_FEATURES)

    def item_posteriors(self, ballot: Ballot) -> Floats:
        if self.posteriors:
            return self.posteriors.predict(Examples.of(ballot, self.weights))
        return untuned_posteriors(ballot, self.weights)

    def candidates(self, ballot: Ballot, posteriors: Floats) -> tuple[NBest, Network]:
        """The systems' own lines and the clean finds, with their features; and the first skeleton's network."""
        gains = posteriors * np.array([0, *self.order_gains])[ballot.order]
        mass, lengths = ballot.shares @ self.weights, ballot.sentences.lengths
        usual = _weighted_median(lengths, mass)
        usual = float(np.average(np.clip(lengths, 0.7 * usual, 1.3 * usual), weights=mass))
        merit = ballot.holds @ gains + WORD_GAINS[0] * lengths - 0.5 * np.maximum(usual - lengths, 0)
        ranking = np.lexsort((-mass, -merit.round(9))).astype(np.int32)
        networks = [Network.build(ballot, skeleton) for skeleton in ranking[:SKELETONS].tolist()]
        found = [paths.best(gains, word_gain) for paths in map(AttestedPaths.of, networks) for word_gain in WORD_GAINS]
        writer = Writer(ballot, np.lexsort((-merit, -mass)).astype(np.int32))
        sentences = Sequences.joined([ballot.sentences, *found])
        distinct = {sentences[row].tobytes(): row for row in reversed([*ranking.tolist(), *range(len(mass), len(sentences))])}
        rows = np.array(sorted(distinct.values(), key=lambda row: (row != ranking[0], row)))
        texts = [writer.text(sentences[row]) for row in rows.tolist()]
        held, size = ballot.held_by(sentences)[rows].astype(np.float64), sentences.lengths[rows].astype(np.float64)
        votes = held @ ballot.votes.T / ORDERS
        features = {
            "gain": held @ gains,
            "words": size,
            "short": np.maximum(usual - size, 0),
            "long": np.maximum(size - usual, 0),
            "chrf": _chrf_consensus(texts, ballot.texts, mass) * usual / 100,
            "spliced": (rows >= len(mass)).astype(np.float64),
            "skeleton": (rows == ranking[0]).astype(np.float64),
            **{f"votes.{name}": column for name, column in zip(self.names, votes.T, strict=True)},
        }
        allowed = faults(ballot.texts[writer.preference[0]])
        clean = np.flatnonzero([(faults(text) <= allowed).all() for text in texts]).astype(np.int32)
        return NBest(texts, np.zeros(len(texts)), features).take(clean), networks[0]


def untuned_posteriors(ballot: Ballot, weights: Floats) -> Floats:
    return (weights @ ballot.votes) * 0.85**ballot.order


def _weighted_median(values: Ints, weights: Floats) -> float:
    order = np.argsort(values)
    return float(values[order][np.cumsum(weights[order]).searchsorted(weights.sum() / 2)])


def _chrf_consensus(texts: Sequence[str], references: Sequence[str], mass: Floats) -> Floats:
    rows = Chrf().pairwise([*texts, *references], len(texts), range(len(texts), len(texts) + len(references)))
    return mass @ np.array(list(rows))
