"""Lists of hypotheses, and how they become lattices."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wfstmt import limits
from wfstmt.arrays import Floats, Ints
from wfstmt.errors import DataError
from wfstmt.lattice.lattice import NO_FORM, Lattice
from wfstmt.lattice.symbols import BEGIN, END, EPSILON, RESERVED
from wfstmt.lattice.table import TOTAL
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer


@dataclass(frozen=True, eq=False)
class NBest:
    """One segment's hypotheses as text: an N-best list, samples, or a single output.

    `cost`, `features`, `weights` and `scored` are as in `Lattice`, with a row for each hypothesis. A feature in
    `sparse` may go without a weight. `confidences` has, for each word of the first text, the offset at
    which it ends and its confidence.
    """

    texts: Sequence[str]
    cost: Floats
    features: Mapping[str, Floats] = field(default_factory=dict)
    weights: Mapping[str, float] = field(default_factory=dict)
    scored: bool = True
    sparse: frozenset[str] = frozenset()
    confidences: Sequence[tuple[int, float]] | None = None

    @classmethod
    def of(cls, texts: Sequence[str], scores: Sequence[float] | None = None) -> "NBest":
        """A checked list. Scores are natural logarithms, higher being better; without them all are equal."""
        cost = np.zeros(len(texts)) if scores is None else -np.array(scores, np.float64)
        if not texts or cost.shape != (len(texts),) or not np.isfinite(cost).all():
            raise DataError("a segment needs at least one hypothesis, and one finite score for each or none")
        limits.check_limit(len(texts), limits.HYPOTHESES, "hypotheses", "keep fewer for each segment")
        if max(map(len, texts)) > limits.TOKENS_A_LINE:
            longest = max(len(Tokenizer().words(text)) for text in texts if len(text) > limits.TOKENS_A_LINE)
            limits.check_limit(longest, limits.TOKENS_A_LINE, "tokens in a line", "split it into sentences")
        return cls(texts, cost)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def columns(self) -> Mapping[str, Floats]:
        """The features, where a lone total is `in.score`."""
        return self.features or {TOTAL: -self.cost}

    def with_features(self, added: Mapping[str, Floats]) -> "NBest":
        return replace(self, features={**self.columns, **added})

    def take(self, rows: Ints) -> "NBest":
        features = {name: column[rows] for name, column in self.features.items()}
        return replace(self, texts=[self.texts[row] for row in rows], cost=self.cost[rows], features=features)

    def best_of_each(self) -> "NBest":
        """The list without the worse copies of any text."""
        best = {self.texts[row]: row for row in np.argsort(-self.cost).tolist()}
        return self.take(np.array(sorted(best.values()), np.int32))

    def lattice(self, tokenizer: Tokenizer) -> Lattice:
        """A chain for each hypothesis, with its surface forms, and its scores on its last arc."""
        lattice = chains([tokenizer.forms(text) for text in self.texts], tokenizer.word)

        def spread(column: Floats) -> Floats:
            return np.append(np.zeros(lattice.arcs - len(self)), column)

        features = {name: spread(column) for name, column in self.features.items()}
        return lattice.replace(cost=spread(self.cost), features=features, weights=self.weights, scored=self.scored)


def chains(sentences: Sequence[Sequence[str]], word_of: Callable[[str], str] | None = None) -> Lattice:
    """A lattice with a path for each sentence, whose `</s>` arcs are the last rows, in order.

    The sentences are words or, with `word_of`, surface forms.
    """
    encoded, tokens = Sequences.with_vocabulary(sentences)
    vocabulary = {"": EPSILON}
    words = tokens if word_of is None else map(word_of, tokens)
    label_of = np.array([*(vocabulary.setdefault(word, len(vocabulary) + 2) for word in words), BEGIN], np.int32)
    heads = encoded.starts[:-1] + np.arange(len(encoded))
    form = np.insert(encoded.symbols, encoded.starts[:-1], NO_FORM)
    source = np.arange(len(form), dtype=np.int32)
    source[heads] = 0
    return Lattice.assemble(
        np.append(source, heads + encoded.lengths + 1).astype(np.int32),
        np.minimum(np.arange(1, len(form) + len(encoded) + 1, dtype=np.int32), len(form) + 1),
        np.append(label_of[form], np.full(len(encoded), END, np.int32)),
        [*RESERVED, *list(vocabulary)[1:]],
        cost=np.zeros(len(form) + len(encoded)),
        form=None if word_of is None else np.append(form, np.full(len(encoded), NO_FORM, np.int32)),
        forms=() if word_of is None else tokens,
    )
