"""N-gram language models: each distinct n-gram of a lattice is scored once."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from wfstmt.arrays import Bools, Floats, Ints
from wfstmt.counts.store import CountStore
from wfstmt.files import PathLike
from wfstmt.indexing import number_keys
from wfstmt.lattice.composition import compose_tokens
from wfstmt.lattice.contexts import context_machine
from wfstmt.lattice.expansion import Grams, expand, try_expanding
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.spelling import Spelling
from wfstmt.lattice.symbols import BEGIN, END
from wfstmt.rescoring.model import Context, TokenModel

if TYPE_CHECKING:
    import pynini

BACKOFF = 0.4


class GramScores(NamedTuple):
    """By node of a lattice's trie: the natural-log score of its last word, its class as a history (the same
    class means the same scores from there on), and the length of its longest suffix that the model has."""

    score: Floats
    history: Ints
    matched: Ints


class LanguageModel(TokenModel):
    order: int

    @abstractmethod
    def score(self, grams: Grams, tokens: list[str]) -> GramScores: ...

    def on_arcs(self, spelling: Spelling, name: str, context: Context, is_list: bool) -> Lattice | None:
        expansion = try_expanding(spelling.lattice, self.order, spelling.label)
        if expansion is None:
            return None
        scores = self.score(expansion.grams, spelling.tokens)
        uses = np.bincount(spelling.label)[END + 1 :]
        is_unknown: Bools = scores.matched[END + 1 : END + 1 + len(uses)] == 0
        context.tallies.update({f"{name} words": int(uses.sum()), f"{name} unknown": int(uses[is_unknown].sum())})
        if context.is_literal:
            return compose_tokens(spelling, self.machine(spelling, context), name)
        return (expansion if is_list else expansion.merged(scores.history)).as_lattice(name, scores.score)

    def machine(self, spelling: Spelling, context: Context) -> "pynini.Fst":
        """The sentence-specific acceptor: it has only the lattice's n-grams, so it needs no back-off arcs."""
        expansion = expand(spelling.as_tokens, self.order)
        return context_machine(expansion, spelling.tokens, -self.score(expansion.grams, spelling.tokens).score)


class StupidBackoff(LanguageModel):
    """Relative frequency where the n-gram was seen, else 0.4 times the shorter one's score (Brants et al. 2007).

    A word never seen scores 0.4 / N, where N counts the words and sentence ends of the training text.
    """

    def __init__(self, path: PathLike) -> None:
        self.store = CountStore(path)
        self.order = self.store.order
        self.total = max(int(self.store.trie.counts[1].sum()) - self.store.count("<s>"), 1)

    def split(self, text: str, context: Context) -> list[str]:
        return self.store.tokenizer.words(text)

    def score(self, grams: Grams, tokens: list[str]) -> GramScores:
        nodes, counts = self.store.find(grams, tokens)
        counts[0], seen = self.total, counts > 0
        # A count file may lack an n-gram's prefix.
        score = np.log(np.maximum(counts, 1) / np.maximum(counts[grams.prefix], np.maximum(counts, 1)))
        score[0], longest = -math.log(self.total), np.arange(len(grams))
        for level in grams.levels:
            unseen, absent = level[~seen[level]], level[nodes[level] < 0]
            score[unseen] = math.log(BACKOFF) + score[grams.suffix[unseen]]
            longest[absent] = longest[grams.suffix[absent]]
        score[0] = score[BEGIN] = 0.0
        # A history's length matters too: each step of backing off from it costs the same factor.
        return GramScores(score, number_keys(longest * (self.order + 1) + grams.order)[0], grams.order[longest])
