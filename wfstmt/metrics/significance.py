"""Paired bootstrap resampling (Koehn 2004)."""

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.metrics.metric import Metric

SAMPLES = 1000


def paired_p_value(metric: Metric, baseline: Floats, other: Floats, seed: int) -> float:
    """The two-sided chance of so large a difference between equally good systems, from segments' statistics."""
    rng, size = np.random.default_rng(seed), baseline.shape[1]
    both = np.vstack([baseline, other])
    sums = np.stack([both @ np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(SAMPLES)], axis=1)
    differences = metric.gains(sums[len(baseline) :]) - metric.gains(sums[: len(baseline)])
    observed = abs(metric.corpus_score(other) - metric.corpus_score(baseline))
    return (int((np.abs(differences - differences.mean()) >= observed).sum()) + 1) / (SAMPLES + 1)
