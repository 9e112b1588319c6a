"""What a rescoring model is: something that adds a named feature to a segment."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest, chains
from wfstmt.lattice.paths import distances
from wfstmt.lattice.pruning import shrink_to_fit
from wfstmt.lattice.segment import Segment
from wfstmt.lattice.spelling import Spelling, spell
from wfstmt.lattice.symbols import END
from wfstmt.options import Options
from wfstmt.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pynini

_HYPOTHESIS = "hypothesis of the arc"


@dataclass
class Context:
    """What a model may need to know of a segment, and where it leaves its machines and tallies."""

    options: Options = field(default_factory=Options)
    source: str = ""
    machines: dict[str, "pynini.Fst"] = field(default_factory=dict)
    tallies: Counter[str] = field(default_factory=Counter)

    @property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.options.tokenized)

    @property
    def is_literal(self) -> bool:
        return self.options.engine == "fst"

    def keep(self, name: str, make: Callable[[], "pynini.Fst"]) -> None:
        if self.options.save_fsts:
            self.machines[name] = make()


class TokenModel(ABC):
    """A model over its own tokens, whose score falls on arcs."""

    @abstractmethod
    def split(self, text: str, context: Context) -> list[str]:
        """The model's tokens in a word or a line."""

    @abstractmethod
    def on_arcs(self, spelling: Spelling, name: str, context: Context, is_list: bool) -> Lattice | None:
        """The lattice with the feature, or None if that would be too large.

        For a list, a hypothesis may become several paths, whose probabilities are then added.
        """

    @abstractmethod
    def machine(self, spelling: Spelling, context: Context) -> "pynini.Fst":
        """The model for this lattice, over `spelling.tokens`, with negated scores as costs."""

    def fst(self, lattice: Lattice, source: str = "") -> "pynini.Fst":
        """The model's machine for one lattice, with its symbols."""
        context = Context(source=source)
        return self.machine(spell(lattice, lambda word: self.split(word, context)), context)

    def add(self, segment: Segment, name: str, context: Context) -> Segment:
        if isinstance(segment, NBest):
            return self._add_to_list(segment, name, context)

        def attempt(lattice: Lattice) -> Lattice | None:
            return self._scored(spell(lattice, lambda word: self.split(word, context)), name, context, False)

        return shrink_to_fit([segment], lambda pruned: attempt(pruned[0]), f"{name} rescoring")

    def _scored(self, spelling: Spelling, name: str, context: Context, is_list: bool) -> Lattice | None:
        if (scored := self.on_arcs(spelling, name, context, is_list)) is not None:
            context.keep(name, lambda: self.machine(spelling, context))
        return scored

    def _add_to_list(self, hypotheses: NBest, name: str, context: Context) -> NBest:
        lattice = chains([self.split(text, context) for text in hypotheses.texts])
        numbers = np.append(np.zeros(lattice.arcs - len(hypotheses)), np.arange(len(hypotheses)))
        scored = self._scored(spell(lattice.replace(features={_HYPOTHESIS: numbers}), None), name, context, True)
        assert scored is not None
        cost, ends = -scored.features[name], np.flatnonzero(scored.label == END)
        before, after = (distances(scored, cost, summed=True, backward=side) for side in (False, True))
        through = before[scored.source[ends]] + cost[ends] + after[scored.target[ends]]
        totals = np.full(len(hypotheses), -np.inf)
        np.logaddexp.at(totals, scored.features[_HYPOTHESIS][ends].astype(np.int64), -through)
        return hypotheses.with_features({name: totals})
