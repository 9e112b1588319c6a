"""Confusion networks, built by aligning each hypothesis in turn to the network so far (Rosti et al. 2008)."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.combination.ballot import Ballot
from wfstmt.indexing import starts_of
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.symbols import BEGIN, END, EPSILON
from wfstmt.text.alignment import align_each, align_to_slots
from wfstmt.text.sequences import Sequences

_OTHER_STYLE, _NEAR_SPELLING, _MARK_FOR_WORD, _STEM = 0.1, 0.45, 1.5, 4
# A hypothesis this many times longer than the skeleton has run away, and only votes for its n-grams.
_RUNAWAY = 4
# A hypothesis longer than a sentence is aligned in pieces of at least so many words, cut inside runs of matches.
_LONGEST_SENTENCE, _PIECE, _RUN = 150, 30, 4


@dataclass(frozen=True)
class Network:
    """`labels[h, s]` is the word of hypothesis `h` in slot `s`, or epsilon; `places` is its position, or -1."""

    ballot: Ballot
    skeleton: int
    labels: Ints
    places: Ints

    @classmethod
    def build(cls, ballot: Ballot, skeleton: int) -> "Network":
        """The skeleton sets the word order. The others follow, the most like it first."""
        distance, sentences = _word_distances(ballot), ballot.sentences
        shared = ballot.holds[:, ballot.holds[skeleton]].sum(axis=1) / (ballot.holds.sum(axis=1) + 10)
        places = np.full((len(sentences), len(sentences[skeleton])), -1, np.int32)
        places[skeleton] = np.arange(len(sentences[skeleton]))
        costs, aligned = distance[sentences[skeleton]], {ballot.texts[skeleton]: skeleton}
        done = [skeleton]
        for row in np.argsort(-shared, kind="stable").tolist():
            words, twin = sentences[row], aligned.setdefault(ballot.texts[row], row)
            if twin != row:
                places[row] = places[twin]
            elif row != skeleton and 0 < len(words) <= _RUNAWAY * len(sentences[skeleton]) + 10:
                skips = np.maximum((places[done] >= 0).mean(axis=0), 0.1)
                cuts = _cuts(words, sentences[skeleton], places[skeleton])
                order, slots = _aligned(words, costs, skips, cuts)
                is_new = slots < 0
                # A word between slots opens a new one just before the next slot that its hypothesis uses.
                following = np.minimum.accumulate(np.where(is_new, len(costs), slots)[::-1])[::-1]
                columns = following + np.cumsum(is_new) - is_new
                if is_new.any():
                    places = np.insert(places, following[is_new], -1, axis=1)
                    costs = np.insert(costs, following[is_new], _MARK_FOR_WORD, axis=0)
                places[row, columns] = order
                costs[columns] = np.minimum(costs[columns], distance[words[order]])
                done.append(row)
        words = np.append(sentences.symbols, np.int32(EPSILON))
        return cls(ballot, skeleton, words[np.where(places >= 0, places + sentences.starts[:-1, None], -1)], places)

    @cached_property
    def slots(self) -> tuple[Ints, Longs, Longs]:
        """Each slot's distinct words, where each slot starts among them, and which of them each cell holds."""
        keys = np.arange(self.labels.shape[1]) << 32 | self.labels
        distinct, cells = np.unique(keys, return_inverse=True)
        return (distinct & 0xFFFFFFFF).astype(np.int32), starts_of(np.bincount(distinct >> 32)), cells

    def posteriors(self, mass: Floats) -> Floats:
        """For each of `slots`' words, its share of its slot, given each hypothesis's or each cell's `mass`."""
        words, starts, cells = self.slots
        votes = np.bincount(
            cells.ravel(), np.broadcast_to(mass.reshape(len(mass), -1), cells.shape).ravel(), len(words)
        )
        slot = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        return votes / np.maximum(np.bincount(slot, votes)[slot], 1e-300)

    def lattice(self, mass: Floats) -> Lattice:
        """The network with -log posteriors as costs. Ties go to the skeleton."""
        words, starts, cells = self.slots
        cost = -np.log(np.maximum(self.posteriors(mass), 1e-30))
        size = len(starts) - 1
        cost[cells[self.skeleton]] -= 1e-5
        source = np.concatenate([[0], np.repeat(np.arange(size), np.diff(starts)) + 1, [size + 1]], dtype=np.int32)
        label = np.concatenate([[BEGIN], words, [END]], dtype=np.int32)
        return Lattice.assemble(source, source + 1, label, self.ballot.words, cost=np.pad(cost, 1))


def _cuts(words: Ints, skeleton: Ints, skeleton_places: Ints) -> list[tuple[int, int]]:
    """The word and the slot at which each piece starts, and where the last one ends."""
    cuts = [(0, 0)]
    if len(words) > _LONGEST_SENTENCE:
        found = align_each(words, Sequences(skeleton, np.array([0, len(skeleton)])))
        slot_of = np.flatnonzero(skeleton_places >= 0)
        in_run = np.convolve(found.paired[0] == words, np.ones(_RUN), "same") == _RUN
        for word in np.flatnonzero(in_run).tolist():
            if word >= cuts[-1][0] + _PIECE:
                cuts.append((word, int(slot_of[found.slots[0, word]])))
    return [*cuts, (len(words), len(skeleton_places))]


def _aligned(words: Ints, costs: Floats, skips: Floats, cuts: list[tuple[int, int]]) -> tuple[Ints, Ints]:
    """The words' positions after the shifts, and in that order, their slots or -1."""
    orders, slots = [], []
    for (first, low), (stop, high) in pairwise(cuts):
        found = align_to_slots(costs[low:high, words[first:stop]], skips[low:high], match_below=0.5)
        orders.append(first + found.order)
        slots.append(np.where(found.slots < 0, -1, low + found.slots)[found.order])
    return np.concatenate(orders), np.concatenate(slots)


def _word_distances(ballot: Ballot) -> Floats:
    """What it costs to put each word in a slot that holds each other one."""
    plain = ballot.plain_words
    same, stem = (np.unique(words, return_inverse=True)[1] for words in (plain, [word[:_STEM] for word in plain]))
    is_mark = ballot.word_traits[:, 0]
    distance = np.where(is_mark[:, None] == is_mark, 1.0, _MARK_FOR_WORD)
    distance[stem[:, None] == stem] = _NEAR_SPELLING
    distance[same[:, None] == same] = _OTHER_STYLE
    np.fill_diagonal(distance, 0.0)
    return distance
