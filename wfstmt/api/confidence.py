"""`estimate_confidence`, `train_confidence` and `evaluate_confidence`."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wfstmt import page
from wfstmt.api.arguments import Systems, in_stored_order, open_references, open_source, open_systems, take_arguments
from wfstmt.confidence.evaluation import Evaluation, plot_roc
from wfstmt.confidence.features import Extractor, WordFeatures
from wfstmt.confidence.model import CLASSIFIERS, ConfidenceModel, Example
from wfstmt.confidence.report import PAGE_HEAD, WordConfidences
from wfstmt.confidence.tags import TAGGINGS, given_tags, tag
from wfstmt.confidence.validation import cross_validate, feature_table, held_against, paper_features
from wfstmt.errors import DataError, UsageError, log
from wfstmt.files import PathLike
from wfstmt.formats.input import Input
from wfstmt.formats.opening import Source, open_input
from wfstmt.job import Job, Result, Side
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.rescoring.kenlm_model import open_language_model
from wfstmt.rescoring.model1 import Model1
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.weights import Weights

STYLES = {"json": WordConfidences.as_json, "tags": WordConfidences.as_tags, "colour": WordConfidences.in_colour}


def estimate_confidence(
    hypothesis: Source,
    evidence: Systems,
    *,
    model: PathLike | None = None,
    style: str = "json",
    html: PathLike | None = None,
    **arguments: Any,
) -> list[WordConfidences]:
    """Each word's probability of being correct: from a trained `model`, else from posteriors alone.

    Args:
        hypothesis: The translation.
        evidence: A list of lattices, N-best lists, samples or other systems' outputs for the same segments.
        model: From `train_confidence`, with evidence of the same names.
        style: What goes to `output`: `json`, `tags` (OK and BAD) or `colour` for a terminal.
        html: A file for a page with the words shaded.
        arguments: `scale` and `nbest` as for `decode_mbr`; `lm`, `model1` and `source` as for `rescore`; `Options`.
    """
    check_choice("the style", style, tuple(STYLES))
    trained = ConfidenceModel.read(model) if model else None
    task = _Task(hypothesis, evidence, arguments, trained, files=[model])

    def stage(position: int, segments: list[Segment]) -> Result:
        features = task.features(segments)
        confidence = trained.confidence(features) if trained else features.confidence
        words = WordConfidences.of(features, confidence, trained.threshold if trained else 0.5, bool(html))
        line = STYLES[style if task.job.options.output else "json"](words)
        records = {"html": words.as_html(position + 1) + "\n"} if html else {}
        return Result(line, records=records, tallies={"alone": features.paths == 1})

    nothing = STYLES[style](WordConfidences("", [], [], [], [], 0.0))
    lines = task.job.run(stage, {"html": Side(html, PAGE_HEAD, page.FOOT)}, instead=nothing)
    if alone := task.job.tallies["alone"]:
        log.warning(f"the evidence has a single path in {alone:,} segments, which tells little; give it alternatives")
    return [WordConfidences(**json.loads(line)) for line in lines]


def train_confidence(
    hypothesis: Source,
    evidence: Systems,
    model: PathLike,
    *,
    references: Source | Sequence[Source] | None = None,
    tagging: str = "per",
    tags: Source | None = None,
    classifier: str = "network",
    features: Sequence[str] = (),
    **arguments: Any,
) -> None:
    """Learn confidence from references or from tags, and write it to the file `model`.

    Args:
        tagging: How the references decide that a word is correct: `wer`, `per` or `perr`.
        tags: Instead of references, a line of OK and BAD for each segment.
        classifier: `network`, `logistic`, or the paper's `bayes`.
        features: The names of those to use. By default all, and for `bayes` the paper's best pair.
        hypothesis, evidence, arguments: As for `estimate_confidence`.
    """
    check_choice("the classifier", classifier, CLASSIFIERS)
    task = _Task(hypothesis, evidence, arguments, labels=_Labels(references, tags, tagging))
    task.job.protect_inputs(model)
    names = task.extractor.names
    for name in features:
        check_choice("a feature", name, tuple(names))
    used = list(map(names.index, features or (paper_features(names) if classifier == "bayes" else names)))
    trained = ConfidenceModel.fit(task.examples(), names, used, classifier, task.job.options.seed)
    replace(trained, settings=task.settings | {"tagging": tagging}).write(model)


def evaluate_confidence(
    hypothesis: Source,
    evidence: Systems,
    *,
    references: Source | Sequence[Source] | None = None,
    tagging: str | None = None,
    tags: Source | None = None,
    model: PathLike | None = None,
    table: bool = False,
    roc: PathLike | None = None,
    **arguments: Any,
) -> dict[str, Evaluation]:
    """Evaluate a `model` or, without one, each classifier by cross-validation over blocks of lines.

    Args:
        tagging: By default the model's, else `per`.
        table: Also evaluate naive Bayes with each feature alone and with the best combinations.
        roc: A file for the ROC curves, as PNG, SVG or PDF. It needs the `plot` extra.
        hypothesis, evidence, references, tags, arguments: As for `train_confidence`.
    """
    trained = ConfidenceModel.read(model) if model else None
    labels = _Labels(references, tags, tagging or (trained.settings["tagging"] if trained else "per"))
    task = _Task(hypothesis, evidence, arguments, trained, labels, [model])
    task.job.protect_inputs(roc)
    examples = task.examples()
    names = task.extractor.names
    seed = task.job.options.seed
    untrained = np.concatenate([features.confidence for features, _ in examples])
    rows = {"posteriors, no model": held_against(examples, untrained, untrained >= 0.5)}
    if trained:
        confidence = np.concatenate([trained.confidence(features) for features, _ in examples])
        rows["model"] = held_against(examples, confidence, confidence >= trained.threshold)
    for kind in () if trained else CLASSIFIERS:
        rows[kind] = cross_validate(examples, names, paper_features(names) if kind == "bayes" else names, kind, seed)
    rows |= feature_table(examples, names) if table else {}
    if roc:
        plot_roc(rows, roc)
    return rows


@dataclass(frozen=True)
class _Evidence:
    scale: float | None = None
    nbest: int | None = None
    lm: PathLike | None = None
    model1: PathLike | None = None
    source: Source | None = None


@dataclass(frozen=True)
class _Labels:
    references: Any
    tags: Source | None
    tagging: str

    def open(self, options: Options) -> list[Input]:
        check_choice("the tagging", self.tagging, TAGGINGS)
        if bool(self.references) == bool(self.tags):
            raise UsageError("give either references or tags")
        return open_references(self.references or self.tags, options)


class _Task:
    """A job whose inputs are the translation, the evidence, the source if any, and the labels if any."""

    def __init__(
        self,
        hypothesis: Source,
        evidence: Systems,
        arguments: dict[str, Any],
        model: ConfidenceModel | None = None,
        labels: _Labels | None = None,
        files: Sequence[PathLike | None] = (),
    ) -> None:
        stored = {name: model.settings[name] for name in ("scale", "nbest", "tokenized")} if model else {}
        given, options = take_arguments(
            _Evidence, arguments | {k: v for k, v in stored.items() if not arguments.get(k)}
        )
        check_positive(scale=given.scale, nbest=given.nbest)
        systems = open_systems(evidence, options)
        self.labels = labels
        self.given = given
        if model:
            systems = in_stored_order(systems, model.settings["inputs"])
        label_inputs = labels.open(options) if labels else []
        self.label_count = len(label_inputs)
        inputs = [open_input(hypothesis, replace(options, candidates=None, format=None)), *systems]
        inputs += open_source(given.source, given.model1, options) + label_inputs
        self.job = Job(inputs, options, [given.lm, given.model1, *files])
        self.weights = Weights.from_options(options)
        lm = open_language_model(given.lm) if given.lm else None
        model1 = Model1(given.model1) if given.model1 else None
        names = [one.name for one in systems]
        self.extractor = Extractor(names, Tokenizer(options.tokenized), given.nbest, lm, model1)
        self.settings = {"scale": given.scale, "nbest": given.nbest, "tokenized": options.tokenized, "inputs": names}
        if model and list(model.names) != self.extractor.names:
            raise DataError("give --lm and --model1 if, and only if, the confidence model was trained with them")

    def features(self, segments: list[Segment]) -> WordFeatures:
        count = len(self.extractor.inputs)
        evidence = list(map(self.weights.weigh, segments[1 : count + 1]))
        text = best_text(segments[0] if segments[0].scored else self.weights.weigh(segments[0]))
        source = "" if self.given.source is None else best_text(segments[count + 1])
        return self.extractor.extract(text, evidence, [self.given.scale] * count, source)

    def examples(self) -> list[Example]:
        def example(_: int, segments: list[Segment]) -> Example:
            assert self.labels is not None
            features = self.features(segments)
            lines = list(map(best_text, segments[-self.label_count :]))
            if self.labels.tags:
                return features, given_tags(lines[0], len(features.words))
            return features, tag(features.words, list(map(self.extractor.tokenizer.words, lines)), self.labels.tagging)

        examples = list(self.job.map(example))
        if not any(features.words for features, _ in examples):
            raise DataError(f"{self.job.inputs[0].place} has no words")
        return examples
