"""A lattice seen through a model's own tokenisation and casing."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from wfstmt.arrays import Ints
from wfstmt.indexing import ranges, starts_of
from wfstmt.lattice.lattice import NO_FORM, Lattice
from wfstmt.lattice.ordering import sort_arcs
from wfstmt.lattice.symbols import EPSILON, RESERVED


@dataclass(frozen=True)
class Spelling:
    """`lattice` has an epsilon arc after a word for each further token in it. `label` is each arc's token."""

    lattice: Lattice
    label: Ints
    tokens: list[str]

    @property
    def as_tokens(self) -> Lattice:
        return self.lattice.replace(label=self.label, words=self.tokens, ids=None)


def spell(lattice: Lattice, split: Callable[[str], list[str]] | None) -> Spelling:
    """Split each word into tokens. With None, the words are the tokens."""
    if split is None:
        return Spelling(lattice, lattice.label, list(lattice.words))
    numbers: dict[str, int] = {}
    spellings = [[0], [1], [2]]
    for word in lattice.words[3:]:
        spellings.append([numbers.setdefault(token, len(numbers) + 3) for token in split(word)] or [EPSILON])
    tokens = [*RESERVED, *numbers]
    lengths = np.array(list(map(len, spellings)))
    flat = np.array([token for spelling in spellings for token in spelling], np.int32)
    if len(flat) == len(spellings):
        return Spelling(lattice, flat.take(lattice.label), tokens)
    pieces = lengths[lattice.label]
    rows = np.repeat(np.arange(lattice.arcs, dtype=np.int32), pieces)
    starts = starts_of(pieces)
    source = lattice.states + np.arange(len(rows), dtype=np.int32)
    target, is_first = source + 1, np.zeros(len(rows), np.bool_)
    source[starts[:-1]], target[starts[1:] - 1], is_first[starts[:-1]] = lattice.source, lattice.target, True
    order, source, target = sort_arcs(source, target, lattice.states + len(rows), 0, lattice.states - 1)
    longer, own = lattice.take(rows[order], source, target), is_first[order]
    longer = longer.replace(
        label=longer.label * own,
        cost=longer.cost * own,
        features={name: column * own for name, column in longer.features.items()},
        form=None if longer.form is None else np.where(own, longer.form, np.int32(NO_FORM)),
    )
    return Spelling(longer, flat[ranges(starts_of(lengths)[lattice.label], pieces)][order], tokens)
