"""The union of lattices, whose word maps may differ."""

from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.lattice.lattice import NO_FORM, Lattice
from wfstmt.lattice.symbols import EPSILON, RESERVED


def union(lattices: Sequence[Lattice]) -> Lattice:
    """One lattice with the paths and costs of all, and no features. Its rows are laid out as `joined` does."""
    if len(lattices) == 1:
        return lattices[0]
    vocabulary: dict[str, int] = {}
    sources, targets, labels, forms, finals = [], [], [], [], []
    first, all_forms = 1, list[str]()
    for part in lattices:
        relabel = [0, 1, 2, *(vocabulary.setdefault(word, len(vocabulary) + 3) for word in part.words[3:])]
        form = np.full(part.arcs, NO_FORM) if part.form is None else part.form
        sources.append(np.append(0, part.source + first))
        targets.append(np.append(first, part.target + first))
        labels.append(np.append(EPSILON, np.array(relabel)[part.label]))
        forms.append(np.append(NO_FORM, np.where(form == NO_FORM, NO_FORM, form + len(all_forms))))
        all_forms += part.forms
        first += part.states
        finals.append(first - 1)

    def column(parts: Sequence[Ints], exits: int | list[int]) -> Ints:
        return np.concatenate([*parts, np.broadcast_to(exits, len(finals))], dtype=np.int32)

    return Lattice.assemble(
        column(sources, finals),
        column(targets, first),
        column(labels, EPSILON),
        [*RESERVED, *vocabulary],
        cost=joined([part.cost for part in lattices], [0.0] * len(lattices), 0.0),
        form=column(forms, NO_FORM) if all_forms else None,
        forms=all_forms,
    )


def joined(columns: Sequence[Floats], entries: Sequence[float] | Floats, leaving: float) -> Floats:
    """A column for a union: each lattice's entry arc and its own arcs, then all the arcs that leave them."""
    if len(columns) == 1:
        return columns[0]
    pieces = [np.append(entry, column) for entry, column in zip(entries, columns, strict=True)]
    return np.concatenate([*pieces, np.full(len(columns), leaving)])
