"""What the `tune_` functions share: the metric, the references, and the signed result."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from wfstmt.api.arguments import language_of, require_segments
from wfstmt.arrays import Floats
from wfstmt.files import PathLike
from wfstmt.job import Job
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.metrics.choice import metric_named
from wfstmt.metrics.metric import Metric
from wfstmt.tuning.trials import statistics_of
from wfstmt.weights import Weights


class Judge:
    """A tuning job's metric and references, which are its last inputs."""

    def __init__(self, job: Job, references: int, metric: str, lowercase: bool, *outputs: PathLike | None) -> None:
        require_segments(job)
        job.protect_inputs(*outputs)
        self.job = job
        self.count = references
        self.lowercase = lowercase
        language = language_of(job, -1)
        self.metric: Metric = metric_named(metric, language, lowercase)
        self.bleu = metric_named("bleu", language, lowercase)

    def references(self, segments: list[Segment]) -> list[str]:
        return list(map(best_text, segments[-self.count :]))

    def try_all(self, outputs: Callable[[list[Segment]], list[str]]) -> Floats:
        """The statistics of each segment's `outputs`, by statistic, output and segment."""

        def scored(_: int, segments: list[Segment]) -> Floats:
            return statistics_of(outputs(segments[: -self.count]), self.references(segments), self.metric)

        return np.stack(list(self.job.map(scored)), axis=2)

    def finish(self, weights: Weights, tuned: str, before: float, after: float, **notes: Any) -> Weights:
        """Sign the weights, and write the file if one is wanted."""
        signature = {"tuned": tuned, "metric": self.metric.name, "lowercase": self.lowercase, **notes}
        signature |= {"segments": len(self.job.positions), "references": self.count, "seed": self.job.options.seed}
        weights = replace(weights, signature=signature | {"before": float(before), "after": float(after)})
        if self.job.options.output:
            weights.write(self.job.options.output)
        return weights
