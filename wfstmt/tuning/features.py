"""Tuning the weights of named features."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from wfstmt import runner
from wfstmt.arrays import Floats
from wfstmt.errors import UsageError
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, as_lattice
from wfstmt.lattice.table import TOTAL
from wfstmt.metrics.metric import Metric
from wfstmt.options import Options
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.tuning.mert import mert
from wfstmt.tuning.pool import Paths, nearby_winners, tune_on_pool
from wfstmt.tuning.tuning_set import LatticeSet, ListSet

OPTIMIZERS = ("mert", "expected")
_ROUNDS = 4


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
    names, first = list(start), np.array(list(start.values()))
    if len(lists := [one for one in segments if isinstance(one, NBest)]) == len(segments):
        found = optimum_on_lists(ListSet.of(lists, references, names, metric), first, optimizer, options.seed, restarts)
        return dict(zip(names, found.tolist(), strict=True))
    lattices = [as_lattice(one, Tokenizer(options.tokenized)) for one in segments]

    def explore(weights: Floats, done: int) -> Iterator[Paths]:
        def winners(index: int) -> Paths:
            seed = [options.seed, done, index]
            return nearby_winners(lattices[index], names, weights, references[index], metric, seed)

        # Forked workers share the lattices, which a cluster would be sent again and again.
        return runner.run(winners, range(len(lattices)), replace(options, scheduler=None))

    found, _, _ = tune_on_pool(explore, first, metric, optimum_on_lists, _ROUNDS)
    if optimizer == "mert":
        data = LatticeSet(lattices, references, names, metric, runner.worker_count(options))
        found = max(found, mert(data, found, options.seed, restarts), key=data.gain)
    return dict(zip(names, found.tolist(), strict=True))


def optimum_on_lists(
    data: ListSet, start: Floats, optimizer: str = "expected", seed: int = 0, restarts: int = 0
) -> Floats:
    """MERT alone stops in poor local optima, so it starts from the smooth optimum."""
    from wfstmt.tuning.expected import expected_training  # It imports scipy's optimisers, which is slow.

    found = max(start, expected_training(data, start), key=data.gain)
    return max(found, mert(data, found, seed, restarts), key=data.gain) if optimizer == "mert" else found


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
