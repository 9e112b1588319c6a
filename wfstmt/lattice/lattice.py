"""The lattice type."""

import copy
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from wfstmt.arrays import Bools, Floats, Ints
from wfstmt.errors import DataError
from wfstmt.indexing import number_keys
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.ordering import NoPathError, boundary_arcs, sort_arcs
from wfstmt.lattice.symbols import BEGIN, END, EPSILON, HIFST_EPSILONS, RESERVED, symbol_table, unescape
from wfstmt.lattice.table import TOTAL, ArcTable

if TYPE_CHECKING:
    import pynini

NO_FORM = -1


class Lattice:
    """An acyclic acceptor of translations, as a table of arcs. Treat it as immutable.

    State 0 is the start and the last state is the only final one. Every state lies on a path, every arc
    leads to a higher state, and the arcs are sorted by target. Every path opens with `<s>` and closes with
    `</s>`. Epsilons, and several paths with the same words, are allowed.

    Attributes:
        source, target, label: Each arc's states, and its index in `words`.
        words: Epsilon, `<s>` and `</s>`, then the words, each once.
        cost: Each arc's total, lower being better. It is 0 until the lattice is `scored`.
        features: Named columns of natural-log scores or counts, higher being better.
        weights: The weights that made `cost` from `features`, where wfstmt did so.
        form, forms: Each arc's index in the list of surface forms, or NO_FORM. None if no arc has one.
        ids: The label that each word had in its file, if it had one.
    """

    source: Ints
    target: Ints
    label: Ints
    words: Sequence[str]
    cost: Floats
    features: Mapping[str, Floats] = {}
    weights: Mapping[str, float] = {}
    scored: bool = True
    form: Ints | None = None
    forms: Sequence[str] = ()
    ids: Sequence[int] | None = None

    def __init__(self, fst: "pynini.Fst | ArcTable", symbols: Mapping[int, str] | None = None) -> None:
        """Check, trim and sort a machine. Its words are on the output side, named by its own symbol table,
        else by `symbols`, else by their numbers."""
        table = fst if isinstance(fst, ArcTable) else from_pynini(fst)
        rows, self.source, self.target = _usable_arcs(table)
        self.scored = table.cost is not None
        self.cost = np.zeros(len(rows)) if table.cost is None else table.cost[rows]
        self.features = {name: column[rows] for name, column in table.features.items()}
        self._name_labels(table.label[rows], symbols if table.symbols is None else table.symbols)

    def _name_labels(self, labels: Ints, symbols: Mapping[int, str] | None) -> None:
        numbers, distinct = number_keys(labels)
        ids = distinct.tolist()
        names = [_symbol(label, symbols) for label in ids]
        roles = np.array([_role(*pair, symbols) for pair in zip(ids, names, strict=True)], np.int32)[numbers]
        boundaries = boundary_arcs(self.source, self.target, roles)
        is_word = roles != EPSILON if boundaries is None else (roles != EPSILON) & ~boundaries
        vocabulary: dict[str, int] = {}
        labels_of = np.zeros(len(ids), np.int32)
        word_ids = [EPSILON, BEGIN, END]
        for number in np.flatnonzero(np.bincount(numbers[is_word])).tolist():
            labels_of[number] = vocabulary.setdefault(unescape(names[number]), len(word_ids))
            if labels_of[number] == len(word_ids):
                word_ids.append(ids[number])
        self.words = [*RESERVED, *vocabulary]
        self.label = np.where(is_word, labels_of[numbers], roles)
        self.ids = word_ids if min(word_ids[3:], default=3) > END else None
        if boundaries is None:
            final = self.target[-1] if len(self.target) else 0
            self.source = _enclosed(self.source + 1, 0, final + 1)
            self.target = _enclosed(self.target + 1, 1, final + 2)
            self.label = _enclosed(self.label, BEGIN, END)
            self.cost = _enclosed(self.cost, 0, 0)
            self.features = {name: _enclosed(column, 0, 0) for name, column in self.features.items()}

    @classmethod
    def assemble(cls, source: Ints, target: Ints, label: Ints, words: Sequence[str], **rest: Any) -> "Lattice":
        """A lattice from columns that already keep the class's promises."""
        lattice = object.__new__(cls)
        vars(lattice).update(source=source, target=target, label=label, words=words, **rest)
        return lattice

    def replace(self, **attributes: Any) -> "Lattice":
        lattice = copy.copy(self)
        vars(lattice).pop("fst", None)
        vars(lattice).update(attributes)
        return lattice

    def take(self, rows: Ints, source: Ints, target: Ints) -> "Lattice":
        """The lattice whose arcs copy these rows, between new states."""
        return self.replace(
            source=source,
            target=target,
            label=self.label.take(rows),
            cost=self.cost.take(rows),
            features={name: column.take(rows) for name, column in self.features.items()},
            form=None if self.form is None else self.form.take(rows),
        )

    def keep(self, chosen: Bools) -> "Lattice":
        """The lattice of the paths that use only the chosen arcs."""
        rows = np.flatnonzero(chosen)
        kept, source, target = sort_arcs(self.source[rows], self.target[rows], self.states, 0, self.states - 1)
        return self.take(rows[kept].astype(np.int32), source, target)

    def with_features(self, added: Mapping[str, Floats]) -> "Lattice":
        return self.replace(features={**self.columns, **added})

    @property
    def columns(self) -> Mapping[str, Floats]:
        """The features, where a lone total is `in.score`."""
        return self.features or {TOTAL: -self.cost}

    @property
    def states(self) -> int:
        return int(self.target[-1]) + 1

    @property
    def arcs(self) -> int:
        return len(self.label)

    def text(self, path: Ints) -> str:
        """The translation on these rows: surface forms where there are any, else words between spaces."""
        labels = self.label[path]
        if self.form is None:
            return " ".join([self.words[label] for label in labels[labels > END].tolist()])
        pieces: list[str] = []
        for label, form in zip(labels.tolist(), self.form[path].tolist(), strict=True):
            if form != NO_FORM:
                pieces.append(self.forms[form])
            elif label > END:
                pieces.append(" " * bool(pieces) + self.words[label])
        return "".join(pieces)

    def table(self, ids: Sequence[int] | None = None) -> ArcTable:
        """The arcs with one final row, labelled by `ids` (by default the words' indices) and named."""
        symbols = symbol_table(self.words, ids)
        source = np.append(self.source, np.int32(self.states - 1))
        target = np.append(self.target, np.int32(self.states))
        label = np.array(list(symbols), np.int32)[np.append(self.label, EPSILON)]
        return ArcTable(self.states, 0, source, target, label, np.append(self.cost, 0.0), symbols=symbols)

    @cached_property
    def fst(self) -> "pynini.Fst":
        """The lattice as a standard acceptor with a symbol table, its weights being the costs."""
        return to_pynini(self.table(self.ids))

    def _repr_svg_(self) -> str | None:
        """How a notebook shows a small lattice."""
        from wfstmt.lattice.drawing import MAX_ARCS, Drawing

        return Drawing.of(self).svg() if self.arcs <= MAX_ARCS and shutil.which("dot") else None

    def __repr__(self) -> str:
        return f"<Lattice of {self.states} states and {self.arcs} arcs, with features {list(self.columns)}>"


