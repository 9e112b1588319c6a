"""Edit alignment, with and without shifts: the one mechanism behind TER, confusion networks and confidence.

Time and memory grow with the product of the two lengths, which `MAX_CELLS` bounds.
"""

from dataclasses import dataclass

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.errors import DataError
from wfstmt.text import edit_kernels
from wfstmt.text.edit_kernels import MATCHED, ORDER, SLOT, UNIT
from wfstmt.text.sequences import Sequences

MAX_CELLS = 25_000_000
MAX_LENGTH = 50_000
# With MAX_LENGTH, this keeps the cost of every path below the kernels' UNREACHABLE.
MAX_COST = 8.0
TER_BEAM = 25
TER_TRIALS = 1000
_TER_LIMITS = np.array([TER_BEAM, TER_TRIALS, UNIT, UNIT, False])
_LEVENSHTEIN_LIMITS = np.array([MAX_LENGTH + 2, 0, UNIT, UNIT, False])


@dataclass(frozen=True)
class Alignment:
    """Where a hypothesis's words fall among slots: a reference's words, or a confusion network's columns.

    `order` lists the words' indices as they stand after the shifts. `slots[w]` is the slot of word `w`, or -1
    if it falls between slots; read in `order`, the slots rise. `cost` counts the edits, shifts included.
    """

    order: Ints
    slots: Ints
    cost: float
    shifts: int = 0


@dataclass(frozen=True)
class Alignments:
    """One hypothesis against many: `slots[k, w]` is the position in sequence `k` of word `w`, or -1.

    `paired[k, w]` is the word that stands there, or -1.
    """

    slots: Ints
    paired: Ints
    distances: Ints


def align_each(hypothesis: Ints, others: Sequences, *, shifts: bool = False) -> Alignments:
    """Levenshtein's alignment of one hypothesis to each of `others`, or with `shifts`, TER's.

    From the end backwards, ties go to pairing two words, then to an unpaired word of the hypothesis.
    """
    hypothesis = _ints(hypothesis)
    costs, skips, *scratch = _workspace(len(hypothesis), _longest(others))
    limits = _TER_LIMITS if shifts else _LEVENSHTEIN_LIMITS
    slots = np.empty((len(others), len(hypothesis)), np.int32)
    distances = np.empty(len(others), np.int32)
    edit_kernels.align_each(hypothesis, others.symbols, others.starts, costs, skips, limits, *scratch, slots, distances)
    paired = np.where(slots >= 0, np.append(others.symbols, -1)[others.starts[:-1, None] + slots], -1)
    return Alignments(slots, paired, distances)


def ter_edits(hypotheses: Sequences, references: Sequences) -> Ints:
    """sacrebleu's number of edits for every pair, a row a hypothesis."""
    costs, skips, *scratch = _workspace(_longest(hypotheses), _longest(references))
    edits = np.empty((len(hypotheses), len(references)), np.int32)
    texts = hypotheses.symbols, hypotheses.starts, references.symbols, references.starts
    edit_kernels.count_edits(*texts, costs, skips, _TER_LIMITS, *scratch, edits)
    return edits


def align_to_slots(
    costs: Floats,
    skip_costs: Floats,
    *,
    match_below: float = 1.0,
    shift_cost: float = 1.0,
    beam: int = 100,
    trials: int | None = None,
) -> Alignment:
    """TER's search against a confusion network.

    `costs[s, w]` is the cost of word `w` in slot `s`, and `skip_costs[s]` that of leaving the slot empty. A
    word between slots costs 1. Costs are cut to the range 0 to 8, and rounded to 1/1024.

    A block of words is shifted if each matches its slot (a cost under `match_below`) and the move saves
    `shift_cost` or more. The block may pass over slots whose skip cost is 1/2 or less. Paths keep within
    `beam` slots of the diagonal. The search stops after `trials` shifts were tried: by default 1000 and 30
    for each word, and 0 turns shifts off.
    """
    trials = TER_TRIALS + 30 * costs.shape[1] if trials is None else trials
    limits = np.array([beam, trials, round(match_below * UNIT), max(1, round(shift_cost * UNIT)), True])
    return _search(costs.T, skip_costs, limits)


def _search(word_costs: Floats, skip_costs: Floats, limits: Longs) -> Alignment:
    n, m = word_costs.shape
    costs, skips, band, notes, tables = _workspace(n, m)
    costs[:] = np.rint(np.clip(word_costs, 0.0, MAX_COST) * UNIT)
    skips[:m] = np.rint(np.clip(skip_costs, 0.0, MAX_COST) * UNIT)
    cost, shifts = edit_kernels.search(costs, skips, n, m, limits, band, notes, tables)
    order, slots = notes[ORDER, :n].copy(), np.empty(n, np.int32)
    slots[order] = notes[SLOT, :n]
    return Alignment(order, slots, float(cost + shifts * limits[3]) / UNIT, shifts)


def _workspace(n: int, m: int) -> tuple[Ints, Ints, Ints, Ints, Ints]:
    """The kernels' costs, skips, band, notes and tables, for up to `n` words and `m` slots."""
    _check_size(n, m)
    return (
        np.empty((n, m), np.int32),
        np.full(m + 1, UNIT, np.int32),
        np.empty((2, n + 2), np.int32),
        np.empty((MATCHED + 1, max(n, m) + 1), np.int32),
        np.empty((3, n + 1, m + 1), np.int32),
    )


def _check_size(n: int, m: int) -> None:
    if n * m > MAX_CELLS or max(n, m) > MAX_LENGTH:
        raise DataError(
            f"cannot align {n:,} words with {m:,}: the limits are {MAX_LENGTH:,} words and a product of "
            f"{MAX_CELLS:,}; split the text into shorter segments"
        )


def _longest(sequences: Sequences) -> int:
    return int(sequences.lengths.max(initial=0))


def _ints(symbols: Ints) -> Ints:
    return np.require(symbols, np.int32, ["C", "W"])
