"""The phrasal segmentation model (Blackwood, de Gispert and Byrne 2008)."""

from typing import TYPE_CHECKING

import numpy as np

from wfstmt.arrays import Ints
from wfstmt.counts.phrases import NO_PHRASE, PhraseBigram
from wfstmt.files import PathLike
from wfstmt.indexing import group_by, joined_columns, ranges, starts_of
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.composition import MAX_LITERAL_ARCS, compose_tokens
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
    """Scores a path by its best segmentation into phrases, and a list's hypothesis by the sum over all.

    Both engines compose with the machine: it has no failure arcs, so OpenFst does this well.
    """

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
        return compose_tokens(spelling, to_pynini(table), name, best_only=not is_list)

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
        """A chain of states for each phrase, entered on its first word from each phrase that can precede it."""
        nodes, ids, spelled = self._phrases(grams, tokens)
        length = grams.order[nodes]
        chain = starts_of(length) + 1
        first, last, ends = spelled[:, 0], grams.word[nodes], chain[1:] - 1
        # Two phrases can be neighbours only if the lattice has the bigram across their joint.
        joints = grams.levels[1]
        before, joint = _matching(last, grams.prefix[joints], len(tokens))
        after, pair = _matching(first, grams.word[joints][joint], len(tokens))
        before = before[pair]
        inner, place = np.repeat(np.arange(len(nodes)), length - 1), ranges(np.ones_like(length), length - 1)
        begin, end, states = BEGIN - 1, END - 1, int(chain[-1])
        source, target, inputs, label = joined_columns(
            [[0, ends[end]], ends[before], chain[inner] + place - 1],
            [[ends[begin], states], chain[after], chain[inner] + place],
            [[BEGIN, 0], first[after], spelled[inner, place]],
            [[BEGIN, 0], nodes[after], 0 * inner],
        )
        cost = np.concatenate([[0, 0], -self.bigram.log_probabilities(ids[before], ids[after]), 0 * inner])
        return ArcTable(states, 0, source, target, label, cost, inputs)

    def _phrases(self, grams: Grams, tokens: list[str]) -> tuple[Ints, Ints, Ints]:
        """The lattice's n-grams that are phrases, words first: their nodes, the model's ids, and their labels."""
        found, _ = self.bigram.find(grams, tokens)
        ids, spelled = np.zeros(len(grams), np.int32), np.zeros((len(grams), self._order), np.int32)
        for level, nodes in enumerate(grams.levels[: self.bigram.order], 1):
            ids[nodes] = self.bigram.phrase_ids(level, found[nodes])
            spelled[nodes] = spelled[grams.prefix[nodes]]
            spelled[nodes, level - 1] = grams.word[nodes]
        is_inside = (spelled[:, 0] != BEGIN) & (grams.word != END)
        chosen = np.flatnonzero((grams.order == 1) | (is_inside & (ids != NO_PHRASE))).astype(np.int32)
        return chosen, ids[chosen], spelled[chosen]


def _matching(keys: Ints, wanted: Ints, size: int) -> tuple[Ints, Ints]:
    """All pairs of an index of `keys` and an index of `wanted` that hold the same value."""
    order, starts = group_by(keys, size)
    lengths = np.diff(starts)[wanted]
    return order[ranges(starts[wanted], lengths)], np.repeat(np.arange(len(wanted), dtype=np.int32), lengths)
