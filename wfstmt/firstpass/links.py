"""Word links for rule extraction: learned or read from a file, and their lexical scores."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.lexicon import EMPTY_WORD, pair_keys
from wfstmt.counts.vocabulary import FIRST_WORD, GrowingVocabulary
from wfstmt.counts.word_alignment import Bitext, Cells
from wfstmt.errors import DataError
from wfstmt.firstpass.hmm import align
from wfstmt.indexing import number_keys

_STEM = 5


@dataclass(frozen=True)
class Links:
    """Each link's source and target token, as places in the whole corpus."""

    source: Longs
    target: Longs

    @classmethod
    def learn(cls, bitext: Bitext) -> "Links":
        """From the words' first letters, since a small text has too few of each inflected form."""
        sides = []
        for words, text in zip(bitext.words, (bitext.source, bitext.target), strict=True):
            stems = GrowingVocabulary()
            stem_of = np.array([*range(FIRST_WORD), *(stems[word[:_STEM].lower()] for word in words)], np.int32)
            sides.append(replace(text, symbols=stem_of[text.symbols]))
        return cls(*align(Cells(*sides)))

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
    places = np.append(places, unlinked)
    given = np.append(given, np.full(len(unlinked), EMPTY_WORD))
    pairs, _ = number_keys(pair_keys(given, tokens[places]))
    return np.log(np.bincount(places, np.bincount(pairs)[pairs] / np.bincount(given)[given]) / np.bincount(places))
