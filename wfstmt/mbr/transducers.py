"""Lattice MBR by literal composition: the path-counting transducers of Blackwood, de Gispert and Byrne (2010).

pynini has no rho arcs, so a counting transducer is quadratic in the n-grams, and sizes are limited.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import pynini

from wfstmt.arrays import Floats, Ints
from wfstmt.indexing import joined_columns, sums_by
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.composition import check_fst_size, compose
from wfstmt.lattice.contexts import context_machine, gram_symbols
from wfstmt.lattice.expansion import Expansion, expand
from wfstmt.lattice.paths import best_path
from wfstmt.lattice.table import ArcTable
from wfstmt.mbr.lattices import ORDERS, LatticeMbr, LinearBleu

_DELTA, _TINY = 1e-12, 1e-300


def mapping_transducer(expansion: Expansion, order: int) -> pynini.Fst:
    """From words to the labels of the n-grams of `order` that they end. The expansion is of that order."""
    grams = expansion.grams
    outputs = np.arange(len(grams), dtype=np.int32) * (grams.order == order)
    return context_machine(expansion, expansion.lattice.words, np.zeros(len(grams)), outputs, "log64")


def counting_transducer(labels: Ints, side: Literal["left", "right"] = "left") -> pynini.Fst:
    """Maps a sequence to each distinct label in it, once: by its first occurrence, or by its last."""
    size = len(labels)
    own = np.arange(size) + 2
    free = np.ones(size, np.int64)
    zeros = np.zeros(size, np.int64)
    waiting, other = np.nonzero(~np.eye(size, dtype=np.bool_))
    # From the left: guess a label, wait for it, then loop on anything. The right one is its reverse.
    source, target, inputs, outputs = joined_columns(
        [zeros, own[waiting], own, free, [1]],
        [own, own[waiting], free, free, [size + 2]],
        [zeros, labels[other], labels, labels, [0]],
        [zeros, 0 * other, labels, zeros, [0]],
    )
    left = to_pynini(ArcTable(size + 2, 0, source, target, outputs, np.zeros(len(source)), inputs), "log64")
    return (left if side == "left" else pynini.reverse(left)).arcsort("ilabel")


def gain_automaton(expansion: Expansion, order: int, gains: Floats) -> pynini.Fst:
    """An acceptor that charges the negated gain of each n-gram of `order`."""
    return context_machine(expansion, expansion.lattice.words, -gains * (expansion.grams.order == order))


def decode_literally(
    mbr: LatticeMbr, transitions: Floats, gain: LinearBleu
) -> tuple[str, Floats, dict[str, pynini.Fst]]:
    """The output, the posteriors by node of `mbr.grams`, and the machines that gave them."""
    lattice, barred = mbr.lattice, mbr.barred
    evidence = to_pynini(lattice.replace(cost=-np.log(np.maximum(transitions, _TINY))).table(), "log64")
    hypotheses = lattice.replace(cost=np.zeros(lattice.arcs), features={}).keep(barred == 0)
    machines, posteriors = {"evidence": evidence}, np.zeros(len(mbr.grams))
    for order, level in zip(range(1, ORDERS + 1), mbr.grams.levels, strict=False):
        check_fst_size(len(level) * max(len(level), len(mbr.expansion.row)), "arcs in path counting")
        expansion = expand(lattice, order)
        nodes = expansion.grams.levels[order - 1]
        names = gram_symbols(expansion.grams, lattice.words, nodes)
        mapping = mapping_transducer(expansion, order).arcsort("ilabel")
        counting = to_pynini(
            replace(from_pynini(counting_transducer(nodes)), symbols=names, input_symbols=names), "log64"
        )
        mapped = pynini.compose(evidence, mapping).project("output").set_output_symbols(None)
        found = _output_posteriors(pynini.compose(mapped, counting.arcsort("ilabel")), len(expansion.grams))
        node_of = {mbr.grams.labels(node): node for node in level.tolist()}
        posteriors[[node_of[expansion.grams.labels(node)] for node in nodes.tolist()]] = found[nodes]
        automaton = gain_automaton(expansion, order, gain.gains(expansion.grams.order, found))
        hypotheses = compose(hypotheses, automaton, f"gain{order}") or hypotheses
        machines |= {f"mapping{order}": mapping, f"counting{order}": counting, f"gain{order}": automaton}
    total = sum(column for name, column in hypotheses.features.items() if name.startswith("gain"))
    return hypotheses.text(best_path(hypotheses, -np.asarray(total))), posteriors, machines


def _output_posteriors(counted: pynini.Fst, size: int) -> Floats:
    """The total probability of the paths that write each label."""
    table = from_pynini(counted)
    assert table.cost is not None
    forward, backward = np.full((2, table.states + 1), np.inf)
    for side, reverse in ((forward, False), (backward, True)):
        found = pynini.shortestdistance(counted, delta=_DELTA, reverse=reverse)
        side[: len(found)] = list(map(float, found))
    mass = np.exp(-forward[table.source] - table.cost - backward[table.target])
    return sums_by(table.label, mass * (table.label > 0), size)
