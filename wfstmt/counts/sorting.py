"""Sorting more records than memory holds: sorted runs on disk, then one merge."""

import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wfstmt import runner
from wfstmt.counts.trie import Records
from wfstmt.indexing import group_by
from wfstmt.options import Options

# Makes its records when called, in whichever process sorts them.
Batch = Callable[[], Records]
_BLOCK = 1 << 18


def sorted_records(batches: Iterable[Batch], order: int, scratch: Path, options: Options) -> Iterator[Records]:
    """All the batches' records in order, in blocks. A cluster's workers must see the folder `scratch`."""
    # On one machine a single batch is sorted at a time, so that the memory limit is not multiplied.
    runs = list(runner.run(partial(_write_run, scratch), batches, replace(options, jobs=1)))
    for block in _merged(runs, _layout(order)):
        for first in range(0, len(block), _BLOCK):
            part = block[first : first + _BLOCK]
            rows = np.ascontiguousarray(part["key"]).view(">i4").reshape(-1, order).astype(np.int32)
            yield rows, part["count"].copy()
    for run in runs:
        run.unlink()


def _layout(order: int) -> np.dtype[Any]:
    """Big-endian words compare as bytes."""
    return np.dtype([("key", f"S{4 * order}"), ("count", np.int64)])


def _write_run(scratch: Path, batch: Batch) -> Path:
    rows, counts = batch()
    order = np.arange(len(rows), dtype=np.int32)
    size = int(rows.max(initial=0)) + 1
    for column in rows.T[::-1]:
        order = order.take(group_by(column[order], size)[0])
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as stream:
        for first in range(0, len(rows), _BLOCK):
            chosen = order[first : first + _BLOCK]
            block = np.empty(len(chosen), _layout(rows.shape[1]))
            block["key"] = rows.take(chosen, axis=0).astype(">i4").view(block["key"].dtype).ravel()
            block["count"] = counts[chosen]
            stream.write(block.data)
    return path


def _merged(runs: list[Path], layout: np.dtype[Any]) -> Iterator[NDArray[Any]]:
    """Each step takes, from the front of every run, what is no later than the earliest front's last record."""
    done = dict.fromkeys(runs, 0)
    size = max(2 * _BLOCK // max(len(runs), 1), 2048)
    while True:
        fronts = {run: np.fromfile(run, layout, size, offset=at * layout.itemsize) for run, at in done.items()}
        fronts = {run: front for run, front in fronts.items() if len(front)}
        if not fronts:
            return
        last = min(front["key"][-1] for front in fronts.values())
        taken = {run: front[: front["key"].searchsorted(last, "right")] for run, front in fronts.items()}
        done = {run: done[run] + len(part) for run, part in taken.items()}
        block = np.concatenate(list(taken.values()))
        # The stable sort merges the runs that it finds.
        yield block.take(np.argsort(block["key"], kind="stable")) if len(taken) > 1 else block
