"""Learning which of the systems' n-grams a reference has."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from wfstmt import runner
from wfstmt.arrays import Floats, Longs
from wfstmt.combination.agreement import Examples, Memory, held_out_memories
from wfstmt.combination.classifier import Classifier
from wfstmt.combination.redecoding import LearnedPosteriors
from wfstmt.options import Options

FOLDS = 4


def folds_of(size: int) -> Longs:
    """Each segment's fold. Folds are blocks of lines, since neighbours share a document."""
    return np.arange(size) * min(FOLDS, size) // size


def learn_posteriors(examples: Sequence[Examples], options: Options) -> tuple[LearnedPosteriors, list[Floats]]:
    """The model, and each segment's posteriors from a model that has not seen its fold.

    The model averages the folds' networks, so its posteriors are like the held-out ones, only steadier.
    """
    folds = folds_of(len(examples))
    models = list(runner.run(partial(_fit_without, examples, options.seed), range(folds[-1] + 1), options, heavy=True))
    held_out = [models[fold].predict(one) for fold, one in zip(folds, examples, strict=True)]
    classifier = Classifier([network for model in models for network in model.classifier.networks])
    return LearnedPosteriors(classifier, Memory.of([one.trace for one in examples])), held_out


def _fit_without(examples: Sequence[Examples], seed: int, fold: int) -> LearnedPosteriors:
    kept = [one for one, own in zip(examples, folds_of(len(examples)), strict=True) if own != fold]
    traces = [one.trace for one in kept]
    rows = np.vstack([one.table(memory) for one, memory in zip(kept, held_out_memories(traces), strict=True)])
    labels = np.concatenate([one.labels for one in kept if one.labels is not None])
    classifier = Classifier.fit(rows, labels, hidden=64, epochs=5, decay=0.1, networks=2, seed=seed + 2 * fold)
    return LearnedPosteriors(classifier, Memory.of(traces))
