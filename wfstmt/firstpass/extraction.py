"""Phrase pairs (Koehn et al. 2003) and hierarchical rules (Chiang 2007) that agree with the word links."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.word_alignment import Bitext
from wfstmt.firstpass.links import Links
from wfstmt.kernel import kernel

# A side is a row of word ids, padded with 0. A gap is 1 in a source, and 1 or 2, by source order, in a target.
WIDTH, GAP = 7, 1
MAX_SPAN, _MAX_GAPPED_SOURCE = 10, 5
_BLOCK = 1 << 19
# A source start and stop, and a target start and stop.
Box = tuple[int, int, int, int]
_NO_GAP = (0, 0, 0, 0)


class Instances(NamedTuple):
    """Rules as they occur: `sides[r, 0]` is the source and `sides[r, 1]` the target, with their lexical scores."""

    sides: Ints
    lexical: Floats


def extract(bitext: Bitext, links: Links) -> Iterator[Instances]:
    """Every occurrence of every rule, in blocks."""
    texts, reach = (bitext.source, bitext.target), []
    for text, own, other in zip(texts, (links.source, links.target), (links.target, links.source), strict=True):
        bounds = np.stack([np.full(len(text.symbols), 2**62), np.full(len(text.symbols), -1)])
        np.minimum.at(bounds[0], own, other)
        np.maximum.at(bounds[1], own, other)
        reach.append(bounds)
    scores = links.lexical_scores(bitext)
    found = np.empty((_BLOCK, 3, 4), np.int64)
    pair = 0
    while pair < len(bitext.source):
        count, pair = _find(texts[0].starts, texts[1].starts, *reach, pair, found)
        instances = Instances(np.zeros((count, 2, WIDTH), np.int32), np.zeros((count, 2)))
        for side in range(2):
            _spell(found, side, texts[side].symbols, scores[side], *instances)
        yield instances


@kernel
def _find(
    sources: Longs, targets: Longs, source_reach: Longs, target_reach: Longs, pair: int, found: Longs
) -> tuple[int, int]:
    """Find rules from sentence `pair` on until `found` is half full. Returns how many, and the next sentence.

    `found[r]` has a rule's box, then its gaps'. A word's reach is its first and last link; the last is -1 if none.
    """
    count = 0
    while pair < len(sources) - 1 and 2 * count < len(found):
        boxes = _tight_boxes(sources[pair], sources[pair + 1], source_reach, target_reach)
        rules = _with_gaps(boxes, source_reach)
        for start, stop, low, high in boxes:
            # Each edge may take in an unlinked word.
            left = start > sources[pair] and source_reach[1, start - 1] < 0
            right = stop < sources[pair + 1] and source_reach[1, stop] < 0
            below = low > targets[pair] and target_reach[1, low - 1] < 0
            above = high < targets[pair + 1] and target_reach[1, high] < 0
            for a, b, c, d in np.ndindex(1 + left, 1 + right, 1 + below, 1 + above):
                box = start - a, stop + b, low - c, high + d
                if _fits(box, _NO_GAP, _NO_GAP):
                    rules.append((box, _NO_GAP, _NO_GAP))
        for rule in rules[: len(found) - count]:
            for part, edge in np.ndindex(3, 4):
                found[count, part, edge] = rule[part][edge]
            count += 1
        pair += 1
    return count, pair


@kernel
def _tight_boxes(first: int, stop: int, source_reach: Longs, target_reach: Longs) -> list[Box]:
    """The phrase pairs whose four edges are linked words, by source start."""
    boxes = []
    for start in range(first, stop):
        low, high = source_reach[0, start], source_reach[1, start]
        for last in range(start, min(start + MAX_SPAN, stop) if high >= 0 else start):
            low = min(low, source_reach[0, last])
            high = max(high, source_reach[1, last])
            closed = source_reach[1, last] >= 0 and high - low < MAX_SPAN + WIDTH
            for place in range(low, high + 1 if closed else low):
                closed &= target_reach[0, place] >= start and target_reach[1, place] <= last
            if closed:
                boxes.append((start, last + 1, low, high + 1))
    return boxes


@kernel
def _with_gaps(boxes: list[Box], source_reach: Longs) -> list[tuple[Box, Box, Box]]:
    rules = []
    for number, box in enumerate(boxes):
        near = boxes[max(number - MAX_SPAN, 0) : number + MAX_SPAN * MAX_SPAN]
        inner = [one for one in near if box[0] <= one[0] and one[1] <= box[1] and one != box]
        for first in inner:
            # A gap at the same edge on both sides adds nothing to joining two phrases (Iglesias et al. 2009).
            is_glue = (first[0] == box[0] and first[2] == box[2]) or (first[1] == box[1] and first[3] == box[3])
            if not is_glue and _fits(box, first, _NO_GAP):
                rules.append((box, first, _NO_GAP))
            linked = first[1]
            while linked < box[1] and source_reach[1, linked] < 0:
                linked += 1
            for second in inner:
                # Two gaps need a linked word between them in the source, and a swap.
                if second[0] > linked and second[2] < first[2] and _fits(box, first, second):
                    rules.append((box, first, second))
    return rules


@kernel
def _fits(box: Box, first: Box, second: Box) -> bool:
    gaps = (first[1] > 0) + (second[1] > 0)
    source = box[1] - box[0] - (first[1] - first[0]) - (second[1] - second[0]) + gaps
    target = box[3] - box[2] - (first[3] - first[2]) - (second[3] - second[2]) + gaps
    return source <= (_MAX_GAPPED_SOURCE if gaps else WIDTH) and target <= WIDTH


@kernel
def _spell(found: Longs, side: int, words: Ints, scores: Floats, sides: Ints, lexical: Floats) -> None:
    """Write one side of each rule: its box's words, less its gaps'."""
    for rule in range(len(sides)):
        place, size = found[rule, 0, 2 * side], 0
        while place < found[rule, 0, 2 * side + 1]:
            symbol, score, after = words[place], scores[place], place + 1
            for gap in (1, 2):
                if found[rule, gap, 2 * side] == place < found[rule, gap, 2 * side + 1]:
                    symbol, score, after = GAP + side * (gap - 1), 0.0, found[rule, gap, 2 * side + 1]
            sides[rule, side, size], place, size = symbol, after, size + 1
            lexical[rule, side] += score