def _usable_arcs(table: ArcTable) -> tuple[Ints, Ints, Ints]:
    """The rows on a path of finite cost, sorted, with their new ends."""
    if table.start < 0:
        raise NoPathError("the machine is empty; decode the segment again")
    cost = -table.features.get(TOTAL, np.zeros(len(table.label))) if table.cost is None else table.cost
    columns = {"the weight": cost, **table.features}
    if not all(np.isfinite(column).all() for column in columns.values()):
        possible = np.flatnonzero(cost != np.inf)
        for name, column in columns.items():
            for row in possible[~np.isfinite(column[possible])][:1]:
                raise DataError(f"{name} at state {table.source[row]} is {column[row]}; scores must be finite")
        features = {name: column[possible] for name, column in table.features.items()}
        ends = {name: getattr(table, name)[possible] for name in ("source", "target", "label")}
        rows, source, target = _usable_arcs(replace(table, **ends, cost=cost[possible], features=features))
        return possible[rows].astype(np.int32), source, target
    rows, source, target = sort_arcs(table.source, table.target, table.states + 1, table.start, table.states)
    lone_final = len(rows) == 1 or target[-2] < target[-1]
    if lone_final and table.label[rows[-1]] == EPSILON and not any(c[rows[-1]] for c in columns.values()):
        return rows[:-1], source[:-1], target[:-1]
    return rows, source, target


def _symbol(label: int, symbols: Mapping[int, str] | None) -> str:
    if label < 0:
        raise DataError(f"there is a negative label, {label}; the file is damaged")
    if symbols is None or label == EPSILON or label in HIFST_EPSILONS:
        return str(label)
    if label not in symbols and label > END:
        raise DataError(f"label {label} is not in the word map; give the map that the lattice was made with")
    return symbols[label] if label in symbols else RESERVED[label]


def _role(label: int, name: str, symbols: Mapping[int, str] | None) -> int:
    """The reserved label that this one may stand for, or a higher number for an ordinary word."""
    if label == EPSILON or label in HIFST_EPSILONS:
        return EPSILON
    return min(label, 3) if symbols is None else {"<s>": BEGIN, "</s>": END}.get(name, 3)


def _enclosed(column: Any, first: Any, last: Any) -> Any:
    return np.concatenate([[first], column, [last]]).astype(column.dtype)
