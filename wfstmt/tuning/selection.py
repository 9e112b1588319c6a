"""Choosing among settings, with an estimate of how the choice does on lines that did not make it."""

from collections.abc import Mapping, Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.metrics.metric import Metric
from wfstmt.tuning.posteriors import folds_of
from wfstmt.tuning.tuning_set import ListSet

_LENGTH_STEPS = np.linspace(-1.5, 1.05, 18)
# Other texts have other length ratios, so a weight is chosen for its neighbourhood, not for its peak.
_SMOOTHING = (1.0, 2.0, 1.0)
_MODEL_WEIGHTS = (0.0, 0.02, 0.05, 0.1, 0.2, 0.4)


def select(statistics: Floats, metric: Metric, smoothing: Sequence[float] = (1.0,)) -> tuple[int, float]:
    """The best trial, of statistics by trial and segment; and the cross-validated gain of so choosing."""

    def best_of(totals: Floats) -> int:
        gains = np.pad(metric.gains(totals), len(smoothing) // 2, "edge")
        return int(np.convolve(gains, smoothing, "valid").argmax())

    folds, total = folds_of(statistics.shape[2]), statistics.sum(axis=2)
    parts = (statistics[:, :, folds == fold].sum(axis=2) for fold in range(folds[-1] + 1))
    held_out = np.sum([own[:, best_of(total - own)] for own in parts], axis=0)
    return best_of(total), float(metric.gains(held_out[:, None])[0])


def tune_choice(data: ListSet, start: Mapping[str, float], models: Sequence[str]) -> tuple[dict[str, float], float]:
    """The weights of `words` and of the models, and their cross-validated gain. `data` has `start`'s, then those.

    The learned posteriors already hold what the other features know: tuning those too does worse on new lines.
    """
    chosen, gain, names = dict(start), 0.0, [*start, *models]
    for name in ["words", *models]:
        values = (start[name] + _LENGTH_STEPS).tolist() if name == "words" else _MODEL_WEIGHTS
        trials = [chosen | {name: value} for value in values]
        statistics = [data.statistics(np.array([trial.get(one, 0.0) for one in names])) for trial in trials]
        best, gain = select(np.stack(statistics, axis=1), data.metric, _SMOOTHING)
        chosen = trials[best]
    return chosen, gain
