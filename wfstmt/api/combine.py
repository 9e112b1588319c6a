"""`combine`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from wfstmt import page
from wfstmt.api.arguments import (
    Systems,
    in_stored_order,
    open_source,
    open_systems,
    report_unknown_words,
    take_arguments,
)
from wfstmt.api.mbr import MbrSettings
from wfstmt.api.own_confidence import with_confidence
from wfstmt.api.rescore import Models
from wfstmt.arrays import Floats
from wfstmt.combination import explanation
from wfstmt.combination.combiner import METHODS, Combiner
from wfstmt.combination.redecoding import UNTUNED_FEATURES, LearnedPosteriors, Redecoder
from wfstmt.combination.voting import SKELETONS
from wfstmt.errors import DataError, UsageError, malformed
from wfstmt.files import PathLike
from wfstmt.formats.input import Input
from wfstmt.formats.opening import Source
from wfstmt.job import Job, Result, Side
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.mbr.decoder import MbrDecoder
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.weights import Weights

# The system at rank r weighs r to this power.
_RANK_POWER = -1.0
_FEATURES = ("gain", "words", "short", "long", "spliced", "changed", "skeleton")


def combine(
    systems: Systems,
    *,
    method: str | None = None,
    ranked: bool = False,
    scale: float | Mapping[str, float] | None = None,
    skeleton: str | None = None,
    lm: PathLike | Sequence[PathLike] | None = None,
    model1: PathLike | None = None,
    source: Source | None = None,
    explain: PathLike | None = None,
    confidence: PathLike | None = None,
    **arguments: Any,
) -> list[str]:
    """Make one translation from those of several systems.

    Args:
        systems: A list of plain outputs, N-best lists or lattices, each a path or the segments themselves; or
            a mapping from names to them. A system's `weight` is 1 unless given, by its name.
        method: `network`, `rover`, `conmbr`, `nbest` or `lmbr`. The default is `network`, or `lmbr` if every
            system has alternatives of its own.
        ranked: The systems are given best first.
        scale: For the scores of all systems, or of each by name.
        skeleton: Whose word order a network follows: `mbr` or `cost`; or a network for each of `several`, or of
            `all` the systems. The default is `several` for `network`, and otherwise `mbr`.
        lm, model1, source: Further features for `network`, as in `rescore`.
        explain: A file for a page that shows which system gave each word.
        confidence: A file for the confidence of each output word, as JSON Lines.
        arguments: The settings of `decode_mbr` for `nbest` and `lmbr`, and `Options`.
    """
    setup = Setup.of(systems, Choices(method, ranked, scale, skeleton, lm, model1, source), arguments)

    def stage(position: int, segments: list[Segment]) -> Result:
        weighed, text = setup.split(segments)
        result = setup.combiner.combine(position, weighed, text, bool(explain))
        return with_confidence(result, weighed, setup.job.options, setup.combiner.scales) if confidence else result

    lines = setup.job.run(
        stage, {"explain": Side(explain, explanation.HEAD, page.FOOT), "confidence": Side(confidence)}
    )
    report_unknown_words(setup.job)
    return lines


@dataclass(frozen=True)
class Choices:
    """The arguments of `combine` that `tune_combine` takes too."""

    method: str | None = None
    ranked: bool = False
    scale: float | Mapping[str, float] | None = None
    skeleton: str | None = None
    lm: PathLike | Sequence[PathLike] | None = None
    model1: PathLike | None = None
    source: Source | None = None


@dataclass(frozen=True)
class Setup:
    """A job over the systems and the source, and a combiner from the arguments and the weights file."""

    job: Job
    combiner: Combiner
    mbr: MbrSettings
    own_weights: Weights
    has_source: bool

    @classmethod
    def of(cls, systems: Systems, choices: Choices, arguments: dict[str, Any], after: Sequence[Input] = ()) -> "Setup":
        mbr, options = take_arguments(MbrSettings, arguments)
        weights = Weights.from_options(options)
        inputs = open_systems(systems, options)
        if stored := weights.settings.get("combine"):
            inputs = in_stored_order(inputs, stored.get("systems", []))
            options = replace(options, tokenized=bool(stored.get("tokenized", options.tokenized)))
        names = [one.name for one in inputs]
        models = Models(choices.lm, model1=choices.model1)
        sources = open_source(choices.source, choices.model1, options)
        job = Job(
            [*inputs, *sources, *after], options, models.files, [*vars(mbr).values(), replace(choices, source=None)]
        )
        combiner, own = make_combiner(job, names, weights, choices, mbr, models.open())
        if job.positions:
            own.check_names(segment for index in range(len(names)) for segment in job.readable(index))
        return cls(job, combiner, mbr, own, bool(sources))

    def split(self, segments: Sequence[Segment]) -> tuple[list[Segment], str]:
        """The systems' segments, with costs, and the source."""
        count = len(self.combiner.weights)
        source = best_text(segments[count]) if self.has_source else ""
        return list(map(self.own_weights.weigh, segments[:count])), source


