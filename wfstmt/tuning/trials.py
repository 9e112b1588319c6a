"""Trying many MBR settings in one pass, so that each segment's expansion or utilities serve them all."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.lattice.segment import Segment
from wfstmt.mbr.decoder import MbrDecoder
from wfstmt.mbr.lattices import LinearBleu
from wfstmt.metrics.bleu import MATCHES, TOTALS
from wfstmt.metrics.metric import Metric

# What a word costs, as a share of the most that it can earn.
_WORD_COSTS, _NUDGES = (0.3, 0.4, 0.2, 0.5, 0.1, 0.6, 0.7, 0.85), (0.0, -0.025, 0.025, -0.05, 0.05)


@dataclass(frozen=True)
class Trial:
    """A scale and a weight for each system, and the gain for lattice MBR."""

    scales: tuple[float | None, ...]
    weights: tuple[float, ...] = (1.0,)
    gain: LinearBleu = field(default_factory=LinearBleu)


def coarse_gains(precision: float, ratio: float) -> list[LinearBleu]:
    """Gains with word penalties from one that lengthens to one that shortens."""
    own, *orders = LinearBleu(precision, ratio).thetas.tolist()
    return [LinearBleu(precision, ratio, share * sum(orders) + own) for share in _WORD_COSTS]


def nearby_gains(gain: LinearBleu) -> list[LinearBleu]:
    """This gain first, then with slightly other word penalties."""
    return [replace(gain, word_penalty=gain.word_penalty + nudge * float(gain.thetas[1:].sum())) for nudge in _NUDGES]


def outputs_of(
    trials: Sequence[Trial], decoder: MbrDecoder, evidence: Sequence[Segment], hypotheses: Segment | None = None
) -> list[str]:
    """One segment's output in each trial."""
    if decoder.utility is None:
        mbr = decoder.over_lattices(evidence, hypotheses)
        mixtures = {(trial.scales, trial.weights) for trial in trials}
        posteriors = {mixture: mbr.posteriors(*mixture) for mixture in mixtures}
        return [mbr.decode(posteriors[trial.scales, trial.weights], trial.gain) for trial in trials]
    lists = decoder.over_lists(evidence, hypotheses)
    chances = np.stack([lists.posteriors(trial.scales, trial.weights) for trial in trials], axis=1)
    gains = np.zeros((len(trials), len(lists.candidates)))
    for chance, row in zip(chances, lists.utilities(decoder.utility, range(len(chances))), strict=True):
        gains += chance[:, None] * row
    return [lists.candidates[best] for best in gains.round(9).argmax(axis=1)]


def statistics_of(outputs: Sequence[str], references: Sequence[str], metric: Metric) -> Floats:
    """A column for each output. Most trials agree, so each distinct one is scored once."""
    numbers = {text: number for number, text in enumerate(dict.fromkeys(outputs))}
    return metric.statistics(list(numbers), references)[:, [numbers[text] for text in outputs]]


def precision_and_ratio(bleu_statistics: Floats) -> tuple[float, float]:
    """Linear BLEU's p and r: the unigram precision, and the mean ratio of each order's to the one before."""
    totals = bleu_statistics.sum(axis=1)
    precisions = (totals[MATCHES] + 1) / (totals[TOTALS] + 1)
    return float(precisions[0]), float((precisions[-1] / precisions[0]) ** (1 / 3))
