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
from wfstmt.arrays import Ints
from wfstmt.counts.trie import Records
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
    order = _sorting_order(rows)
    path = scratch / uuid.uuid4().hex
    with path.open("wb") as stream:
        for first in range(0, len(rows), _BLOCK):
            chosen = order[first : first + _BLOCK]
            block = np.empty(len(chosen), _layout(rows.shape[1]))
            block["key"] = rows.take(chosen, axis=0).astype(">i4").view(block["key"].dtype).ravel()
            block["count"] = counts[chosen]
            stream.write(block.data)
    return path


def _sorting_order(rows: Ints) -> Ints:
    """A radix sort whose digit is as many columns as fit in 64 bits beside the row's place.

    numpy sorts plain numbers with vector instructions, far faster than it finds their order.
    """
    place_bits, word_bits = len(rows).bit_length(), int(rows.max(initial=1)).bit_length()
    order = places = np.arange(len(rows), dtype=np.int32)
    width = (63 - place_bits) // word_bits
    for stop in range(rows.shape[1], 0, -width):
        keys = np.zeros(len(rows), np.int64)
        for column in rows.T[max(stop - width, 0) : stop]:
            keys <<= word_bits
            keys |= column
        keys = keys.take(order)
        keys <<= place_bits
        keys |= places
        keys.sort()
        keys &= (1 << place_bits) - 1
        order = order.take(keys)
    return order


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
