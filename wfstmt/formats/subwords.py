"""Joining subword pieces into words, in lists and in lattices."""

import re
from dataclasses import replace

import numpy as np

from wfstmt import limits
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.lattice.symbols import END, escape
from wfstmt.lattice.table import ArcTable, WordArc

_CONTINUES, _BEGINS = "@@", "▁"


def join_subwords(segment: Segment, marks: str) -> Segment:
    if isinstance(segment, NBest):
        if marks == "bpe":
            texts = [re.sub(f"{_CONTINUES}( |$)", "", text) for text in segment.texts]
        else:
            texts = [text.replace(" ", "").replace(_BEGINS, " ").strip(" ") for text in segment.texts]
        return replace(segment, texts=texts, confidences=None)
    # A state also holds the unfinished word, which is written on the arc that shows it to be whole.
    unfinished: list[dict[str, None]] = [{"": None}, *({} for _ in range(segment.states - 1))]
    arcs: list[WordArc] = [((segment.states - 1, ""), None, None, {})]
    rows = [0]
    ends = zip(segment.source.tolist(), segment.target.tolist(), segment.label.tolist(), strict=True)
    for row, (source, target, label) in enumerate(ends):
        for before in unfinished[source]:
            word, after = _step(before, label, segment.words[label], marks)
            unfinished[target][after] = None
            arcs.append(((source, before), (target, after), escape(word) if word else None, {}))
            rows.append(row)
        limits.check_limit(len(rows), 100_000 + 20 * segment.arcs, "arcs after joining", "prune the lattice")
    is_arc = np.arange(len(rows)) > 0
    features = {name: column[rows] * is_arc for name, column in segment.features.items()}
    cost = segment.cost[rows] * is_arc if segment.scored else None
    joined = Lattice(replace(ArcTable.of_words((0, ""), arcs), cost=cost, features=features))
    return joined.replace(weights=segment.weights)


def _step(before: str, label: int, piece: str, marks: str) -> tuple[str, str]:
    """The word that this piece ends, if any, and the unfinished word after it."""
    if label <= END:
        return (before, "") if label == END else ("", before)
    if marks == "bpe":
        return ("", before + piece[:-2]) if piece.endswith(_CONTINUES) else (before + piece, "")
    return (before, piece[1:]) if piece.startswith(_BEGINS) else ("", before + piece)
