"""Pruning, by a beam or to make a lattice small enough for an exact algorithm."""

from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.errors import DataError, log
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import arc_posteriors, best_path, regrets, transition_probabilities

Outcome = TypeVar("Outcome")
_TYPICAL_REGRET = 3.0
_ROUNDING = 1e-6


def prune(lattice: Lattice, beam: float) -> Lattice:
    """Keep the arcs that lie on a path within `beam` of the best."""
    chosen = regrets(lattice, lattice.cost) <= beam + _ROUNDING
    chosen[best_path(lattice, lattice.cost)] = True
    return lattice.keep(chosen)


def scale_for(regret: Floats) -> float:
    """The scale under which the median alternative is e^-3 times as likely as the best."""
    behind = regret[regret > _ROUNDING]
    return _TYPICAL_REGRET / float(np.median(behind)) if len(behind) else 1.0


def natural_scale(lattice: Lattice) -> float:
    return scale_for(regrets(lattice, lattice.cost))


def shrink_to_fit(
    lattices: Sequence[Lattice], attempt: Callable[[Sequence[Lattice]], Outcome | None], task: str
) -> Outcome:
    """Call `attempt` until it does not return None, dropping the least probable arcs in between."""
    before = size = sum(lattice.arcs for lattice in lattices)
    while (outcome := attempt(lattices)) is None:
        lattices = [_without_least_probable(lattice) for lattice in lattices]
        if size == (size := sum(lattice.arcs for lattice in lattices)):
            raise DataError(f"too large for {task}, even as a single path; split the segment")
    if size < before:
        log.warning(f"too dense for exact {task}: pruned by posterior from {before:,} arcs to {size:,}")
    return outcome


def _without_least_probable(lattice: Lattice) -> Lattice:
    transitions = transition_probabilities(lattice, natural_scale(lattice) * lattice.cost)
    # Equal posteriors are told apart at random, or one end of a uniform network would lose all of its arcs.
    jitter = 1 + 1e-9 * np.random.default_rng(0).random(lattice.arcs)
    posteriors = arc_posteriors(lattice, transitions) * jitter
    chosen = np.zeros(lattice.arcs, np.bool_)
    chosen[best_path(lattice, lattice.cost)] = True
    if not chosen.all():
        chosen |= posteriors > np.quantile(posteriors[~chosen], 0.35)
    return lattice.keep(chosen)
