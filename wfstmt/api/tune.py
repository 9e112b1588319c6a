"""`tune_rescore` and `tune_mbr`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from wfstmt.api.arguments import as_sources, open_references, take_arguments
from wfstmt.api.judge import Judge
from wfstmt.api.mbr import MbrSettings, prepare_mbr, split_evidence
from wfstmt.api.rescore import Models
from wfstmt.arrays import Floats
from wfstmt.errors import UsageError
from wfstmt.files import PathLike
from wfstmt.formats.opening import Source, open_input
from wfstmt.lattice.segment import Segment, best_text, default_scale
from wfstmt.lattice.table import TOTAL
from wfstmt.mbr.lattices import LinearBleu
from wfstmt.options import check_choice
from wfstmt.rescoring.model import Context
from wfstmt.tuning.features import OPTIMIZERS, merged, starting_weights, tune_weights
from wfstmt.tuning.trials import Trial, coarse_gains, nearby_gains, outputs_of, precision_and_ratio
from wfstmt.weights import Weights


def tune_rescore(
    input: Source,
    references: Source | Sequence[Source],
    *,
    merge: Sequence[Source] = (),
    metric: str = "bleu",
    lowercase: bool = False,
    optimizer: str = "mert",
    restarts: int = 0,
    moses: PathLike | None = None,
    **arguments: Any,
) -> Weights:
    """Find the weights under which `rescore` scores best. They are never worse here than the first ones.

    Args:
        input: As for `rescore`.
        references: One or several, each with a line for every segment.
        merge: The N-best lists of earlier runs on the same set.
        metric: `bleu`, `chrf`, `chrf++`, `ter` or `ter-bleu`.
        lowercase: Ignore case in the metric.
        optimizer: `mert`, or `expected` for regularised expected BLEU, which suits many or sparse features.
        restarts: Of MERT, from random points near the best so far.
        moses: A file for the weights in Moses's format.
        arguments: Those of `rescore`. `output` is the weights file to write.
    """
    check_choice("the optimizer", optimizer, OPTIMIZERS)
    models, options = take_arguments(Models, arguments)
    inputs = [open_input(one, options) for one in [input, *as_sources(merge)]]
    if merge and any(not callable(scorer) for scorer in (models.features or {}).values()):
        raise UsageError("a file of scores fits one list; join the lists and their scores first")
    texts = open_references(references, options)
    job, rescorer = models.prepare(inputs, options, texts)
    judge = Judge(job, len(texts), metric, lowercase, moses)
    has_features = any(len(segment.columns) > 1 for segment in islice(job.readable(), 1))
    rescorer = replace(rescorer, counts_words=not has_features)

    def featured(position: int, segments: list[Segment]) -> tuple[list[Segment], list[str]]:
        context = Context(options, "" if models.source is None else best_text(segments[len(inputs)]))
        return [rescorer.rescore(position, one, context) for one in segments[: len(inputs)]], judge.references(segments)

    runs, lines = zip(*job.map(featured), strict=True)
    segments = [merged(one) for one in runs]
    start = starting_weights([one[0] for one in runs])
    if merge:  # Each run's totals come from its own weights, so they cannot be compared.
        start = {name: start.get(name, 0.0) for one in segments for name in one.columns if name != TOTAL} or start
    tuned = Weights(tune_weights(segments, lines, judge.metric, start, options, optimizer, restarts))
    first = Weights(start).weigh if merge else lambda segment: segment
    before, after = (
        judge.metric.corpus_score(judge.metric.of_corpus([best_text(weigh(one)) for one in segments], lines))
        for weigh in (first, tuned.weigh)
    )
    if judge.metric.sign * (after - before) < 0:
        # The defaults differ between segments, and no fixed weights did as well.
        return judge.finish(rescorer.weights, "nothing", before, before)
    tuned = judge.finish(tuned, "rescore", before, after, optimizer=optimizer)
    if moses:
        tuned.write_moses(moses)
    return tuned


def tune_mbr(
    input: Source,
    references: Source | Sequence[Source],
    *,
    evidence: Source | Sequence[Source] | None = None,
    metric: str = "bleu",
    lowercase: bool = False,
    **arguments: Any,
) -> Weights:
    """Find the scale and word penalty for `decode_mbr`, with p and r from the first pass's precisions here.

    The arguments are as for `tune_rescore` and `decode_mbr`.
    """
    settings, options = take_arguments(MbrSettings, arguments)
    texts = open_references(references, options)
    job, weights, settings = prepare_mbr(input, evidence, settings, options, texts)
    judge = Judge(job, len(texts), metric, lowercase)
    decoder = settings.decoder(job)
    systems = max(len(job.inputs) - len(texts) - 1, 1)

    def first_pass(_: int, segments: list[Segment]) -> tuple[float, Floats]:
        segment = split_evidence(segments[: -len(texts)], weights)[0][0]
        return default_scale(segment), judge.bleu.statistics([best_text(segment)], judge.references(segments))

    def trial(scale: float | None, gain: LinearBleu) -> Trial:
        return Trial((scale,) * systems, (1.0,) * systems, gain)

    def best_of(trials: list[Trial]) -> tuple[Trial, Floats]:
        scores = judge.try_all(lambda segments: outputs_of(trials, decoder, *split_evidence(segments, weights)))
        gains = judge.metric.gains(scores.sum(axis=2))
        return trials[int(gains.argmax())], judge.metric.sign * np.array([gains[0], gains.max()])

    scales, statistics = zip(*job.map(first_pass), strict=True)
    precision, ratio = precision_and_ratio(np.hstack(statistics))
    lengths = None if decoder.utility is None else 1  # Only lattice MBR has a word penalty.
    gains = coarse_gains(settings.precision or precision, settings.ratio or ratio)[:lengths]
    grid = [None, *(float(np.median(scales)) * 2.0 ** np.arange(-4, 4)).tolist()]
    best, (before, _) = best_of([trial(settings.scale, decoder.gain), *(trial(s, g) for s in grid for g in gains)])
    nearby = nearby_gains(best.gain)[:lengths]
    best, (_, after) = best_of([trial(best.scales[0] and best.scales[0] * f, g) for f in (1, 0.7, 1.4) for g in nearby])
    found = replace(settings, scale=best.scales[0], **({} if decoder.utility else vars(best.gain)))
    return judge.finish(replace(weights, settings={"mbr": found.given}), "mbr", before, after)
