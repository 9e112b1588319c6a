"""The n-gram context transducer of a lattice, as a pynini machine."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.indexing import number_keys
from wfstmt.lattice.binary import to_pynini
from wfstmt.lattice.expansion import Expansion, Grams
from wfstmt.lattice.symbols import END, symbol_table
from wfstmt.lattice.table import ArcTable

if TYPE_CHECKING:
    import pynini


def context_machine(
    expansion: Expansion, words: Sequence[str], cost: Floats, outputs: Ints | None = None, arc_type: str = "standard"
) -> "pynini.Fst":
    """A deterministic machine with a state for each history in the lattice, and an arc for each n-gram.

    `cost` and `outputs` are by n-gram node, and outputs are nodes too. Without them it is an acceptor.
    """
    grams = expansion.grams
    gram, arc = np.unique(expansion.gram, return_index=True)
    gram, arc = gram[gram > 0], arc[gram > 0]
    word, ended = grams.word[gram], len(grams)
    after = np.where(word == END, ended, expansion.context[expansion.target[arc]])
    states, distinct = number_keys(np.concatenate([[0], expansion.context[expansion.source[arc]], [ended], after]))
    source = states[1 : len(arc) + 2]
    target = np.append(states[len(arc) + 2 :], np.int32(len(distinct)))
    label, symbols = np.append(word, np.int32(0)), symbol_table(words)
    table = ArcTable(len(distinct), 0, source, target, label, np.append(cost[gram], 0.0), symbols=symbols)
    if outputs is not None:
        table.inputs, table.label = label, np.append(outputs[gram], np.int32(0))
        table.input_symbols = symbols
        table.symbols = gram_symbols(grams, words, np.unique(table.label))
    return to_pynini(table, arc_type)


def gram_symbols(grams: Grams, words: Sequence[str], nodes: Ints) -> dict[int, str]:
    """Names for these nodes as labels. The number keeps apart n-grams whose words join alike."""
    symbols = symbol_table(words)
    named = {node: "_".join(symbols[label] for label in grams.labels(node)) for node in nodes.tolist()}
    return {0: symbols[0]} | {node: f"{name}#{node}" for node, name in named.items() if node}
