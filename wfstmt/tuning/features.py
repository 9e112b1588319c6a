"""Tuning the weights of named features."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.errors import UsageError
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, as_list
from wfstmt.lattice.table import TOTAL
from wfstmt.metrics.metric import Metric
from wfstmt.options import Options
from wfstmt.runner import worker_count
from wfstmt.tuning.mert import mert
from wfstmt.tuning.tuning_set import TuningSet

OPTIMIZERS = ("mert", "expected")
_LIST_SIZE = 300


def tune_weights(
    segments: Sequence[Segment],
    references: Sequence[Sequence[str]],
    metric: Metric,
    start: dict[str, float],
    options: Options,
    optimizer: str = "mert",
    restarts: int = 0,
) -> dict[str, float]:
    """Weights for the features in `start`, no worse than those on this set."""
    data, first = (
        TuningSet(segments, references, list(start), metric, worker_count(options)),
        np.array(list(start.values())),
    )
    found = first
    if all(isinstance(segment, NBest) for segment in segments):
        # MERT alone stops in poor local optima, so on lists it starts from the smooth optimum.
        found = _smooth_optimum(data, first)
    elif optimizer == "expected":
        lists = [as_list(segment, None, _LIST_SIZE) for segment in segments]
        found = _smooth_optimum(TuningSet(lists, references, list(start), metric), first)
    if optimizer == "mert":
        found = mert(data, max(first, found, key=data.gain), options.seed, restarts)
    return dict(zip(start, (found if data.gain(found) > data.gain(first) else first).tolist(), strict=True))


def _smooth_optimum(lists: TuningSet, start: Floats) -> Floats:
    from wfstmt.tuning.expected import expected_training  # It imports scipy's optimisers, which is slow.

    return expected_training(lists, start)


def starting_weights(segments: Sequence[Segment]) -> dict[str, float]:
    """The weights that the segments have now: the median, where those differ.

    A list's total is left out where it has no weight, or is just a weighted sum of the list's own features,
    which then get those weights.
    """
    seen: dict[str, list[float]] = {}
    for segment in segments:
        for name in segment.columns:
            seen.setdefault(name, []).append(segment.weights.get(name, float(name == TOTAL)))
    weights = {name: float(np.median(values)) for name, values in seen.items()}
    own = [name for name in weights if name.startswith("in.") and name != TOTAL]
    if TOTAL not in weights or not own:
        return weights
    if not weights[TOTAL]:
        return {name: weight for name, weight in weights.items() if name != TOTAL}
    if len(own) > 200 or not all(isinstance(segment, NBest) for segment in segments):
        return weights
    rows = np.vstack([_centred(segment, [TOTAL, *own]) for segment in segments[:500]])
    parts = np.linalg.lstsq(rows[:, 1:], rows[:, 0], rcond=1e-7)[0]
    if (rows[:, 1:] @ parts - rows[:, 0]).std() >= 0.02 * rows[:, 0].std():
        return weights
    total = weights.pop(TOTAL)
    return weights | {name: weights[name] + total * part for name, part in zip(own, parts.tolist(), strict=True)}


def merged(lists: Sequence[Segment]) -> Segment:
    """Several runs' lists for one segment as one, without repeats."""
    if len(lists) == 1:
        return lists[0]
    runs = [one for one in lists if isinstance(one, NBest)]
    if len(runs) < len(lists):
        raise UsageError("only N-best lists can be merged; tune on one set of lattices")
    names = list(dict.fromkeys(name for run in runs for name in run.columns))
    features = {name: np.concatenate([run.columns.get(name, np.zeros(len(run))) for run in runs]) for name in names}
    texts = [text for run in runs for text in run.texts]
    sparse = frozenset[str]().union(*(run.sparse for run in runs))
    whole = replace(
        runs[-1], texts=texts, cost=np.concatenate([run.cost for run in runs]), features=features, sparse=sparse
    )
    keys = zip(texts, *(column.tolist() for name, column in features.items() if name != TOTAL), strict=True)
    return whole.take(np.array(sorted({key: row for row, key in enumerate(keys)}.values()), np.int32))


def _centred(segment: Segment, names: list[str]) -> Floats:
    rows = np.stack([segment.columns.get(name, np.zeros(len(segment.cost))) for name in names], axis=1)
    return rows - rows.mean(axis=0)
