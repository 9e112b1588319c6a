"""Features of each n-gram that the systems wrote, from which to learn whether a reference has it too."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from wfstmt.arrays import Bools, Floats, Longs
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.classifier import Table, array_from_data, array_to_data
from wfstmt.combination.trie_kernels import ORDERS
from wfstmt.indexing import find_sorted, number_keys

_PRIOR_TRIALS, _BLOCKS = 3.0, 8
# What a segment leaves in a memory: hashes, and by how much each one's label beat its votes.
Trace = tuple[Longs, Floats]


def voted_posteriors(ballot: Ballot, weights: Floats) -> Floats:
    """Roughly the chance that a reference has each item, from the votes alone."""
    return (weights @ ballot.votes) * 0.85**ballot.order


def system_agreement(ballot: Ballot) -> Floats:
    """For each pair of systems, the F-measure of their n-grams."""
    shared = ballot.votes @ ballot.votes.T
    return 2 * shared / np.maximum(np.add.outer(shared.diagonal(), shared.diagonal()), 1e-9)


def item_features(ballot: Ballot, weights: Floats) -> Table:
    """A row for each item: each system's vote; then the votes, equal and by `weights`, for it, for its prefix,
    suffix, words and extensions, and for it in any case; how its systems agree here; and its words' classes."""
    grams, node, votes = ballot.grams, ballot.node, ballot.votes
    pairs = system_agreement(ballot)
    agreement = (pairs.sum(axis=1) - pairs.diagonal()) / max(len(pairs) - 1, 1)
    # Systems that copy one another here should count as fewer.
    independence = 1 / np.maximum((pairs**3).sum(axis=1), 1e-9)
    mixtures = np.stack([np.ones(len(pairs)), weights, independence, agreement**2 + 1e-9], axis=1)
    shares = votes.T @ (mixtures / mixtures.sum(axis=0))
    by_node, first = np.zeros((len(grams), 2)), ballot.occurrence == 1
    by_node[node[first]] = shares[first, :2]
    weakest = by_node.copy()
    total = by_node.copy()
    traits = ballot.word_traits[grams.word]
    plain_word = np.unique(ballot.plain_words, return_inverse=True)[1] + 1
    plain_gram = plain_word[grams.word]
    for nodes in grams.levels[1:]:
        prefix, word = grams.prefix[nodes], grams.word[nodes]
        weakest[nodes] = np.minimum(weakest[prefix], by_node[word])
        total[nodes] = total[prefix] + by_node[word]
        traits[nodes] += traits[prefix]
        plain_gram[nodes] += plain_gram[prefix] * 1_000_003
    alike = number_keys(plain_gram)[0]
    longer = np.zeros((2, len(grams)))
    np.maximum.at(longer[0], grams.prefix, by_node[:, 1])
    np.maximum.at(longer[1], grams.suffix, by_node[:, 1])
    holders = np.maximum(votes.sum(axis=0), 1e-9)
    order = ballot.order[:, None]
    lengths = ballot.shares.T @ ballot.sentences.lengths
    columns: list[Any] = [
        shares,
        np.sqrt(shares[:, :2]),
        by_node[grams.prefix[node]],
        by_node[grams.suffix[node]],
        weakest[node],
        total[node] / order,
        longer.T[node],
        np.minimum(np.bincount(alike, by_node[:, 1])[alike[node]], 1),
        by_node[node, 1] * ~first,
        ~first,
        order == np.arange(1, ORDERS + 1),
        traits[node] / order,
        ballot.word_traits[grams.word[node], :2],
        2 * (agreement @ votes / holders - agreement.mean()),
        np.log1p(lengths) @ votes / holders - np.log1p(np.median(lengths)),
        np.broadcast_to([2 * agreement.mean(), np.log1p(np.median(lengths)) / 2], (len(node), 2)),
    ]
    return np.column_stack([votes.T, *columns]).astype(np.float32)


@dataclass(frozen=True)
class Memory:
    """For the items met in several segments: how often, and by how much the references beat the votes."""

    hashes: Longs
    trials: Table
    surplus: Table

    @classmethod
    def of(cls, traces: Sequence[Trace]) -> "Memory":
        hashes, surplus = map(np.concatenate, zip((np.zeros(0, np.int64), np.zeros(0)), *traces, strict=True))
        which, distinct = number_keys(hashes)
        trials = np.bincount(which).astype(np.float32)
        total = np.bincount(which, surplus).astype(np.float32)
        kept = np.flatnonzero(trials > 1)
        kept = kept[np.argsort(distinct[kept])]
        return cls(distinct[kept], trials[kept], total[kept])

    def recall(self, hashes: Longs) -> Table:
        """Two features for each hash."""
        found = np.zeros((len(hashes), 2), np.float32)
        if len(self.hashes):
            places = find_sorted(self.hashes, hashes)
            known = places >= 0
            found[:, 0] = known * 4 * self.surplus[places] / (self.trials[places] + _PRIOR_TRIALS)
            found[:, 1] = known * np.log1p(self.trials[places]) / 2
        return found

    def to_data(self) -> dict[str, Any]:
        return {name: array_to_data(values) for name, values in vars(self).items()}

    @classmethod
    def from_data(cls, data: Any) -> "Memory":
        return cls(**{name: array_from_data(values) for name, values in data.items()})


@dataclass(frozen=True)
class Examples:
    """One segment's items, ready for learning or for prediction."""

    rows: Table
    hashes: Longs
    parts: Longs
    votes: Floats
    labels: Bools | None = None

    @classmethod
    def of(cls, ballot: Ballot, weights: Floats, references: Sequence[str] = (), lowercase: bool = False) -> "Examples":
        shorter = np.stack([ballot.grams.prefix[ballot.node], ballot.grams.suffix[ballot.node]])
        labels = ballot.in_references(references, lowercase) if references else None
        parts = np.where(shorter > 0, ballot.firsts[shorter], -1)
        return cls(item_features(ballot, weights), ballot.hashes(), parts, voted_posteriors(ballot, weights), labels)

    @property
    def trace(self) -> Trace:
        assert self.labels is not None
        return self.hashes, self.labels - self.votes

    def table(self, memory: Memory) -> Table:
        """The features, with what is remembered of each item and of its prefix and suffix."""
        found = np.vstack([memory.recall(self.hashes), np.zeros((1, 2), np.float32)])
        return np.hstack([self.rows, found[:-1], *found[self.parts]])


def held_out_memories(traces: Sequence[Trace]) -> list[Memory]:
    """For each segment, a memory of the other blocks of lines: neighbours share a document, and would flatter it."""
    block = (np.arange(len(traces)) * _BLOCKS // len(traces)).tolist()
    memories = {own: Memory.of([t for t, b in zip(traces, block, strict=True) if b != own]) for own in set(block)}
    return [memories[own] for own in block]
