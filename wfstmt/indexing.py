"""Grouping and numbering of integer keys in linear time, where numpy would sort."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from wfstmt.arrays import Bools, Floats, Ints, Longs
from wfstmt.kernel import kernel


def group_by(keys: Ints, size: int) -> tuple[Ints, Longs]:
    """The stable order that sorts `keys`, all below `size`, and where each key's run starts in it."""
    order = np.empty(len(keys), np.int32)
    starts = np.zeros(size + 2, np.int64)
    _counting_sort(np.ascontiguousarray(keys, np.int32), order, starts)
    return order, starts[:-1]


def number_keys(keys: Longs | Ints) -> tuple[Ints, Longs]:
    """Number the distinct keys in order of appearance: each key's number, and the key of each number."""
    numbers = np.empty(len(keys), np.int32)
    distinct = np.empty(len(keys), np.int64)
    keys, size = np.ascontiguousarray(keys, np.int64), 1 << min(len(keys).bit_length() + 1, 15)
    while (count := _number(keys, np.zeros(size, np.int32), numbers, distinct)) < 0:
        size = min(16 * size, 2 << len(keys).bit_length())
    return numbers, distinct[:count]


def is_first(numbers: Ints) -> Bools:
    """Whether each of `number_keys`' numbers appears there for the first time."""
    return np.diff(np.maximum.accumulate(numbers), prepend=-1) > 0


def starts_of(lengths: Longs | Ints) -> Longs:
    """Where each of consecutive runs of these lengths starts, and where the last one ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def ranges(firsts: Longs | Ints, lengths: Longs | Ints) -> Longs:
    """The ranges of these starts and lengths, end to end."""
    starts = starts_of(lengths)
    return np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])


def find_sorted(keys: Longs, wanted: Longs) -> Longs:
    """The place of each wanted key among the sorted `keys`, or -1."""
    if not len(keys):
        return np.full(wanted.shape, -1)
    places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, places, -1)


def sums_by(keys: Ints | Longs, values: Floats, size: int) -> Floats:
    """The total of the values under each key below `size`."""
    return np.bincount(keys, values, size).astype(np.float64, copy=False)


def joined_columns(*columns: Sequence[ArrayLike]) -> list[Ints]:
    """Each column's parts, end to end."""
    return [np.concatenate([np.asarray(part, np.int32) for part in parts]) for parts in columns]


@kernel
def _counting_sort(keys: Ints, order: Ints, starts: Longs) -> None:
    for key in keys:
        starts[key + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for index in range(len(keys)):
        cursor = keys[index] + 1
        order[starts[cursor]] = index
        starts[cursor] += 1


@kernel
def _number(keys: Longs, table: Ints, numbers: Ints, distinct: Longs) -> int:
    """Open hashing; `table` holds numbers plus one. Returns -1 when it is half full."""
    count, mask = 0, len(table) - 1
    for index in range(len(keys)):
        key = keys[index]
        slot = ((key ^ (key >> 29)) * 0x2545F4914F6CDD1D >> 32) & mask
        while table[slot] != 0 and distinct[table[slot] - 1] != key:
            slot = (slot + 1) & mask
        if table[slot] == 0:
            if 2 * count > mask:
                return -1
            distinct[count] = key
            count += 1
            table[slot] = count
        numbers[index] = table[slot] - 1
    return count
