"""What may be output. Each span's phrases are a small machine, which OpenFst's replacement puts into a top level.

The phrase-based top level is the TTM cascade with MJ1 reordering (Kumar and Byrne 2005): any segmentation, in
which neighbouring phrases may swap once. The hierarchical one is HiFST's shallow grammar (Iglesias et al. 2009):
phrases, and rules whose gaps hold phrases, joined in order.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pynini

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.vocabulary import FIRST_WORD
from wfstmt.firstpass.chart import Match, Span, matches
from wfstmt.firstpass.extraction import GAP, WIDTH
from wfstmt.firstpass.rules import FEATURES
from wfstmt.indexing import group_by, starts_of
from wfstmt.lattice.binary import from_pynini, to_pynini
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import distances
from wfstmt.lattice.symbols import END, escape
from wfstmt.lattice.table import ArcTable

if TYPE_CHECKING:
    from wfstmt.firstpass.decoder import Translator

BY_PRODUCTION = (*FEATURES, "phrases", "reorderings", "unknown", "source")
_PHRASES, _REORDERINGS, _UNKNOWN, _SOURCE = range(len(FEATURES), len(BY_PRODUCTION))
_FIRST_CELL = 1 << 30
_PHRASES_A_SPAN, _RULES_A_MATCH = 16, 3


class SearchSpace:
    """Productions: each leads between two states of a machine, and writes words and calls to spans' machines.

    Machine 0 is the top level, whose states are the source's and some more. Production 0 stands for none.
    """

    def __init__(self, model: "Translator", source: Lattice, system: str) -> None:
        self.model, self.states, self.copied = model, source.states, list[str]()
        self.depth = (-distances(source, -(source.label > END).astype(np.float64))).astype(np.int64).tolist()
        self.places = list[Longs]()
        self.symbols = list[Ints]()
        self.features = list[Floats]()
        self._add([(-1, 0, 0)])
        ids, arcs = model.source_ids.ids(source.words), defaultdict(list)
        rows = list(
            zip(
                source.source.tolist(),
                source.target.tolist(),
                source.label.tolist(),
                (-source.cost).tolist(),
                strict=True,
            )
        )
        for start, end, label, score in rows:
            if label > END:
                arcs[start].append((end, int(ids[label]), score))
            else:
                self._add([(0, start, end)])[1][:, _SOURCE] = score
        phrases = matches(model.rules, arcs, self.depth)
        known = {(one.start, one.end) for one in phrases}
        unknown = [row for row in rows if row[2] > END and row[:2] not in known]
        spans = sorted(known | {row[:2] for row in unknown})
        self.cells = {span: number for number, span in enumerate(spans, 1)}
        self._add_rules(phrases, [(self.cells[one[:2]], 0, 1) for one in phrases], _PHRASES_A_SPAN)
        for start, end, label, score in unknown:
            self._add_unknown(self.cells[start, end], source.words[label], score)
        self._add_calls([(span[0], span[1], span) for span in spans])
        if system == "phrase":
            self._add_swaps(spans)
        elif gapped := matches(model.rules, arcs, self.depth, spans):
            self._add_rules(gapped, [(0, one.start, one.end) for one in gapped], _RULES_A_MATCH)
        self.final = source.states - 1

    def _add(self, places: Sequence[tuple[int, int, int]] | Longs) -> tuple[Ints, Floats]:
        """New productions, by machine, source and target. Returns their symbols and features, to fill in."""
        self.places.append(np.array(places, np.int64).reshape(-1, 3))
        self.symbols.append(np.zeros((len(places), WIDTH), np.int32))
        self.features.append(np.zeros((len(places), len(BY_PRODUCTION))))
        return self.symbols[-1], self.features[-1]

    def _add_rules(self, found: Sequence[Match], places: Sequence[tuple[int, int, int]], most: int) -> None:
        table = self.model.rules
        rules, match = table.rules(np.array([one.entry for one in found], np.int64), most)
        symbols, features = self._add(np.array(places, np.int64).reshape(-1, 3)[match])
        cells = [[*map(self.cells.__getitem__, one.gaps), 0, 0][:2] for one in found]
        calls = np.array(cells, np.int64).reshape(-1, 2)[match]
        symbols[:] = table.targets[rules]
        for gap in range(2):
            np.copyto(symbols, _FIRST_CELL + calls[:, gap, None], "unsafe", symbols == GAP + gap)
        features[:, : len(FEATURES)], features[:, _PHRASES] = table.features[rules], 1
        features[:, _REORDERINGS] = calls[:, 0] > 0
        features[:, _SOURCE] = np.array([one.score for one in found])[match]

    def _add_unknown(self, cell: int, word: str, score: float) -> None:
        """A name or number in Latin script is copied. Any other unknown word is dropped."""
        symbols, features = self._add([(cell, 0, 1)])
        features[0, [_PHRASES, _UNKNOWN, _SOURCE]] = 1, 1, score
        if max(word) < "\u0250":
            (known,) = self.model.target_ids.ids([word])
            self.copied.append(word)
            symbols[0, 0] = known if known > 0 else FIRST_WORD + len(self.model.target_words) + len(self.copied) - 1

    def _add_calls(self, calls: Sequence[tuple[int, int, Span]]) -> Floats:
        symbols, features = self._add([(0, source, target) for source, target, _ in calls])
        symbols[:, 0] = [_FIRST_CELL + self.cells[span] for _, _, span in calls]
        return features

    def _add_swaps(self, spans: Sequence[Span]) -> None:
        """Any two neighbouring phrases, the later one first."""
        starts_before = defaultdict(list)
        for start, end in spans:
            starts_before[end].append(start)
        pairs = [(first, middle, end) for middle, end in spans for first in starts_before[middle]]
        self._add_calls([(a, self.states + n, (b, c)) for n, (a, b, c) in enumerate(pairs)])[:, _REORDERINGS] = 1
        self._add_calls([(self.states + n, c, (a, b)) for n, (a, b, c) in enumerate(pairs)])
        self.states += len(pairs)

    def lattice(self, scores: Floats, word_weight: float) -> Lattice:
        """All the translations, before the language model. The first arc of each production has its number."""
        places = np.concatenate(self.places)
        symbols = np.concatenate(self.symbols)
        order, starts = group_by((places[:, 0] + 1).astype(np.int32), len(self.cells) + 2)
        machines = []
        for number in range(len(self.cells) + 1):
            rows = order[starts[number + 1] : starts[number + 2]]
            table = _spelled_out(
                rows, places[rows, 1:], symbols[rows], *((2, 1) if number else (self.states, self.final))
            )
            machines.append((_FIRST_CELL + number, to_pynini(table)))
        table = from_pynini(pynini.replace(machines, call_arc_labeling="input"))
        assert table.inputs is not None
        words = self.model.target_words
        size = FIRST_WORD + len(self.model.target_words)
        names = {
            i: escape(words[i - FIRST_WORD] if i < size else self.copied[i - size])
            for i in np.unique(table.label).tolist()
            if i
        }
        cost = -scores[table.inputs] - word_weight * (table.label > 0)
        return Lattice(
            replace(table, cost=cost, features={"production": table.inputs.astype(np.float64)}, symbols=names)
        )


def _spelled_out(numbers: Ints, ends: Longs, symbols: Ints, states: int, final: int) -> ArcTable:
    """A chain of arcs for each production. One with no symbols is an epsilon."""
    used = symbols != 0
    used[:, 0] = True
    firsts = starts_of(used.sum(axis=1))
    source = states + np.arange(firsts[-1] + 1, dtype=np.int32)
    target = source + 1
    inputs = np.zeros(len(source), np.int32)
    size = states + len(source)
    source[firsts[:-1]], target[firsts[1:] - 1], inputs[firsts[:-1]] = ends[:, 0], ends[:, 1], numbers
    source[-1], target[-1] = final, size
    return ArcTable(size, 0, source, target, np.append(symbols[used], np.int32(0)), np.zeros(len(source)), inputs)
