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
_BLOCK = 1 << 20


class Instances(NamedTuple):
    """Rules as they occur: `sides[r, 0]` is the source and `sides[r, 1]` the target, with their lexical scores."""

    sides: Ints
    lexical: Floats


def extract(bitext: Bitext, links: Links) -> Iterator[Instances]:
    """Every occurrence of every rule, in blocks that are overwritten by the next."""
    texts = bitext.source, bitext.target
    reach = []
    for text, own, other in zip(texts, (links.source, links.target), (links.target, links.source), strict=True):
        bounds = np.stack([np.full(len(text.symbols), 2**62), np.full(len(text.symbols), -1)])
        np.minimum.at(bounds[0], own, other)
        np.maximum.at(bounds[1], own, other)
        reach.append(bounds)
    sides, lexical, pair = np.empty((_BLOCK, 2, WIDTH), np.int32), np.empty((_BLOCK, 2)), 0
    corpus = (
        (texts[0].symbols, texts[1].symbols),
        (texts[0].starts, texts[1].starts),
        tuple(reach),
        links.lexical_scores(bitext),
    )
    while pair < len(bitext.source):
        count, pair = _extract(*corpus, pair, sides, lexical)
        yield Instances(sides[:count], lexical[:count])


@kernel
def _extract(
    words: tuple[Ints, Ints],
    starts: tuple[Longs, Longs],
    reach: tuple[Longs, Longs],
    scores: tuple[Floats, Floats],
    pair: int,
    sides: Ints,
    lexical: Floats,
) -> tuple[int, int]:
    """Extract from sentence `pair` on until the block is half full. Returns the rules and the next sentence.

    A box is a source start and stop and a target start and stop. Box 0 is empty, and stands for no gap.
    """
    count = 0
    while pair < len(starts[0]) - 1 and 2 * count < len(sides):
        boxes = _tight_boxes(starts[0][pair], starts[0][pair + 1], reach[0], reach[1])
        for box in boxes[1:]:
            for loose in range(16):
                wider, fits = box.copy(), True
                for edge in range(4):  # Each edge may take in an unlinked word.
                    if loose >> edge & 1:
                        side, place = edge >> 1, box[edge] - 1 + (edge & 1)
                        fits &= starts[side][pair] <= place < starts[side][pair + 1] and reach[side][1, place] < 0
                        wider[edge] += 2 * (edge & 1) - 1
                if fits:
                    count += _write(words, scores, wider, boxes[0], boxes[0], sides, lexical, count)
            inner = [
                one for one in boxes[1:] if box[0] <= one[0] and one[1] <= box[1] and one[1] - one[0] < box[1] - box[0]
            ]
            for first in inner:
                if not _is_glue(box, first):
                    count += _write(words, scores, box, first, boxes[0], sides, lexical, count)
                for second in inner:
                    # Gaps never touch in the source, and two need a linked word between them and a swap.
                    if second[0] > first[1] and second[2] < first[2] and reach[0][1, first[1] : second[0]].max() >= 0:
                        count += _write(words, scores, box, first, second, sides, lexical, count)
        pair += 1
    return count, pair


@kernel
def _tight_boxes(first: int, stop: int, source_reach: Longs, target_reach: Longs) -> Longs:
    """The phrase pairs whose four edges are linked words."""
    boxes, count = np.zeros((1 + (stop - first) * MAX_SPAN, 4), np.int64), 1
    for start in range(first, stop):
        low, high = source_reach[0, start], source_reach[1, start]
        for last in range(start, min(start + MAX_SPAN, stop) if high >= 0 else start):
            low, high = min(low, source_reach[0, last]), max(high, source_reach[1, last])
            closed = source_reach[1, last] >= 0 and high - low < MAX_SPAN + WIDTH
            for place in range(low, high + 1 if closed else low):
                closed &= target_reach[0, place] >= start and target_reach[1, place] <= last
            if closed:
                boxes[count, 0], boxes[count, 1], boxes[count, 2], boxes[count, 3] = (start, last + 1, low, high + 1)
                count += 1
    return boxes[:count]


@kernel
def _is_glue(box: Longs, gap: Longs) -> bool:
    """A gap at the same edge on both sides adds nothing to joining two phrases (Iglesias et al. 2009)."""
    return (gap[0] == box[0] and gap[2] == box[2]) or (gap[1] == box[1] and gap[3] == box[3])


@kernel
def _write(
    words: tuple[Ints, Ints],
    scores: tuple[Floats, Floats],
    box: Longs,
    first: Longs,
    second: Longs,
    sides: Ints,
    lexical: Floats,
    row: int,
) -> bool:
    """Write the rule for a box less its gaps, unless it is too long or there is no room."""
    for side in range(2 if row < len(sides) else 0):
        place, size, lexical[row, side] = box[2 * side], 0, 0.0
        while place < box[2 * side + 1]:
            if size == (_MAX_GAPPED_SOURCE if side == 0 and first[1] > 0 else WIDTH):
                return False
            if first[1] > 0 and place == first[2 * side]:
                sides[row, side, size], place = GAP, first[2 * side + 1]
            elif second[1] > 0 and place == second[2 * side]:
                sides[row, side, size], place = GAP + side, second[2 * side + 1]
            else:
                sides[row, side, size] = words[side][place]
                lexical[row, side] += scores[side][place]
                place += 1
            size += 1
        for rest in range(size, WIDTH):
            sides[row, side, rest] = 0
    return row < len(sides)
