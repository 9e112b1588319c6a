"""What OpenFst does for a lattice: composition and determinisation, with its columns carried through."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wfstmt import limits
from wfstmt.arrays import Floats, Ints
from wfstmt.indexing import number_keys
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.lattice import NO_FORM, Lattice
from wfstmt.lattice.ordering import NoPathError, sort_arcs
from wfstmt.lattice.paths import distances
from wfstmt.lattice.pruning import shrink_to_fit
from wfstmt.lattice.spelling import Spelling
from wfstmt.lattice.symbols import EPSILON
from wfstmt.lattice.table import ArcTable

if TYPE_CHECKING:
    import pynini

# A determinisation may have this many states, and this many more for each arc that it is given.
MAX_STATES, MAX_GROWTH = 50_000, 4
MAX_LITERAL_ARCS = 5_000_000
_DELTA = 1e-5
_WORD = "word of the arc"


def numbered_product(lattice: Lattice, machine: "pynini.Fst") -> ArcTable:
    """The composition, with the machine's costs alone. Its inputs are the lattice's rows, from 1."""
    import pynini

    numbered = np.append(np.arange(1, lattice.arcs + 1, dtype=np.int32), np.int32(0))
    rows_to_words = to_pynini(replace(lattice.table(), inputs=numbered, cost=np.zeros(len(numbered)), symbols=None))
    bare = machine.copy().set_input_symbols(None).set_output_symbols(None).arcsort("ilabel")
    return from_pynini(pynini.compose(rows_to_words, bare))


def compose(lattice: Lattice, machine: "pynini.Fst", name: str, *, best_only: bool = False) -> Lattice | None:
    """The lattice's paths through `machine`, whose costs become the feature `name`.

    The machine's labels are indices of `lattice.words`. With `best_only`, each path keeps only its best way
    through the machine for each output, and the result is None if that is too large to determinise.
    """
    product = numbered_product(lattice, machine)
    assert product.inputs is not None
    pairs = product.inputs.astype(np.int64) * len(lattice.words) + product.label
    size = len(lattice.words)
    if best_only:
        numbers, distinct = number_keys(np.append(0, pairs))
        determinized = _determinized(replace(product, label=numbers[1:], inputs=None))
        if determinized is None:
            return None
        product, pairs = determinized, distinct[determinized.label]
    kept, source, target, cost = _sorted(product)
    rows = (pairs[kept] // size - 1).astype(np.int32)
    label = (pairs[kept] % size).astype(np.int32)
    composed = lattice.with_features({}).take(rows, source, target)
    copied = rows >= 0
    same = copied & (composed.label == label)
    return composed.replace(
        label=label,
        cost=composed.cost * copied,
        features={**{key: column * copied for key, column in composed.features.items()}, name: -cost},
        form=None if composed.form is None else np.where(same, composed.form, np.int32(NO_FORM)),
    )


def compose_tokens(spelling: Spelling, acceptor: "pynini.Fst", name: str, *, best_only: bool = False) -> Lattice | None:
    """As `compose`, with an acceptor over a model's tokens. The result has the lattice's own words."""
    carrying = spelling.as_tokens.with_features({_WORD: spelling.lattice.label.astype(np.float64)})
    composed = compose(carrying, acceptor, name, best_only=best_only)
    if composed is None:
        return None
    features = dict(composed.features)
    label = features.pop(_WORD).astype(np.int32)
    return composed.replace(label=label, words=spelling.lattice.words, ids=spelling.lattice.ids, features=features)


def check_fst_size(size: int, what: str) -> None:
    limits.check_limit(size, MAX_LITERAL_ARCS, what, "prune the input, or leave out --engine fst and --save-fsts")


def is_deterministic(lattice: Lattice) -> bool:
    """Whether no state has two arcs for one word, and epsilons lead only to the end."""
    choices = lattice.source.astype(np.int64) * len(lattice.words) + lattice.label
    is_inner_epsilon = (lattice.label == EPSILON) & (lattice.target < lattice.states - 1)
    return not is_inner_epsilon.any() and len(number_keys(choices)[1]) == lattice.arcs


def minimized(lattice: Lattice) -> Lattice:
    """The smallest lattice with one path for each word sequence, at the cost of its best. Features are dropped."""
    return shrink_to_fit([lattice], lambda pruned: _best_of_each(pruned[0]), "determinisation")


def _best_of_each(lattice: Lattice) -> Lattice | None:
    # OpenFst's weights have 32 bits, so it gets the small differences from the best path.
    rest = distances(lattice, lattice.cost, backward=True)
    pushed = lattice.replace(cost=lattice.cost + rest[lattice.target] - rest[lattice.source])
    table = _determinized(replace(pushed.table(), symbols=None))
    if table is None:
        return None
    kept, source, target, cost = _sorted(table)
    label, form = table.label[kept], None
    if lattice.form is not None:
        form_of = np.full(len(lattice.words), NO_FORM, np.int32)
        form_of[lattice.label] = lattice.form
        form = form_of[label]
    cost = cost + rest[0] * (source == 0)
    return lattice.replace(source=source, target=target, label=label, cost=cost, features={}, form=form)


def _determinized(acceptor: ArcTable) -> ArcTable | None:
    import pynini

    limit = MAX_STATES + MAX_GROWTH * len(acceptor.label)
    result = pynini.determinize(to_pynini(acceptor).rmepsilon(delta=_DELTA), delta=_DELTA, nstate=limit)
    return from_pynini(result.minimize(delta=_DELTA)) if result.num_states() < limit - 1 else None


def _sorted(table: ArcTable) -> tuple[Ints, Ints, Ints, Floats]:
    if table.start < 0:
        raise NoPathError("no path is left")
    assert table.cost is not None
    kept, source, target = sort_arcs(table.source, table.target, table.states + 1, table.start, table.states)
    return kept, source, target, table.cost[kept]
