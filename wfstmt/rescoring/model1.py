"""IBM Model 1 as a rescoring model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.counts.lexicon import Lexicon
from wfstmt.files import PathLike
from wfstmt.lattice.binary import to_pynini
from wfstmt.lattice.composition import compose_tokens
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.lattice.spelling import Spelling
from wfstmt.lattice.symbols import END, symbol_table
from wfstmt.lattice.table import ArcTable
from wfstmt.rescoring.model import Context, TokenModel
from wfstmt.text.sequences import Sequences

if TYPE_CHECKING:
    import pynini


class Model1(TokenModel):
    """ln p(translation | source), which falls on arcs. A list also gets ln p(source | translation) as `.inverse`."""

    def __init__(self, path: PathLike) -> None:
        self.lexicon = Lexicon(path)

    def split(self, text: str, context: Context) -> list[str]:
        return self.lexicon.tokenizer.words(text)

    def add(self, segment: Segment, name: str, context: Context) -> Segment:
        segment = super().add(segment, name, context)
        if not (isinstance(segment, NBest) and self.lexicon.has_inverse):
            return segment
        sentences, tokens = Sequences.with_vocabulary([self.split(text, context) for text in segment.texts])
        table = self.lexicon.table(self.split(context.source, context), tokens, inverse=True)[1:].T
        totals = (table[0] + table[sentences[row] + 1].sum(axis=0) for row in range(len(sentences)))
        inverse = [np.log(total / (length + 1)).sum() for total, length in zip(totals, sentences.lengths, strict=True)]
        return segment.with_features({f"{name}.inverse": np.array(inverse)})

    def on_arcs(self, spelling: Spelling, name: str, context: Context, is_list: bool) -> Lattice | None:
        if context.is_literal:
            return compose_tokens(spelling, self.machine(spelling, context), name)
        return spelling.lattice.with_features({name: self._scores(spelling.tokens, context)[spelling.label]})

    def machine(self, spelling: Spelling, context: Context) -> "pynini.Fst":
        """One state, with a loop for each word."""
        label = np.arange(len(spelling.tokens), dtype=np.int32)
        cost = -self._scores(spelling.tokens, context)
        is_final = (label == 0).astype(np.int32)
        return to_pynini(ArcTable(1, 0, 0 * label, is_final, label, cost, symbols=symbol_table(spelling.tokens)))

    def _scores(self, tokens: Sequence[str], context: Context) -> Floats:
        table = self.lexicon.table(self.split(context.source, context), tokens[END + 1 :])
        return np.append(np.zeros(END + 1), np.log(table[:, 1:].mean(axis=0)))
