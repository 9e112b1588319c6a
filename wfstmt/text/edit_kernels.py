"""The compiled edit distance and shift search. `wfstmt.text.alignment` is their interface.

They align `n` words to `m` slots, which are a reference's words or a confusion network's columns.

    costs[w, s]   what it costs to put word `w`, numbered as it was before any shift, in slot `s`
    skips[s]      what it costs to leave slot `s` empty; a word outside every slot costs UNIT
    order[i]      the word that stands at position `i` after the shifts
    rows[i, j]    the least cost of aligning the first `i` positions to the first `j` slots
    band[:, i]    the first and the stop `j` that a path may use in row `i`

Costs are integers, so that ties are exact. Arrays may be larger than the problem.
"""

import math

from wfstmt.arrays import Ints, Longs
from wfstmt.kernel import kernel

UNIT = 1024
UNREACHABLE = 1 << 29
MAX_SHIFT_LENGTH = 10
MAX_SHIFT_DISTANCE = 50

# Rows of the `notes` array. By position: ORDER, TRIAL (the order with one more shift) and SLOT (-1 for none).
# By slot: BEFORE (how many positions lie at or before it) and MATCHED (1 if it holds a word that matches).
ORDER, TRIAL, SLOT, BEFORE, MATCHED = range(5)


@kernel
def _compare(words: Ints, reference: Ints, costs: Ints) -> None:
    for word in range(len(words)):
        for slot in range(len(reference)):
            costs[word, slot] = UNIT * (words[word] != reference[slot])


@kernel
def _begin(n: int, m: int, beam: int, skips: Ints, band: Ints, order: Ints, rows: Ints) -> None:
    """Set the unshifted order, row 0, and sacrebleu's band of `beam` cells around the diagonal."""
    slope = m / max(n, 1)
    if slope / 2 > beam:
        beam = math.ceil(slope / 2 + beam)
    for i in range(1, n + 1):
        order[i - 1] = i - 1
        diagonal = int(i * slope)
        band[0, i] = max(0, diagonal - beam)
        band[1, i] = min(m + 1, diagonal + beam)
    band[0, 0] = band[0, n + 1] = 0
    band[1, 0] = band[1, n] = band[1, n + 1] = m + 1
    rows[0, 0] = 0
    for slot in range(m):
        rows[0, slot + 1] = rows[0, slot] + skips[slot]


@kernel
def _forward(costs: Ints, skips: Ints, band: Ints, order: Ints, first: int, last: int, rows: Ints) -> None:
    """Fill the rows after `first`, up to `last`, with a margin of unreachable cells for the next to read."""
    for i in range(max(first, 0), last):
        word = max(order[i], 0)
        low = max(band[0, i + 1], 1)
        high = band[1, i + 1]
        left = rows[i, 0] + UNIT if band[0, i + 1] == 0 else UNREACHABLE
        rows[i + 1, low - 1] = left
        for j in range(low, high):
            left = min(min(rows[i, j - 1] + costs[word, j - 1], rows[i, j] + UNIT), left + skips[j - 1])
            rows[i + 1, j] = left
        for j in range(high, band[1, i + 2]):
            rows[i + 1, j] = UNREACHABLE


@kernel
def _backward(costs: Ints, skips: Ints, band: Ints, order: Ints, n: int, m: int, rest: Ints) -> None:
    """Fill `rest[i, j]`: the least cost from that cell to the end, leaving row `i` at once."""
    for j in range(band[0, n - 1], m + 1):
        rest[n, j] = UNREACHABLE
    rest[n, m] = 0
    for i in range(n - 1, -1, -1):
        word, low, high = max(order[i], 0), max(band[0, i], 0), band[1, i]
        right = rest[i + 1, band[1, i + 1] - 1]
        for j in range(band[1, i + 1] - 2, max(band[0, i + 1], 0) - 1, -1):
            right = min(rest[i + 1, j], right + skips[j])
            rest[i + 1, j] = right
        for j in range(band[1, i + 1], min(high + 1, m + 1)):
            rest[i + 1, j] = UNREACHABLE
        for j in range(low, band[0, i + 1]):
            rest[i + 1, j] = UNREACHABLE
        for j in range(low, min(high, m)):
            rest[i, j] = min(rest[i + 1, j + 1] + costs[word, j], rest[i + 1, j] + UNIT)
        if high > m:
            rest[i, m] = rest[i + 1, m] + UNIT


@kernel
def _trace(costs: Ints, rows: Ints, n: int, m: int, match: int, notes: Ints) -> None:
    """Note the best path. Ties go to a word in a slot, then to a word outside, then to an empty slot."""
    i, j = n, m
    while i > 0 or j > 0:
        if i > 0 and j > 0 and rows[i, j] == rows[i - 1, j - 1] + costs[notes[ORDER, i - 1], j - 1]:
            i, j = i - 1, j - 1
            notes[SLOT, i], notes[BEFORE, j] = j, i + 1
            notes[MATCHED, j] = costs[notes[ORDER, i], j] < match
        elif i > 0 and rows[i, j] == rows[i - 1, j] + UNIT:
            i -= 1
            notes[SLOT, i] = -1
        else:
            j -= 1
            notes[BEFORE, j], notes[MATCHED, j] = i, 0


