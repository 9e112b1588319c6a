"""Removing the epsilons that can go at no cost in arcs. OpenFst's removal would drop the feature columns."""

import numpy as np

from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.symbols import EPSILON


def without_lone_epsilons(lattice: Lattice) -> Lattice:
    """The same paths, where an epsilon that is a state's only way in, or out, has joined the arcs beyond it."""
    size = 0
    while size != (size := lattice.arcs):
        lattice = _folded(_folded(lattice, "source", "target"), "target", "source")
    return lattice


def _folded(lattice: Lattice, near_end: str, far_end: str) -> Lattice:
    near, far = getattr(lattice, near_end), getattr(lattice, far_end)
    is_lone = (lattice.label == EPSILON) & (np.bincount(far)[far] == 1)
    folded_by = np.full(lattice.states, -1)
    folded_by[far[is_lone]] = np.flatnonzero(is_lone)
    # Of several in a row, only the first goes now.
    folded_by[far[is_lone & (folded_by[near] >= 0)]] = -1
    epsilon = folded_by[near]
    moved = epsilon >= 0
    if not moved.any():
        return lattice
    features = {name: column + moved * column[epsilon] for name, column in lattice.features.items()}
    cost = lattice.cost + moved * lattice.cost[epsilon]
    ends = {near_end: np.where(moved, near[epsilon], near)}
    return lattice.replace(cost=cost, features=features, **ends).keep(folded_by[far] < 0)
