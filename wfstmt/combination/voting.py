"""ROVER (Fiscus 1997): the word with the most votes in each slot. And ConMBR, which keeps to whole sentences."""

from collections.abc import Sequence
from functools import cache, partial
from itertools import accumulate

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.network import Network
from wfstmt.combination.surface import Writer
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.paths import best_path
from wfstmt.lattice.symbols import END
from wfstmt.lattice.union import union
from wfstmt.text.alignment import align_each

VOTING = ("rover", "conmbr")
SKELETONS = ("mbr", "cost", "several", "all")
# How much of a vote depends on the word's confidence, and the confidence of no word.
_CONFIDENCE_SHARE, _EMPTY_CONFIDENCE = 0.5, 0.7


def choose_skeletons(ballot: Ballot, mass: Floats, merit: Floats, choice: str) -> list[int]:
    """The hypothesis of most `merit`; the likeliest; the two of most merit and the likeliest; or each system's."""
    by_merit = np.lexsort((-mass, -merit.round(9))).tolist()
    likeliest = int(mass.argmax())
    others = {"several": [*by_merit[1:2], likeliest], "all": ballot.shares.argmax(axis=0).tolist()}.get(choice, [])
    chosen = [likeliest if choice == "cost" else by_merit[0], *(row for row in others if ballot.forms[row])]
    return [row for at, row in enumerate(chosen) if all(ballot.texts[row] != ballot.texts[r] for r in chosen[:at])]


class Election:
    """One ballot's votes under any weights for the systems. Each skeleton's network is built once."""

    def __init__(self, ballot: Ballot, skeleton: str | None = None) -> None:
        self.ballot, self._choice = ballot, skeleton or "mbr"
        self._network = cache(partial(Network.build, ballot))
        holds = ballot.holds.astype(np.float64)
        sizes = holds.sum(axis=1) + 1e-9
        self._likeness = (holds @ holds.T + 1e-9) / np.add.outer(sizes, sizes)

    def networks(self, weights: Floats) -> list[Network]:
        """A skeleton's merit is the expected F-measure of its n-grams against the others'."""
        mass = self.ballot.shares @ weights
        return list(map(self._network, choose_skeletons(self.ballot, mass, self._likeness @ mass, self._choice)))

    def lattice(self, weights: Floats) -> Lattice:
        return voted_lattice(self.networks(weights), weights, self.ballot.lists)

    def text(self, method: str, weights: Floats, labels: Ints) -> str:
        """The winning words. For ConMBR (Sim et al. 2007), the hypothesis fewest edits away, then the weightiest."""
        ballot, mass = self.ballot, self.ballot.shares @ weights
        if method == "conmbr":
            return ballot.texts[np.lexsort((-mass, align_each(labels, ballot.sentences).distances))[0]]
        return Writer(ballot, np.argsort(-mass, kind="stable").astype(np.int32)).text(labels)


def voted_lattice(networks: Sequence[Network], weights: Floats, lists: Sequence[NBest]) -> Lattice:
    """The union of the networks, whose best path is ROVER's output."""
    ballot = networks[0].ballot
    mass = (ballot.shares @ weights)[:, None]
    confidence = _confidences(ballot, lists)
    if confidence is None:
        return union([network.lattice(mass) for network in networks])
    cells = (np.take_along_axis(confidence, network.places, axis=1) for network in networks)
    masses = (mass * (1 - _CONFIDENCE_SHARE + _CONFIDENCE_SHARE * one) for one in cells)
    return union([network.lattice(one) for network, one in zip(networks, masses, strict=True)])


def consensus(lattice: Lattice) -> Ints:
    labels = lattice.label[best_path(lattice, lattice.cost)]
    return labels[labels > END]


def _confidences(ballot: Ballot, lists: Sequence[NBest]) -> Floats | None:
    """A row for each hypothesis and a column for each position, the last being for no word."""
    if not any(one.confidences for one in lists):
        return None
    table = np.full((len(ballot.texts), ballot.sentences.lengths.max() + 1), _EMPTY_CONFIDENCE)
    for system, one in enumerate(lists):
        if one.confidences:
            row = int(ballot.system.searchsorted(system))
            ends, values = np.array(one.confidences).T
            words = np.minimum(ends.searchsorted(list(accumulate(map(len, ballot.forms[row])))), len(ends) - 1)
            table[row, : len(words)] = values[words]
    return table
