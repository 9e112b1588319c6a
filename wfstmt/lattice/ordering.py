"""Trimming and topological sorting, and finding the sentence boundaries."""

import numpy as np

from wfstmt.arrays import Bools, Bytes, Ints, Longs
from wfstmt.errors import DataError
from wfstmt.indexing import group_by
from wfstmt.kernel import kernel
from wfstmt.lattice.symbols import BEGIN, END, EPSILON

_UNSEEN, _OPEN, _DEAD = -1, -2, -3
_NO_WORD, _SOME_WORD = 1, 2


class NoPathError(DataError):
    """No path leads from the start to a final state."""


def sort_arcs(source: Ints, target: Ints, states: int, start: int, final: int) -> tuple[Ints, Ints, Ints]:
    """The rows on a path from `start` to `final`, by rising target, with their renumbered ends."""
    incoming, starts = group_by(target, states)
    number = np.full(states, _UNSEEN, np.int32)
    kept = np.empty((3, len(source)), np.int32)
    count = _search(source, incoming, starts, start, final, number, np.empty((2, states), np.int64), kept)
    if count < 0:
        raise DataError(f"there is a cycle through state {-count - 1}; a lattice must be acyclic")
    if number[final] < 0:
        raise NoPathError("no path reaches a final state; decode the segment again")
    return kept[0, :count], kept[1, :count], kept[2, :count]


@kernel
def _search(
    source: Ints, incoming: Ints, starts: Longs, start: int, final: int, number: Ints, stack: Longs, kept: Ints
) -> int:
    """Depth first, against the arcs. A state is numbered when it is left, if the start reaches it."""
    depth = count = numbered = 0
    stack[0, 0], stack[1, 0], number[final] = final, starts[final], _OPEN
    while depth >= 0:
        state, cursor = stack[0, depth], stack[1, depth]
        if cursor < starts[state + 1]:
            stack[1, depth] += 1
            before = source[incoming[cursor]]
            if number[before] == _OPEN:
                return -before - 1
            if number[before] == _UNSEEN:
                depth += 1
                stack[0, depth], stack[1, depth], number[before] = before, starts[before], _OPEN
            continue
        depth, first = depth - 1, count
        for cursor in range(starts[state], starts[state + 1]):
            row = incoming[cursor]
            if number[source[row]] >= 0:
                kept[0, count], kept[1, count], kept[2, count] = row, number[source[row]], numbered
                count += 1
        live = count > first or state == start
        number[state] = numbered if live else _DEAD
        numbered += live
    return count


def boundary_arcs(source: Ints, target: Ints, label: Ints) -> Bools | None:
    """Which of the sorted arcs are sentence boundaries, or None unless every path opens and closes with them."""
    if not len(label):
        return None
    found = np.zeros(len(label), np.bool_)
    return found if _mark(source, target, label, np.zeros((2, target[-1] + 1), np.uint8), found) else None


@kernel
def _mark(source: Ints, target: Ints, label: Ints, seen: Bytes, found: Bools) -> bool:
    """`seen[side, state]` says whether paths from that side come with no word, with some, or both."""
    seen[0, 0] = seen[1, -1] = _NO_WORD
    for side in range(2):
        near, far, boundary = (source, target, BEGIN) if side == 0 else (target, source, END)
        for step in range(len(label)):
            row = step if side == 0 else len(label) - 1 - step
            before = seen[side, near[row]]
            if label[row] != EPSILON and before & _NO_WORD:
                if label[row] != boundary or before & _SOME_WORD:
                    return False
                found[row] = True
            seen[side, far[row]] |= before if label[row] == EPSILON else _SOME_WORD
    return seen[0, -1] == _SOME_WORD
