"""Several models together: their features, and the weights that they have until they are tuned."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from wfstmt.errors import UsageError
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.segment import Segment, as_list, default_scale, pruned, row_posteriors
from wfstmt.lattice.symbols import END
from wfstmt.rescoring.grammar import Grammar
from wfstmt.rescoring.model import Context, TokenModel
from wfstmt.rescoring.outside import ScoreFile, Scorer, as_hypotheses, call_scorer
from wfstmt.weights import Weights

WORDS, GRAMMAR = "words", "grammar"
# An untuned model's weight, on the scale at which first-pass scores are log probabilities.
DEFAULT_WEIGHT = 0.1
_SECANT_STEPS, _LENGTH_TOLERANCE = 4, 0.02


@dataclass(frozen=True)
class Rescorer:
    """Adds the features of `outside` and of `models`, which apply in order, and `words`.

    With `nbest`, only that many hypotheses are kept, as a list. `interpolate` names the first pass's language
    model feature, whose weight it then shares equally with the added ones.
    """

    weights: Weights
    models: Mapping[str, TokenModel | Grammar] = field(default_factory=dict)
    outside: Mapping[str, ScoreFile | Scorer] = field(default_factory=dict)
    nbest: int | None = None
    beam: float | None = None
    interpolate: str | None = None
    counts_words: bool = False

    @property
    def added(self) -> list[str]:
        """The names that may get a weight, beside the input's own."""
        return [*self.outside, *self.models, *(f"{n}.inverse" for n in self.models if n.startswith("model1")), WORDS]

    def rescore(self, position: int, segment: Segment, context: Context) -> Segment:
        """The segment with every feature, and with costs from the weights."""
        own = set(segment.columns)
        segment = self.weights.weigh(segment)
        if not (self.models or self.outside or self.counts_words or WORDS in self.weights.given):
            return self._narrowed(segment)
        segment = self._with_features(position, segment, context)
        added = [name for name in segment.columns if name not in own and name != WORDS]
        weights = self._interpolated(segment, added)
        if all(name in weights.given for name in [*added, WORDS]):
            return weights.weigh(segment)
        return weights.weigh(segment, _defaults(segment, added, weights.given))

    def _narrowed(self, segment: Segment) -> Segment:
        segment = segment if self.beam is None else pruned(segment, self.beam)
        return as_list(segment, self.nbest) if self.nbest else segment

    def _with_features(self, position: int, segment: Segment, context: Context) -> Segment:
        for name, scores in self.outside.items():
            if isinstance(scores, ScoreFile):
                segment = as_hypotheses(segment).with_features({name: scores.at(position)})
        segment = self._narrowed(segment)
        for name, model in self.models.items():
            segment = model.add(segment, name, context)
        for name, scorer in self.outside.items():
            if not isinstance(scorer, ScoreFile):
                listed = as_hypotheses(segment)
                segment = listed.with_features({name: call_scorer(scorer, name, listed, context.source)})
        if isinstance(segment, Lattice):
            return segment.with_features({WORDS: (segment.label > END).astype(np.float64)})
        return segment.with_features({WORDS: np.array([len(context.tokenizer.words(t)) for t in segment.texts], float)})

    def _interpolated(self, segment: Segment, added: list[str]) -> Weights:
        if self.interpolate is None:
            return self.weights
        models = [self.interpolate, *(name for name in added if name.rstrip("0123456789") == "lm")]
        weight = self.weights.features.get(self.interpolate, segment.weights.get(self.interpolate))
        if self.interpolate not in segment.columns or not weight or len(models) == 1:
            remedy = "name one of the input's features, and give --lm and the first pass's --weights"
            raise UsageError(f"cannot interpolate with {self.interpolate}; {remedy}")
        return replace(self.weights, typed={**dict.fromkeys(models, weight / len(models)), **self.weights.typed})


def _defaults(segment: Segment, added: list[str], given: Mapping[str, float]) -> dict[str, float]:
    """Weights in proportion to the first pass's scores, and one for `words` that keeps its expected length."""
    scale, columns = default_scale(segment), segment.columns
    defaults = {name: 1.0 if name.startswith(GRAMMAR) else DEFAULT_WEIGHT / scale for name in added}
    # A grammar's costs are meant as they are; the others' grow with every word.
    growing = [name for name in added if not name.startswith(GRAMMAR)]
    if WORDS in given or not growing:
        return defaults
    score = sum(given.get(name, defaults[name]) * columns[name] for name in growing)
    words = columns[WORDS]
    shares = row_posteriors(segment, scale * segment.cost)
    length = float(shares @ words)

    def excess(offset: float) -> float:
        return float(row_posteriors(segment, scale * (segment.cost - score - offset * words)) @ words) - length

    # The models' mean cost a word is the first guess. An optional word costs less, so the secant method refines it.
    mean = -float(shares @ score) / (length + 1)
    (old, old_excess), new = (mean / 2, excess(mean / 2)), mean
    for _ in range(_SECANT_STEPS):
        new_excess = excess(new)
        if abs(new_excess) < _LENGTH_TOLERANCE or abs(new_excess - old_excess) < 1e-9:
            break
        step = np.clip(new_excess * (new - old) / (new_excess - old_excess), -abs(mean) / 2, abs(mean) / 2)
        old, old_excess, new = new, new_excess, new - float(step)
    return defaults | {WORDS: segment.weights.get(WORDS, 0.0) + new}


def free_names(stem: str, taken: Collection[str]) -> Iterator[str]:
    """`lm`, `lm2`, `lm3` and so on, without those that an earlier stage has used."""
    return (name for number in count(1) if (name := f"{stem}{number if number > 1 else ''}") not in taken)