@kernel
def _move(notes: Ints, start: int, length: int, to: int) -> tuple[int, int]:
    """Move a block to begin at `to`. Writes TRIAL only in the span that changes, and returns that span."""
    first, last = min(start, to), max(start, to) + length
    turn = start - first if to < start else length
    for i in range(first, last):
        notes[TRIAL, i] = notes[ORDER, first + (i - first + turn) % (last - first)]
    return first, last


@kernel
def search(
    costs: Ints, skips: Ints, n: int, m: int, limits: Longs, band: Ints, notes: Ints, tables: Ints
) -> tuple[int, int]:
    """Tercom's greedy search, with sacrebleu's limits and ties: the edit cost and the number of shifts.

    `limits` holds the beam, the most shifts to try, the cost under which a word matches a slot, and the
    least gain for which a shift is made. A shift is tried by redoing only the rows that it changes.
    """
    beam, budget, match, least_gain = limits[0], limits[1], limits[2], limits[3]
    rows, rest, trial, order = tables[0], tables[1], tables[2], notes[ORDER]
    _begin(n, m, beam, skips, band, order, rows)
    shifts, changed = 0, n - n
    while True:
        _forward(costs, skips, band, order, changed, n, rows)
        _trace(costs, rows, n, m, match, notes)
        best, best_to, has_rest = (least_gain, 0, 0, 0), -1, False
        for start in range(n if budget > 0 else 0):
            centre = start if limits[4] == 0 else start * m // n
            for slot in range(max(0, centre - MAX_SHIFT_DISTANCE), min(m, centre + MAX_SHIFT_DISTANCE + 1)):
                if costs[order[start], slot] >= match:
                    continue
                length, stop, word_wrong, slot_wrong = 0, slot, False, False
                while length < MAX_SHIFT_LENGTH and start + length < n and budget > 0:
                    word, held = order[start + length], notes[SLOT, start + length]
                    while stop < m and costs[word, stop] >= match and 2 * skips[stop] <= UNIT:
                        stop += 1  # A block may pass over the slots that are mostly empty.
                    if stop == m or costs[word, stop] >= match:
                        break
                    word_wrong |= held < 0 or notes[MATCHED, held] == 0
                    slot_wrong |= notes[MATCHED, stop] == 0
                    length, stop = length + 1, stop + 1
                    if not (word_wrong and slot_wrong) or start < notes[BEFORE, slot] <= start + length:
                        continue
                    if not has_rest:
                        _backward(costs, skips, band, order, n, m, rest)
                        has_rest = True
                    tried = -1
                    for anchor in range(slot - 1, stop):
                        target = notes[BEFORE, anchor] if anchor >= 0 else 0
                        if target == tried:
                            continue
                        tried, budget = target, budget - 1
                        to = target - length if target > start + length else min(target, n - length)
                        first, last = _move(notes, start, length, to)
                        for j in range(max(band[0, first] - 1, 0), max(band[1, first], band[1, first + 1])):
                            trial[first, j] = rows[first, j]
                        _forward(costs, skips, band, notes[TRIAL], first, last, trial)
                        cost = UNREACHABLE
                        for j in range(max(band[0, last], 0), band[1, last]):
                            cost = min(cost, trial[last, j] + rest[last, j])
                        rank = (rows[n, m] - cost, length, -start, -target)
                        if rank > best:
                            best, best_to = rank, to
        if best_to < 0 or budget <= 0:
            return rows[n, m], shifts
        changed, last = _move(notes, -best[2], best[1], best_to)
        for i in range(changed, last):
            order[i] = notes[TRIAL, i]
        shifts += 1


@kernel
def count_edits(
    words: Ints,
    starts: Longs,
    references: Ints,
    reference_starts: Longs,
    costs: Ints,
    skips: Ints,
    limits: Longs,
    band: Ints,
    notes: Ints,
    tables: Ints,
    edits: Ints,
) -> None:
    """Fill `edits[h, r]` with TER's count for every hypothesis and reference."""
    for h in range(len(starts) - 1):
        hypothesis = words[starts[h] : starts[h + 1]]
        for r in range(len(reference_starts) - 1):
            reference = references[reference_starts[r] : reference_starts[r + 1]]
            _compare(hypothesis, reference, costs)
            cost, shifts = search(costs, skips, len(hypothesis), len(reference), limits, band, notes, tables)
            edits[h, r] = cost // UNIT + shifts


@kernel
def align_each(
    words: Ints,
    others: Ints,
    starts: Longs,
    costs: Ints,
    skips: Ints,
    limits: Longs,
    band: Ints,
    notes: Ints,
    tables: Ints,
    slots: Ints,
    distances: Ints,
) -> None:
    """Fill `slots[k]` and `distances[k]` with the alignment of `words` to each other sequence."""
    n = len(words)
    for k in range(len(starts) - 1):
        other = others[starts[k] : starts[k + 1]]
        _compare(words, other, costs)
        cost, shifts = search(costs, skips, n, len(other), limits, band, notes, tables)
        distances[k] = cost // UNIT + shifts
        for i in range(n):
            slots[k, notes[ORDER, i]] = notes[SLOT, i]
