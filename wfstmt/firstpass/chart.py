"""Matching rules' source sides against a source lattice, bottom up: phrases first, then rules whose gaps they fill."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wfstmt.firstpass.extraction import GAP, MAX_SPAN
from wfstmt.firstpass.rules import RuleTable, extended

Span = tuple[int, int]
# From each state: the next state, the word's id, and the arc's score.
SourceArcs = Mapping[int, Sequence[tuple[int, int, float]]]


class Match(NamedTuple):
    """A source side between two states, with the score of its arcs and its entry in the table."""

    start: int
    end: int
    score: float = 0.0
    gaps: tuple[Span, ...] = ()
    entry: int = -1
    key: int = 0


def matches(table: RuleTable, arcs: SourceArcs, depth: Sequence[int], cells: Sequence[Span] = ()) -> list[Match]:
    """The phrases; or, given the spans of the phrases, the rules with gaps. `depth` counts words up to a state."""
    ends_from = defaultdict(list)
    for start, end in cells:
        ends_from[start].append(end)
    found, frontier = list[Match](), [Match(state, state) for state in arcs]
    while frontier:
        steps = []
        for one in frontier:
            steps += [(one, end, word, score, one.gaps) for end, word, score in arcs.get(one.end, ())]
            if len(one.gaps) < 2 and not (one.gaps and one.gaps[-1][1] == one.end):
                steps += [(one, end, GAP, 0.0, (*one.gaps, (one.end, end))) for end in ends_from[one.end]]
        steps = [step for step in steps if depth[step[1]] - depth[step[0].start] <= MAX_SPAN]
        keys = extended(
            np.array([step[0].key for step in steps], np.int64), np.array([step[2] for step in steps], np.int64)
        )
        frontier = [
            Match(one.start, end, one.score + score, gaps, entry, key)
            for (one, end, _, score, gaps), entry, key in zip(
                steps, table.find(keys).tolist(), keys.tolist(), strict=True
            )
            if entry >= 0
        ]
        sizes = table.sizes(np.array([one.entry for one in frontier], np.int64)).tolist()
        found += [one for one, size in zip(frontier, sizes, strict=True) if size and bool(one.gaps) == bool(cells)]
    return found
