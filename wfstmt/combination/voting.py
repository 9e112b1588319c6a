"""ROVER (Fiscus 1997): the word with the most votes in each slot. And ConMBR, which keeps to whole sentences."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.network import Network
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.paths import best_path
from wfstmt.lattice.symbols import END
from wfstmt.lattice.union import union
from wfstmt.text.alignment import align_each

SKELETONS = ("mbr", "cost", "several", "all")
# How much of a vote depends on the word's confidence, and the confidence of no word.
_CONFIDENCE_SHARE, _EMPTY_CONFIDENCE = 0.5, 0.7


def choose_skeletons(ballot: Ballot, mass: Floats, merit: Floats, choice: str) -> list[int]:
    """The hypothesis of most `merit`; the likeliest; the two of most merit and the likeliest; or each system's."""
    by_merit, likeliest = np.lexsort((-mass, -merit.round(9))).tolist(), int(mass.argmax())
    others = {"several": [*by_merit[1:2], likeliest], "all": ballot.shares.argmax(axis=0).tolist()}.get(choice, [])
    chosen = [likeliest if choice == "cost" else by_merit[0], *(row for row in others if ballot.forms[row])]
    return [row for at, row in enumerate(chosen) if all(ballot.texts[row] != ballot.texts[r] for r in chosen[:at])]


def skeleton_networks(ballot: Ballot, weights: Floats, choice: str) -> list[Network]:
    """A hypothesis's merit is the expected F-measure of its n-grams against the others'."""
    holds, mass = ballot.holds.astype(np.float64), ballot.shares @ weights
    sizes = holds.sum(axis=1) + 1e-9
    merit = ((holds @ holds.T + 1e-9) / np.add.outer(sizes, sizes)) @ mass
    return [Network.build(ballot, row) for row in choose_skeletons(ballot, mass, merit, choice)]


def voted_lattice(networks: Sequence[Network], weights: Floats, lists: Sequence[NBest]) -> Lattice:
    """The union of the networks, whose best path is ROVER's output."""
    ballot = networks[0].ballot
    mass, confidence = (ballot.shares @ weights)[:, None], _confidences(ballot, lists)
    if confidence is None:
        return union([network.lattice(mass) for network in networks])
    cells = (np.take_along_axis(confidence, network.places, axis=1) for network in networks)
    masses = (mass * (1 - _CONFIDENCE_SHARE + _CONFIDENCE_SHARE * one) for one in cells)
    return union([network.lattice(one) for network, one in zip(networks, masses, strict=True)])


def consensus(lattice: Lattice) -> Ints:
    labels = lattice.label[best_path(lattice, lattice.cost)]
    return labels[labels > END]


def closest_hypothesis(ballot: Ballot, weights: Floats, labels: Ints) -> int:
    """ConMBR (Sim et al. 2007): the fewest edits from the consensus; of equals, the weightiest."""
    return int(np.lexsort((-(ballot.shares @ weights), align_each(labels, ballot.sentences).distances))[0])


def _confidences(ballot: Ballot, lists: Sequence[NBest]) -> Floats | None:
    """A row for each hypothesis and a column for each position, the last being for no word."""
    if not any(one.confidences for one in lists):
        return None
    table = np.full((len(ballot.texts), ballot.sentences.lengths.max() + 1), _EMPTY_CONFIDENCE)
    for system, one in enumerate(lists):
        if one.confidences:
            row, (ends, values) = int(ballot.system.searchsorted(system)), np.array(one.confidences).T
            words = np.minimum(ends.searchsorted(list(accumulate(map(len, ballot.forms[row])))), len(ends) - 1)
            table[row, : len(words)] = values[words]
    return table
