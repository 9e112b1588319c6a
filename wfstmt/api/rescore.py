"""`rescore`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from wfstmt.api.arguments import as_sequence, open_source, report_unknown_words
from wfstmt.api.own_confidence import with_confidence
from wfstmt.errors import UsageError
from wfstmt.files import PathLike
from wfstmt.formats.input import Input
from wfstmt.formats.opening import Source, open_input
from wfstmt.job import Job, Result, Side
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.options import Options, check_positive
from wfstmt.rescoring.grammar import Grammar
from wfstmt.rescoring.kenlm_model import open_language_model
from wfstmt.rescoring.model import Context, TokenModel
from wfstmt.rescoring.model1 import Model1
from wfstmt.rescoring.outside import ScoreFile, Scorer
from wfstmt.rescoring.rescorer import GRAMMAR, Rescorer, free_names
from wfstmt.rescoring.segmentation import SegmentationModel
from wfstmt.weights import Weights

if TYPE_CHECKING:
    import pynini


def rescore(
    input: Source,
    *,
    lm: PathLike | Sequence[PathLike] | None = None,
    psm: PathLike | None = None,
    model1: PathLike | None = None,
    source: Source | None = None,
    grammar: "PathLike | pynini.Fst | None" = None,
    features: Mapping[str, PathLike | Scorer] | None = None,
    nbest: int | None = None,
    prune: float | None = None,
    interpolate: str | None = None,
    segmentation: PathLike | None = None,
    confidence: PathLike | None = None,
    **options: Any,
) -> list[str]:
    """Add each model's score as a feature, and return each segment's best path under the weights.

    Args:
        input: Lattices, N-best lists or text: a path, or the segments themselves.
        lm: Language models: from `train_lm`, ARPA, or KenLM binary. Their features are `lm`, `lm2` and so on.
        psm: A phrasal segmentation model, from `train_psm`.
        model1: A model from `train_model1`. It needs `source`.
        source: The source text, a line for each segment.
        grammar: A machine over words, with a symbol table.
        features: Your own features on lists, by name: a file with a score for each hypothesis, or a function
            from a segment's hypotheses and source to their scores.
        nbest: Rescore only the best so many, as a list.
        prune: A beam on the input's costs, before rescoring.
        interpolate: The input's own language model feature, whose weight `lm` then shares equally.
        segmentation: A file for the output's phrases under `psm`.
        confidence: A file for the confidence of each output word, as JSON Lines.
        options: See `Options`.
    """
    models = Models(lm, psm, model1, source, grammar, features, nbest, prune, interpolate)
    settings = Options(**options)
    job, rescorer = models.prepare([open_input(input, settings)], settings)
    phrases = next((one for one in rescorer.models.values() if isinstance(one, SegmentationModel)), None)
    if segmentation and not phrases:
        raise UsageError("a segmentation needs a model; give one with --psm")

    def stage(position: int, segments: list[Segment]) -> Result:
        context = Context(settings, "" if source is None else best_text(segments[1]))
        rescored = rescorer.rescore(position, segments[0], context)
        result = Result(best_text(rescored), rescored, context.machines, {}, context.tallies)
        if segmentation and phrases:
            result.records["segmentation"] = " | ".join(phrases.phrases(result.text)) + "\n"
        return with_confidence(result, [rescored], settings) if confidence else result

    sides = {"segmentation": Side(segmentation), "confidence": Side(confidence)}
    lines = job.run(stage, sides, rescorer.weights.given)
    report_unknown_words(job)
    return lines


@dataclass(frozen=True)
class Models:
    """The arguments of `rescore` that `tune_rescore` and `combine` take too."""

    lm: PathLike | Sequence[PathLike] | None = None
    psm: PathLike | None = None
    model1: PathLike | None = None
    source: Source | None = None
    grammar: "PathLike | pynini.Fst | None" = None
    features: Mapping[str, PathLike | Scorer] | None = None
    nbest: int | None = None
    prune: float | None = None
    interpolate: str | None = None

    @property
    def files(self) -> list[object]:
        return [*as_sequence(self.lm), self.psm, self.model1, self.grammar, *(self.features or {}).values()]

    def open(self, taken: Sequence[str] = ()) -> dict[str, TokenModel | Grammar]:
        """The models by their features' names. The grammar comes first, since it may change the words."""
        models: dict[str, TokenModel | Grammar] = {}
        kinds = ((GRAMMAR, Grammar), ("lm", open_language_model), ("psm", SegmentationModel), ("model1", Model1))
        for stem, opener in kinds:
            models.update(zip(free_names(stem, taken), map(opener, as_sequence(getattr(self, stem))), strict=False))
        return models

    def prepare(self, inputs: list[Input], options: Options, after: Sequence[Input] = ()) -> tuple[Job, Rescorer]:
        """A job over `inputs`, the source if any, and `after`; and a rescorer whose weights fit the first input."""
        check_positive(nbest=self.nbest, prune=self.prune or None)
        job = Job(
            [*inputs, *open_source(self.source, self.model1, options), *after],
            options,
            self.files,
            [self.nbest, self.prune, self.interpolate, *(self.features or ())],
        )
        taken = [name for segment in islice(job.readable(), 1) for name in segment.columns]
        models = self.open(taken)
        outside = {
            name: scorer if callable(scorer) else ScoreFile(scorer, inputs[0], options.encoding)
            for name, scorer in (self.features or {}).items()
        }
        rescorer = Rescorer(Weights.from_options(options), models, outside, self.nbest, self.prune, self.interpolate)
        for name in outside:
            if name in taken or name.startswith("in.") or rescorer.added.count(name) > 1:
                raise UsageError(f"the feature name {name} is taken; choose another")
        if job.positions:
            rescorer.weights.check_names(job.readable(), rescorer.added)
        return job, rescorer
