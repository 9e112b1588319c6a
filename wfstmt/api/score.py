"""`score`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sacrebleu

from wfstmt.api.arguments import Systems, language_of, open_references, open_systems, require_segments
from wfstmt.arrays import Floats
from wfstmt.formats.opening import Source
from wfstmt.job import Job
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.metrics.bleu import tokenizer_for
from wfstmt.metrics.choice import metric_named
from wfstmt.metrics.significance import paired_p_value
from wfstmt.metrics.ter import ter_settings
from wfstmt.options import Options, check_choice
from wfstmt.tuning.oracle import oracle_candidates, oracle_statistics
from wfstmt.weights import Weights


@dataclass(frozen=True)
class Score:
    """One system's score, with sacrebleu's signature for it.

    `p_value` is that of the difference from the first system, by paired bootstrap resampling. `oracle` is the
    best score found among the system's own hypotheses, if asked for.
    """

    system: str
    metric: str
    value: float
    signature: str
    p_value: float | None = None
    oracle: float | None = None


def score(
    systems: Systems,
    references: Source | Sequence[Source],
    *,
    metrics: Sequence[str] = ("bleu", "chrf", "ter"),
    lowercase: bool = False,
    oracle: bool = False,
    **options: Any,
) -> list[Score]:
    """Score each system's best hypotheses, by system and then by metric. The values equal sacrebleu's.

    Args:
        systems: A list of outputs, each a path or its lines; or a mapping from their names to them.
        references: One or several.
        metrics: Any of `bleu`, `chrf`, `chrf++` and `ter`.
        lowercase: Ignore case. TER always does.
        oracle: Also find how well lists and lattices could score. For a lattice that is a lower bound.
        options: See `Options`.
    """
    settings = Options(**options)
    inputs = open_systems(systems, settings)
    texts = open_references(references, settings)
    require_segments(job := Job([*inputs, *texts], settings))
    language, weights = language_of(job, -1), Weights.from_options(settings)
    signatures = [_signature(name, language, lowercase, len(texts)) for name in metrics]
    judges = [metric_named(name, language, lowercase) for name in metrics]

    def statistics(_: int, segments: list[Segment]) -> list[list[Floats]]:
        """By metric and system: a column for the best hypothesis, then any for the oracle to choose from."""
        lines = list(map(best_text, segments[len(inputs) :]))
        weighed = map(weights.weigh, segments[: len(inputs)])
        choices = [[best_text(one), *(oracle_candidates(one, lines) if oracle else ())] for one in weighed]
        every = [text for some in choices for text in some]
        cuts = np.cumsum(list(map(len, choices)))[:-1]
        return [np.split(judge.statistics(every, lines), cuts, axis=1) for judge in judges]

    by_segment, scores = list(job.map(statistics)), []
    for system, one in enumerate(inputs):
        for index, judge in enumerate(judges):
            own = [segment[index][system] for segment in by_segment]
            first, best = (np.stack([s[index][k][:, 0] for s in by_segment], axis=1) for k in (0, system))
            p_value = paired_p_value(judge, first, best, settings.seed) if system else None
            limit = judge.corpus_score(oracle_statistics(own, judge)) if oracle else None
            scores.append(Score(one.name, judge.name, judge.corpus_score(best), signatures[index], p_value, limit))
    return scores


def _signature(name: str, language: str | None, lowercase: bool, references: int) -> str:
    check_choice("the metric", name, ("bleu", "chrf", "chrf++", "ter"))
    sample = [["a"]] * references
    if name == "bleu":
        metric = sacrebleu.BLEU(lowercase, tokenize=tokenizer_for(language), references=sample)
    elif name == "ter":
        metric = sacrebleu.TER(**ter_settings(language), references=sample)
    else:
        metric = sacrebleu.CHRF(word_order=name.count("+"), lowercase=lowercase, references=sample)
    return str(metric.get_signature())
