"""Word links for rule extraction: symmetrised from both directions or read from a file, and their lexical scores."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.lexicon import EMPTY_WORD, pair_keys
from wfstmt.counts.word_alignment import Bitext
from wfstmt.errors import DataError
from wfstmt.indexing import number_keys
from wfstmt.kernel import kernel

_ITERATIONS, _TENSION = 5, 4.0


@dataclass(frozen=True)
class Links:
    """Each link's source and target token, as places in the whole corpus."""

    source: Longs
    target: Longs

    @classmethod
    def learn(cls, bitext: Bitext) -> "Links":
        """Both directions' best links, joined by Koehn's grow-diag-final-and."""
        forward, inverse = (bitext.train(side, _ITERATIONS, _TENSION)[1] for side in (False, True))
        found = np.empty((2, len(forward) + len(inverse)), np.int64)
        count = _symmetrize(forward, inverse, bitext.source.starts, bitext.target.starts, found)
        return cls(found[0, :count], found[1, :count])

    @classmethod
    def read(cls, lines: Iterable[str], bitext: Bitext) -> "Links":
        """Lines of `i-j`: a source and a target position, from 0."""
        found, number = [], 0
        starts = bitext.source.starts.tolist(), bitext.target.starts.tolist()
        for number, line in enumerate(lines, 1):
            for link in line.split() if number <= len(bitext.source) else ():
                ends = link.partition("-")[::2]
                places = [
                    s[number - 1] + int(end) if end.isdecimal() else s[number]
                    for s, end in zip(starts, ends, strict=True)
                ]
                if places[0] >= starts[0][number] or places[1] >= starts[1][number]:
                    raise DataError(f"line {number}: {link} is not `i-j` within the sentences, source first")
                found.append(places)
        if number != len(bitext.source):
            raise DataError(f"it has {number:,} lines, and the parallel text {len(bitext.source):,}")
        return cls(*np.array(found, np.int64).reshape(-1, 2).T.copy())

    def lexical_scores(self, bitext: Bitext) -> tuple[Floats, Floats]:
        """For each source token and each target token, ln of its mean probability given those linked to it."""
        source, target = bitext.source.symbols, bitext.target.symbols
        return _explained(source, self.source, target[self.target]), _explained(
            target, self.target, source[self.source]
        )


def _explained(tokens: Ints, places: Longs, given: Ints) -> Floats:
    unlinked = np.flatnonzero(np.bincount(places, minlength=len(tokens)) == 0)
    places, given = np.append(places, unlinked), np.append(given, np.full(len(unlinked), EMPTY_WORD))
    pairs, _ = number_keys(pair_keys(given, tokens[places]))
    return np.log(np.bincount(places, np.bincount(pairs)[pairs] / np.bincount(given)[given]) / np.bincount(places))


@kernel
def _symmetrize(forward: Ints, inverse: Ints, source_starts: Longs, target_starts: Longs, found: Longs) -> int:
    """`forward` has a source position for each target token, and `inverse` the reverse; -1 is none."""
    count = 0
    for pair in range(len(source_starts) - 1):
        first_source, first_target = source_starts[pair], target_starts[pair]
        rows, columns = source_starts[pair + 1] - first_source, target_starts[pair + 1] - first_target
        linked = np.zeros((rows + 2, columns + 2), np.uint8)  # With a margin, whose first lines mark the linked words.
        stage = 0
        while stage < 3:
            before = count
            for i in range(rows):
                for j in range(columns):
                    votes = (forward[first_target + j] == i) + (inverse[first_source + i] == j)
                    if votes == 0 or linked[i + 1, j + 1] == 1:
                        continue
                    free, touches = (linked[i + 1, 0] == 0) + (linked[0, j + 1] == 0), False
                    for near in range(9):
                        touches |= linked[i + near // 3, j + near % 3] == 1
                    if votes == 2 if stage == 0 else (touches and free > 0) if stage == 1 else free == 2:
                        linked[i + 1, j + 1], linked[i + 1, 0], linked[0, j + 1] = 1, 2, 2
                        found[0, count], found[1, count] = first_source + i, first_target + j
                        count += 1
            stage += stage != 1 or count == before
    return count
