"""An input: segments that can be counted at once, and fetched one at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np

from wfstmt.arrays import Longs
from wfstmt.errors import DataError, located
from wfstmt.files import PathLike
from wfstmt.formats.subwords import join_subwords
from wfstmt.lattice.segment import Segment
from wfstmt.options import Options


@dataclass(frozen=True)
class Pending:
    """A segment that is not yet parsed. It pickles, so that a worker can parse it."""

    place: str
    parse: Callable[[], Segment]
    subwords: str | None = None

    def load(self) -> Segment:
        with located(self.place):
            segment = self.parse()
            return join_subwords(segment, self.subwords) if self.subwords else segment


@dataclass(frozen=True)
class Input:
    """Segments by position.

    Attributes:
        name: Its name as a system.
        place: What messages call it.
        size: One more than the position of its last segment.
        fetch: The segment at a position from 0.
        stamp: Text that changes when the content does.
        missing: The positions below `size` that have no segment, as far as the first few in a range.
        numbered: Whether segments carry their positions, so that none can have shifted.
        labels: The segments' own names, if they have any.
        path: The file or folder that it came from.
    """

    name: str
    place: str
    format: str
    size: int
    fetch: Callable[[int], Pending]
    stamp: Callable[[], str]
    missing: Callable[[range], list[str]] = lambda positions: []
    numbered: bool = False
    labels: Sequence[str] = ()
    path: PathLike | None = None

    def segments(self) -> Iterator[Segment]:
        return (self.fetch(position).load() for position in range(self.size))


def shared_positions(inputs: Sequence[Input], options: Options) -> range:
    """The positions to work on, after checking that all the inputs have them and that they line up."""
    # Within a range, an input that numbers its segments need not be as long as the others.
    comparable = [one for one in inputs if not (options.range and one.numbered)]
    for one in comparable[1:]:
        if one.size != comparable[0].size:
            counts = f"{comparable[0].place} has {comparable[0].size:,} segments and {one.place} has {one.size:,}"
            raise DataError(f"{counts}; each needs one for every segment")
    named = [one for one in inputs if one.labels]
    for one in named[1:]:
        for label in sorted(set(one.labels) ^ set(named[0].labels)):
            raise DataError(f"only one of {named[0].place} and {one.place} has the segment {label}")
    positions = range(options.range[0] - 1, options.range[1]) if options.range else range(inputs[0].size)
    for one in inputs:
        if one.size < positions.stop:
            raise DataError(f"the range ends at {positions.stop:,}, but {one.place} has {one.size:,} segments")
        if not options.keep_going and (missing := one.missing(positions)):
            remedy = "choose others with --range, or write empty lines for them with --keep-going"
            raise DataError(f"{one.place} lacks {', '.join(missing)}; {remedy}")
    return positions


def with_gaps(whole: Input, present: Longs, label: str, base: int) -> Input:
    """The input that has only the sorted positions `present`. `label` names one as its file does, from `base`."""

    def has(position: int) -> bool:
        index = present.searchsorted(position)
        return bool(index < len(present) and present[index] == position)

    def missing(positions: range) -> list[str]:
        count = len(positions) - int(np.diff(present.searchsorted([positions.start, positions.stop]))[0])
        named = [label.format(p + base) for p in islice((p for p in positions if not has(p)), min(count, 5))]
        return [*named, f"and {count - 5:,} more"] if count > 5 else named

    def fetch(position: int) -> Pending:
        if has(position):
            return whole.fetch(position)
        return Pending(whole.place, partial(_refuse, f"{label.format(position + base)} is missing"))

    return replace(whole, size=int(present[-1]) + 1 if len(present) else 0, fetch=fetch, missing=missing, numbered=True)


def _refuse(message: str) -> Segment:
    raise DataError(message)
