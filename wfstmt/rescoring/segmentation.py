"""The phrasal segmentation model (Blackwood, de Gispert and Byrne 2008)."""

from typing import TYPE_CHECKING

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.counts.phrases import NO_PHRASE, PhraseBigram
from wfstmt.files import PathLike
from wfstmt.indexing import group_by, joined_columns, ranges
from wfstmt.lattice.best_ways import best_ways
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.composition import MAX_LITERAL_ARCS, compose_tokens, numbered_product
from wfstmt.lattice.contexts import gram_symbols
from wfstmt.lattice.expansion import Grams, expand, try_expanding
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import chains
from wfstmt.lattice.spelling import Spelling
from wfstmt.lattice.symbols import BEGIN, END, symbol_table
from wfstmt.lattice.table import ArcTable
from wfstmt.rescoring.model import Context, TokenModel

if TYPE_CHECKING:
    import pynini


class SegmentationModel(TokenModel):
    """Scores a path by its best segmentation into phrases, and a list's hypothesis by the sum over all."""

    def __init__(self, path: PathLike) -> None:
        self.bigram = PhraseBigram(path)
        self._order = max(self.bigram.order, 2)

    def split(self, text: str, context: Context) -> list[str]:
        return self.bigram.tokenizer.words(text)

    def on_arcs(self, spelling: Spelling, name: str, context: Context, is_list: bool) -> Lattice | None:
        expansion = try_expanding(spelling.lattice, self._order, spelling.label)
        if expansion is None or (not is_list and len(expansion.row) > MAX_LITERAL_ARCS // 10):
            return None
        table = self._table(expansion.grams, spelling.tokens)
        assert table.inputs is not None
        table.label, table.inputs = table.inputs, None
        if is_list or context.is_literal:
            return compose_tokens(spelling, to_pynini(table), name, best_only=not is_list)
        return best_ways(spelling.lattice, numbered_product(spelling.as_tokens, to_pynini(table)), name)

    def machine(self, spelling: Spelling, context: Context) -> "pynini.Fst":
        """The transducer from words to phrases, composed with the phrase bigram."""
        grams = expand(spelling.as_tokens, self._order).grams
        table = self._table(grams, spelling.tokens)
        table.input_symbols = symbol_table(spelling.tokens)
        table.symbols = gram_symbols(grams, spelling.tokens, np.unique(table.label))
        return to_pynini(table)

    def phrases(self, text: str) -> list[str]:
        """The best segmentation of a line."""
        import pynini

        lattice = chains([self.bigram.tokenizer.words(text)])
        grams = expand(lattice, self._order).grams
        machine = to_pynini(self._table(grams, list(lattice.words))).arcsort("ilabel")
        best = from_pynini(pynini.shortestpath(pynini.compose(lattice.fst, machine)).topsort())
        return [" ".join(lattice.words[w] for w in grams.labels(node)) for node in best.label if node > END]

    def _table(self, grams: Grams, tokens: list[str]) -> ArcTable:
        """A state after each phrase, and one for each unfinished phrase after each that can precede it.

        A phrase is output, and paid for, on its last word. State 0 is the start, and `1 + n` follows `nodes[n]`.
        """
        nodes, ids, first = self._prefixes(grams, tokens)
        is_phrase = (ids != NO_PHRASE) | (grams.order[nodes] == 1)
        is_open = np.isin(nodes, grams.prefix[nodes])
        # Two phrases can be neighbours only if the lattice has the bigram across their joint.
        joints, phrases = grams.levels[1], np.flatnonzero(is_phrase)
        ending, joint = _matching(grams.word[nodes[phrases]], grams.prefix[joints], len(tokens))
        after, pair = _matching(first, grams.word[joints][joint], len(tokens))
        before, node = phrases[ending[pair]], nodes[after]
        opening = np.flatnonzero(is_open[after])
        closing = np.flatnonzero(is_phrase[after])
        inner = np.sort(before[opening] << 32 | node[opening])

        def state_of(before: Longs, node: Ints) -> Longs:
            return np.where(node > 0, 1 + len(nodes) + inner.searchsorted(before << 32 | node), 1 + before)

        origin = state_of(before, grams.prefix[node])
        word = grams.word[node]
        states = 1 + len(nodes) + len(inner)
        source, target, inputs, label = joined_columns(
            [[0, END], origin[opening], origin[closing]],
            [[BEGIN, states], state_of(before[opening], node[opening]), 1 + after[closing]],
            [[BEGIN, 0], word[opening], word[closing]],
            [[BEGIN, 0], 0 * opening, node[closing]],
        )
        scores = self.bigram.log_probabilities(ids[before[closing]], ids[after[closing]])
        return ArcTable(states, 0, source, target, label, np.append(np.zeros(2 + len(opening)), -scores), inputs)

    def _prefixes(self, grams: Grams, tokens: list[str]) -> tuple[Ints, Ints, Ints]:
        """The lattice's n-grams that are or begin phrases, words first: their nodes, phrase ids and first words."""
        found, _ = self.bigram.find(grams, tokens)
        ids, first = np.zeros(len(grams), np.int32), grams.word.copy()
        for level, nodes in enumerate(grams.levels[: self.bigram.order], 1):
            ids[nodes] = self.bigram.phrase_ids(level, found[nodes])
            first[nodes] = first[grams.prefix[nodes]] if level > 1 else first[nodes]
        is_used = (grams.order == 1) | ((first != BEGIN) & (grams.word != END) & (ids != NO_PHRASE))
        for nodes in grams.levels[:0:-1]:
            is_used[grams.prefix[nodes[is_used[nodes]]]] = True
        chosen = np.flatnonzero(is_used).astype(np.int32)
        return chosen, ids[chosen], first[chosen]


def _matching(keys: Ints, wanted: Ints, size: int) -> tuple[Ints, Ints]:
    """All pairs of an index of `keys` and an index of `wanted` that hold the same value."""
    order, starts = group_by(keys, size)
    lengths = np.diff(starts)[wanted]
    return order[ranges(starts[wanted], lengths)], np.repeat(np.arange(len(wanted), dtype=np.int32), lengths)
