"""A user's own grammar over words."""

import os
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from wfstmt.errors import DataError, located, log
from wfstmt.files import PathLike, open_binary
from wfstmt.indexing import joined_columns
from wfstmt.lattice.binary import Cursor, from_pynini, read_table, to_pynini
from wfstmt.lattice.composition import compose
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.ordering import NoPathError
from wfstmt.lattice.pruning import shrink_to_fit
from wfstmt.lattice.segment import Segment, as_lattice, as_list
from wfstmt.lattice.symbols import BEGIN, END, EPSILON, RESERVED, symbol_table, unescape
from wfstmt.lattice.table import ArcTable
from wfstmt.rescoring.model import Context

if TYPE_CHECKING:
    import pynini

OTHER = "<other>"
_WILDCARD = -1


class Grammar:
    """An acceptor or transducer whose symbol table names words, without the sentence boundaries.

    The symbol `<other>` stands for any word that the input table lacks; on both sides of an arc, for the same
    word. A path keeps its best way through the grammar, whose cost becomes the feature.
    """

    def __init__(self, grammar: "PathLike | pynini.Fst") -> None:
        with located(grammar if isinstance(grammar, str | os.PathLike) else "the grammar"):
            if isinstance(grammar, str | os.PathLike):
                with open_binary(grammar) as stream:
                    self.table = table = read_table(Cursor(stream.read()))
            else:
                self.table = table = from_pynini(grammar)
            assert table.inputs is not None
            sides = (
                (table.inputs, table.input_symbols or table.symbols),
                (table.label, table.symbols or table.input_symbols),
            )
            self.sides = []
            for labels, symbols in sides:
                if not symbols or not set(labels.tolist()) <= {EPSILON, *symbols}:
                    raise DataError("a grammar needs a symbol table that names all its labels; attach one")
                distinct, numbers = np.unique(labels, return_inverse=True)
                self.sides.append(([symbols[label] if label else None for label in distinct.tolist()], numbers))
            self.known = set(map(unescape, (sides[0][1] or {}).values())) - {OTHER, *RESERVED}
            if table.start < 0 or table.cost is None or not (table.cost > -np.inf).all():
                raise DataError("a grammar needs a start state and plain weights that are not NaN")

    def add(self, segment: Segment, name: str, context: Context) -> Segment:
        lattice = as_lattice(segment, context.tokenizer)
        outputs = (unescape(symbol) for symbol in self.sides[1][0] if symbol not in (None, OTHER) and symbol)
        words = [*RESERVED, *dict.fromkeys([*lattice.words[END + 1 :], *outputs])]
        lattice = lattice.replace(words=words, ids=None)
        machine = self.machine(words)
        context.keep(name, lambda: machine)
        try:
            kept = shrink_to_fit([lattice], lambda one: compose(one[0], machine, name, best_only=True), name)
        except NoPathError:
            log.warning("the grammar leaves no path, so the first pass's output stands")
            first = as_list(segment, 1)
            return first.with_features({name: np.zeros(1)})
        return replace(as_list(kept, len(segment)), sparse=segment.sparse) if isinstance(segment, NBest) else kept

    def fst(self, lattice: Lattice) -> "pynini.Fst":
        return self.machine(list(lattice.words))

    def machine(self, words: list[str]) -> "pynini.Fst":
        """The grammar over the labels of `words`, between the boundaries, with `<other>` spelled out."""
        table, absent = self.table, len(words)
        assert table.cost is not None
        label_of = {word: label for label, word in enumerate(words) if label > END}

        def label(symbol: str | None) -> int:
            if symbol is None:
                return EPSILON
            return _WILDCARD if symbol == OTHER else label_of.get(unescape(symbol), absent)

        inputs, outputs = (np.array(list(map(label, symbols)), np.int64)[numbers] for symbols, numbers in self.sides)
        others = np.array([label for word, label in label_of.items() if word not in self.known], np.int64)
        plain = np.flatnonzero((inputs >= 0) & (outputs >= 0) & (inputs < absent) & (outputs < absent))
        wild = np.flatnonzero((inputs == _WILDCARD) & (outputs < absent))
        rows = np.append(plain, np.repeat(wild, len(others)))
        read = np.append(inputs[plain], np.tile(others, len(wild)))
        written = np.where(outputs[rows] == _WILDCARD, read, outputs[rows])
        is_final = table.target[rows] == table.states
        final, start = table.states, table.states + 1
        source, target, reads, writes = joined_columns(
            [table.source[rows], [start, final]],
            [table.target[rows], [table.start, start + 1]],
            [np.where(is_final, END, read), [BEGIN, EPSILON]],
            [np.where(is_final, END, written), [BEGIN, EPSILON]],
        )
        cost, symbols = np.append(table.cost[rows], [0, 0]), symbol_table(words)
        return to_pynini(ArcTable(start + 1, start, source, target, writes, cost, reads, {}, symbols, symbols))