def make_combiner(
    job: Job, names: Sequence[str], weights: Weights, choices: Choices, mbr: MbrSettings, models: Mapping[str, Any]
) -> tuple[Combiner, Weights]:
    """The combiner, and the weights that are left for the inputs' own features."""
    stored = weights.settings.get("combine", {})
    mbr = mbr.over(weights.settings.get("mbr", {}))
    typed = dict(weights.typed)
    firsts = (one for index in range(len(names)) for one in islice(job.readable(index), 1))
    have_alternatives = job.positions and not models and all(len(one.cost) > 1 for one in firsts)
    method = choices.method or stored.get("method") or ("lmbr" if have_alternatives else "network")
    check_choice("the method", method, METHODS)
    if method == "nbest" and mbr.utility == "linear":
        raise UsageError("the utility `linear` is lattice MBR; choose --method lmbr")
    if models and choices.method not in (None, "network"):
        raise UsageError(
            f"--lm and --model1 are features of the network method; for {method}, rescore each system first"
        )
    with malformed("the weights file is damaged; tune again"):
        redecoder = _redecoder(names, stored, choices, typed, list(models), job.options)
        scales = _scales(names, stored, choices.scale, mbr.scale)
    combiner = Combiner(method, redecoder, decoder_for(method, mbr, job), scales, models, job.options)
    return combiner, replace(weights, typed=typed)


def decoder_for(method: str, settings: MbrSettings, job: Job) -> MbrDecoder:
    if method != "nbest":
        return replace(settings, utility="linear").decoder(job)
    on_lists = replace(settings, utility=settings.utility or "bleu", precision=None, ratio=None, word_penalty=None)
    return on_lists.decoder(job)


def _redecoder(
    names: Sequence[str],
    stored: Mapping[str, Any],
    choices: Choices,
    typed: dict[str, float],
    models: list[str],
    options: Options,
) -> Redecoder:
    """Takes the weights of systems and of the network's features out of `typed`."""
    default = np.arange(1.0, len(names) + 1) ** (_RANK_POWER * choices.ranked)
    votes: Floats = np.array(
        [typed.get(name, w) for name, w in zip(names, stored.get("weights", default), strict=True)], float
    )
    if votes.min() < 0 or not votes.any():
        raise UsageError("the systems' weights must not be negative, nor all 0")
    is_retyped = any(name in typed for name in names)
    learned = stored.get("network", {})
    if learned and is_retyped:
        raise UsageError("the weights file has learned how to trust each system; give it or systems' weights, not both")
    known = [
        *_FEATURES,
        *(f"votes.{name}" for name in names),
        *models,
        *(f"{m}.inverse" for m in models if m == "model1"),
    ]
    features = dict(learned.get("features", UNTUNED_FEATURES)) | {
        name: typed[name] for name in known if name in typed and name not in names
    }
    for name in features.keys() - set(known):
        raise DataError(f"the weights were tuned with the feature {name}; give its model too")
    for name in list(typed):
        if name in names or name in known:
            del typed[name]
        elif not name.startswith("in."):
            raise UsageError(f"there is a weight for {name}, but the systems are {', '.join(names)}")
    skeleton = choices.skeleton or stored.get("skeleton")
    check_choice("the skeleton", skeleton, (None, *SKELETONS))
    redecoder = Redecoder(votes / votes.sum(), names, skeleton, features=features, is_literal=options.engine == "fst")
    if not learned:
        return redecoder
    posteriors = LearnedPosteriors.from_data(learned)
    return replace(redecoder, posteriors=posteriors, order_gains=learned["order_gains"], word_gain=learned["word_gain"])


def _scales(names: Sequence[str], stored: Mapping[str, Any], given: Any, default: float | None) -> list[float | None]:
    typed = dict(given) if isinstance(given, Mapping) else {} if given is None else {"": given}
    for name, value in typed.items():
        check_choice("the name in a scale", name, ("", *names))
        check_positive(scale=value or None)
    tuned = stored.get("scales", {})
    return [typed.get(name, typed.get("", tuned.get(name, default))) for name in names]
