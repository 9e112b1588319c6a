"""The best paths through a network when each n-gram earns only as many times as some system has it.

That gain depends on the whole path, so it is a beam search, guided by the exact best unclipped gain to come.
"""

from dataclasses import dataclass

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.combination.network import Network
from wfstmt.combination.trie_kernels import spell_out
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.lattice.paths import distances
from wfstmt.lattice.symbols import END
from wfstmt.text.sequences import Sequences

# Every n-gram of this order in the output was written by some system, so systems change only where they agree.
ATTESTED = 3
BEAM = 12
# What it costs to use an n-gram more often than any system does.
_EXCESS = 1.0


@dataclass(frozen=True)
class AttestedPaths:
    """A network's paths whose n-grams are attested, as a graph whose arcs know their n-grams."""

    network: Network
    source: Ints
    target: Ints
    label: Ints
    gram: Ints
    firsts: Longs

    @classmethod
    def of(cls, network: Network) -> "AttestedPaths":
        words, starts, _ = network.slots
        words, starts = np.append(words, np.int32(END)), np.append(starts, len(words) + 1)
        grams = network.ballot.grams
        firsts = np.empty(len(starts), np.int64)
        room = 64 * len(words)
        while True:
            arcs = np.empty((5, room), np.int32)
            count = spell_out(
                words, starts, *network.ballot.children, grams.suffix, grams.order, ATTESTED, arcs, firsts
            )
            if count >= 0:
                return cls(network, arcs[0, :count], arcs[1, :count], arcs[2, :count], arcs[3, :count], firsts)
            room *= 8

    @property
    def states(self) -> int:
        return int(self.target[-1]) + 1

    def best(self, gains: Floats, word_gain: float) -> Sequences:
        """Up to BEAM distinct paths, for a gain by item and one for each word."""
        ballot = self.network.ballot
        by_node = np.zeros(len(ballot.grams))
        by_node[ballot.node[ballot.occurrence == 1]] = gains[ballot.occurrence == 1]
        bonus = word_gain * (self.label > END)
        ahead = -distances(self, -ballot.grams.with_suffixes(by_node)[self.gram] - bonus, backward=True)
        slots = len(self.firsts) - 1
        outgoing = starts_of(np.bincount(self.source, minlength=self.states))
        trail = np.zeros((slots + 1, BEAM, 3), np.int64)
        used = np.zeros((2, BEAM, len(by_node)), np.int32)
        graph = outgoing, self.target, self.label, self.gram, bonus, ahead
        kept = _search(*graph, ballot.grams.suffix, ballot.firsts, gains, np.zeros((2, BEAM, 2)), used, trail)
        labels, entry = np.empty((kept, slots), np.int32), np.arange(kept)
        _read_back(trail, self.label, entry, labels)
        return Sequences(labels[labels > END], starts_of((labels > END).sum(axis=1)))


@kernel
def _search(
    outgoing: Longs,
    target: Ints,
    label: Ints,
    gram: Ints,
    bonus: Floats,
    ahead: Floats,
    suffix: Ints,
    firsts: Longs,
    gains: Floats,
    scores: Floats,
    used: Ints,
    trail: Longs,
) -> int:
    """Returns how many paths reach the end.

    For each entry of the beam after each slot, `trail` has its arc, the entry before and the hash of its words.
    For this slot and the last, `scores` has its gain without and with that to come, and `used` its n-gram counts.
    """
    size = 1
    for slot in range(len(trail) - 1):
        old, new, here, kept = slot & 1, 1 - (slot & 1), trail[slot + 1], 0
        for entry in range(size):
            state = target[trail[slot, entry, 0]] if slot else 0
            for arc in range(outgoing[state], outgoing[state + 1]):
                gain, node = scores[old, entry, 0] + bonus[arc], gram[arc]
                while node != 0:
                    item = firsts[node] + used[old, entry, node]
                    if firsts[node] < firsts[node + 1]:
                        gain += gains[item] if item < firsts[node + 1] else -_EXCESS
                    node = suffix[node]
                words = trail[slot, entry, 2] * 1_000_003 + label[arc] if label[arc] else trail[slot, entry, 2]
                hope, place = gain + ahead[target[arc]], 0
                for other in range(kept):
                    hope = -np.inf if here[other, 2] == words else hope
                    place = other if scores[new, other, 1] < scores[new, place, 1] else place
                if hope == -np.inf or (kept == BEAM and hope <= scores[new, place, 1]):
                    continue
                place, kept = (kept, kept + 1) if kept < BEAM else (place, kept)
                scores[new, place, 0], scores[new, place, 1] = gain, hope
                here[place, 0], here[place, 1], here[place, 2] = arc, entry, words
        for entry in range(kept):
            counts, earlier, node = used[new, entry], used[old, here[entry, 1]], gram[here[entry, 0]]
            for index in range(len(counts)):
                counts[index] = earlier[index]
            while node != 0:
                counts[node] += 1
                node = suffix[node]
        size = kept
    return size


@kernel
def _read_back(trail: Longs, label: Ints, entries: Longs, labels: Ints) -> None:
    for slot in range(labels.shape[1], 0, -1):
        for path in range(len(entries)):
            labels[path, slot - 1] = label[trail[slot, entries[path], 0]]
            entries[path] = trail[slot, entries[path], 1]
