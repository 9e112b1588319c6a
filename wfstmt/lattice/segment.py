"""What every stage takes: one segment's lattice or list."""

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.paths import arc_posteriors, best_path, transition_probabilities
from wfstmt.lattice.pruning import natural_scale, prune, scale_for
from wfstmt.lattice.shortest import n_best
from wfstmt.text.tokenizer import Tokenizer

Segment = Lattice | NBest


def as_lattice(segment: Segment, tokenizer: Tokenizer) -> Lattice:
    return segment if isinstance(segment, Lattice) else segment.lattice(tokenizer)


def as_list(segment: Segment, size: int | None, default: int = 1000) -> NBest:
    """The `size` best hypotheses. Without a size, a whole list or the `default` best of a lattice."""
    if isinstance(segment, Lattice):
        return n_best(segment, size or default)
    if size is None or size >= len(segment):
        return segment
    return segment.take(np.argsort(segment.cost, kind="stable")[:size].astype(np.int32))


def pruned(segment: Segment, beam: float) -> Segment:
    if isinstance(segment, Lattice):
        return prune(segment, beam)
    return segment.take(np.flatnonzero(segment.cost <= segment.cost.min() + beam).astype(np.int32))


def best_text(segment: Segment) -> str:
    """The hypothesis of least cost; of equal ones in a list, the first."""
    if isinstance(segment, Lattice):
        return segment.text(best_path(segment, segment.cost))
    return segment.texts[int(segment.cost.argmin())]


def default_scale(segment: Segment) -> float:
    """A posterior scale from the segment's own costs, since decoders' ranges differ a hundredfold."""
    if isinstance(segment, Lattice):
        return natural_scale(segment)
    return scale_for(segment.cost - segment.cost.min())


def list_posteriors(hypotheses: NBest, scale: float | None) -> Floats:
    """Probabilities in proportion to exp(-scale × cost)."""
    return row_posteriors(hypotheses, (default_scale(hypotheses) if scale is None else scale) * hypotheses.cost)


def row_posteriors(segment: Segment, cost: Floats) -> Floats:
    """The probability of each arc or hypothesis, where a path's is in proportion to exp(-cost)."""
    if isinstance(segment, Lattice):
        return arc_posteriors(segment, transition_probabilities(segment, cost))
    mass = np.exp(cost.min() - cost)
    return mass / mass.sum()
