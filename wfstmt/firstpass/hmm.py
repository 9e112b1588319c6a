"""Word alignment by two hidden Markov models, one each way, trained to agree (Liang, Taskar and Klein 2006)."""

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.word_alignment import Cells
from wfstmt.kernel import kernel

# Model 1 is the case in which every jump is a far one.
_MODEL1_ROUNDS, _HMM_ROUNDS = 3, 4
# Jumps of up to this many words each have a probability. Far ones share the last.
_NEAR = 4
_FAR = 2 * _NEAR + 1
# Where the HMMs start, from four back to four on, then far: mostly to the next word.
_FIRST_JUMPS = (1.0, 1.0, 2.0, 3.0, 4.0, 16.0, 6.0, 3.0, 2.0, 8.0)
_EMPTY_SHARE = 0.15
# A link stands if the geometric mean of its two posteriors is above this.
_THRESHOLD = 0.25


def align(cells: Cells) -> tuple[Longs, Longs]:
    """The likely links' source and target tokens, as places in the whole corpus."""
    tables = np.ones((len(cells.keys), 2, 2))
    jumps = np.zeros((2, 2, _FAR + 1))
    tables[:, :, 1], jumps[:, 0, _FAR] = 0.0, 1.0
    corpus = cells.pairs, cells.starts, cells.source.starts, cells.target.starts
    # The posteriors of each word add up to 1, which bounds the links.
    links = np.empty((2, 2 * (len(cells.source.symbols) + len(cells.target.symbols))), np.int64)
    for done in range(1, _MODEL1_ROUNDS + _HMM_ROUNDS + 1):
        count = _expect(*corpus, tables, jumps, links)
        for inverse in range(2):
            cells.normalize(tables[:, inverse], bool(inverse))
        if done >= _MODEL1_ROUNDS:
            counts = jumps[:, 1] + 1e-3 if done > _MODEL1_ROUNDS else np.tile(_FIRST_JUMPS, (2, 1))
            jumps[:, 0] = counts / counts.sum(axis=1, keepdims=True)
        jumps[:, 1] = 0.0
    return links[0, :count].copy(), links[1, :count].copy()


@kernel
def _expect(
    pairs: Ints, starts: Longs, sources: Longs, targets: Longs, tables: Floats, jumps: Floats, links: Longs
) -> int:
    """Add the expected counts, and write the links. Returns how many there are.

    `tables[pair, direction]` and `jumps[direction, :, distance]` hold a probability, then a count.
    A link counts as the product of its two posteriors.
    """
    count = 0
    for sentence in range(len(starts) - 1):
        rows, columns = sources[sentence + 1] - sources[sentence] + 1, targets[sentence + 1] - targets[sentence] + 1
        if rows == 1 or columns == 1:
            continue
        cells = pairs[starts[sentence] :]
        forward = np.empty((columns, rows))
        inverse = np.empty((rows, columns))
        for i in range(rows):
            for j in range(columns):
                pair = cells[i * columns + j]
                forward[j, i], inverse[i, j] = tables[pair, 0, 0] + 1e-12, tables[pair, 1, 0] + 1e-12
        _to_posteriors(forward, jumps[0])
        _to_posteriors(inverse, jumps[1])
        for i in range(rows - 1, -1, -1):
            for j in range(columns - 1, -1, -1):
                pair, both = cells[i * columns + j], forward[j, i] * inverse[i, j]
                tables[pair, 0, 1] += both if i > 0 and j > 0 else forward[j, i] * (j > 0)
                tables[pair, 1, 1] += both if i > 0 and j > 0 else inverse[i, j] * (i > 0)
                if i > 0 and j > 0 and both > _THRESHOLD**2:
                    links[0, count], links[1, count] = sources[sentence] + i - 1, targets[sentence] + j - 1
                    count += 1
    return count


@kernel
def _to_posteriors(chances: Floats, jumps: Floats) -> None:
    """Turn the probability of word `j` given word `i` into that of their link, and count the jumps.

    Row 0 is not used, and column 0 is the empty word, after which the next jump starts where the last one ended.
    """
    words, places = chances.shape
    far = jumps[0, _FAR] / (places - 1)
    norms = np.full(places, jumps[0, _FAR])
    for i in range(places):
        for k in range(max(1, i - _NEAR), min(places, i + _NEAR + 1)):
            norms[i] += jumps[0, k - i + _NEAR]
    norms = (1 - _EMPTY_SHARE) / norms
    # Forward: the chance of standing at each place after each word, and the part of it that is a link.
    at = np.zeros((words, places))
    linked = np.zeros((words, places))
    scales = np.ones(words)
    at[0, 0] = 1.0
    for j in range(1, words):
        spread = total = 0.0
        for i in range(places):
            leaving = at[j - 1, i] * norms[i]
            spread += leaving * far
            for k in range(max(1, i - _NEAR), min(places, i + _NEAR + 1)):
                linked[j, k] += leaving * jumps[0, k - i + _NEAR]
        for k in range(places):
            linked[j, k] = (linked[j, k] + spread) * chances[j, k] * (k > 0)
            at[j, k] = linked[j, k] + at[j - 1, k] * _EMPTY_SHARE * chances[j, 0]
            total += at[j, k]
        for k in range(places):
            at[j, k], linked[j, k], scales[j] = at[j, k] / total, linked[j, k] / total, total
    ahead, arriving = np.ones(places), np.zeros(places)
    for j in range(words - 1, 0, -1):
        staying, spread, chances[j, 0] = _EMPTY_SHARE * chances[j, 0] / scales[j], 0.0, 1.0
        for k in range(1, places):
            arriving[k], chances[j, k] = ahead[k] * chances[j, k] / scales[j], ahead[k] * linked[j, k]
            spread = spread + arriving[k] * far
            chances[j, 0] = max(chances[j, 0] - chances[j, k], 0.0)
        for i in range(places):
            leaving, onward = at[j - 1, i] * norms[i], spread
            jumps[1, _FAR] += leaving * spread
            for k in range(max(1, i - _NEAR), min(places, i + _NEAR + 1)):
                step = jumps[0, k - i + _NEAR] * arriving[k]
                jumps[1, k - i + _NEAR] += leaving * step
                onward += step
            ahead[i] = onward * norms[i] + ahead[i] * staying
