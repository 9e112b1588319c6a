"""The `network` method: search confusion networks for the best expected BLEU, then choose among the finds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wfstmt.arrays import Bools, Floats, Longs
from wfstmt.combination.agreement import Examples, Memory, voted_posteriors
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.classifier import Classifier
from wfstmt.combination.network import Network
from wfstmt.combination.search import AttestedPaths
from wfstmt.combination.surface import Writer, faults, long_words
from wfstmt.combination.trie_kernels import ORDERS
from wfstmt.combination.voting import choose_skeletons
from wfstmt.lattice.nbest import NBest
from wfstmt.text.sequences import Sequences

UNTUNED_FEATURES = {"gain": 1.0, "words": -0.9}
# The search runs with the weight of `words` times each of these, so that its finds differ in length.
_LENGTH_FACTORS = (1.0, 0.35, 1.75)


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
    """Finds candidates and describes them.

    Attributes:
        weights: The systems', adding up to 1.
        order_gains: What a match of each order is worth: 1 / (4 × precision), as in linear BLEU.
        word_gain: What a word is worth in the search.
        features: The weights that choose among the candidates.
        is_literal: List the paths of the network composed with its filter by pynini, instead of searching.
    """

    weights: Floats
    names: Sequence[str]
    skeleton: str | None = None
    posteriors: LearnedPosteriors | None = None
    order_gains: Sequence[float] = (1.0, 0.85, 0.7, 0.65)
    word_gain: float = -0.9
    features: Mapping[str, float] = field(default_factory=lambda: UNTUNED_FEATURES)
    is_literal: bool = False

    def item_posteriors(self, ballot: Ballot) -> Floats:
        if self.posteriors:
            return self.posteriors.predict(Examples.of(ballot, self.weights))
        return voted_posteriors(ballot, self.weights)

    def candidates(self, ballot: Ballot, posteriors: Floats) -> tuple[NBest, list[Network]]:
        """The systems' own lines and the finds, with their features; and the networks.

        A candidate is dropped if it has a kind of fault that the line to beat does not have, or two long
        words fewer, which is how BLEU likes to drop meaning. That line is the weightiest one, or among equals
        the one of most merit, leaving out those that are empty or have run away.
        """
        gains = posteriors * np.array([0, *self.order_gains])[ballot.order]
        mass, lengths = ballot.shares @ self.weights, ballot.sentences.lengths
        usual, is_sound = _usual_length(lengths, mass)
        merit = np.where(is_sound, ballot.holds @ gains + self.word_gain * np.maximum(lengths, usual), -np.inf)
        skeletons = choose_skeletons(ballot, mass * is_sound, merit, self.skeleton or "several")
        networks = [Network.build(ballot, row) for row in skeletons]
        preference = np.lexsort((-merit, -mass.round(9), ~is_sound)).astype(np.int32)
        sentences = Sequences.joined(
            [ballot.sentences, *(some for one in networks for some in self._finds(one, gains))]
        )
        wanted = [*preference[is_sound[preference]].tolist(), *range(len(mass), len(sentences))]
        firsts: dict[bytes, int] = {}
        for row in wanted:
            firsts.setdefault(sentences[row].tobytes(), row)
        rows = np.array(list(firsts.values()))
        writer = Writer(ballot, preference)
        texts = [writer.text(sentences[row]) for row in rows.tolist()]
        flags = np.array(list(map(faults, texts)))
        substance = np.array(list(map(long_words, texts)))
        clean = np.flatnonzero((flags <= flags[0]).all(axis=1) & (substance >= substance[0] - 1 - substance[0] // 40))
        rows, sentences = rows[clean], sentences.take(rows[clean])
        held = ballot.held_by(sentences).astype(np.float64)
        size = sentences.lengths.astype(np.float64)
        features = {
            "gain": held @ gains,
            "words": size,
            "short": np.maximum(usual - size, 0),
            "long": np.maximum(size - usual, 0),
            "spliced": (rows >= len(mass)).astype(np.float64),
            "changed": (clean > 0).astype(np.float64),
            "skeleton": (rows == skeletons[0]).astype(np.float64),
            **{f"votes.{name}": held @ votes / ORDERS for name, votes in zip(self.names, ballot.votes, strict=True)},
        }
        return NBest([texts[row] for row in clean], np.zeros(len(rows)), features), networks

    def _finds(self, network: Network, gains: Floats) -> list[Sequences]:
        if self.is_literal:
            from wfstmt.combination.transducers import attested_paths

            return [attested_paths(network, network.ballot.shares @ self.weights)]
        paths = AttestedPaths.of(network)
        return [paths.best(gains, self.word_gain * factor) for factor in _LENGTH_FACTORS]


def _usual_length(lengths: Longs, mass: Floats) -> tuple[float, Bools]:
    """The weighted mean length of the sound hypotheses, and which those are.

    One is unsound if it is far shorter or longer than the median, or is empty when most are not.
    """
    voters = lengths[mass > 0]
    median = float(np.median(voters[voters > 0])) if 2 * (voters > 0).sum() >= len(voters) else 0.0
    is_sound = (mass > 0) & (lengths <= 3 * median + 8) & (lengths >= median / 3 - 3) & ((lengths > 0) | (median == 0))
    is_sound = is_sound if is_sound.any() else mass > 0
    return float(np.average(lengths[is_sound], weights=mass[is_sound])), is_sound
