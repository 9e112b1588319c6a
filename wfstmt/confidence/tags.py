"""Which words of a translation count as correct."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from wfstmt.arrays import Bools
from wfstmt.errors import DataError
from wfstmt.text.alignment import align_each
from wfstmt.text.sequences import Sequences

TAGGINGS = ("wer", "per", "perr")


def tag(words: Sequence[str], references: Sequence[Sequence[str]], tagging: str) -> Bools:
    """`wer`: aligned to itself. `per`: found among the reference's words not yet used. `perr`: found at all.

    Of several references, the one with the fewest errors is used, and for `perr` all.
    """
    if tagging == "perr":
        known = set().union(*references)
        return np.array([word in known for word in words], np.bool_)
    if tagging == "wer":
        encoded = Sequences.encode([words, *references])
        found = align_each(encoded[0], encoded.part(1, len(encoded)))
        return found.paired[found.distances.argmin()] == encoded[0]
    tagged = [_drawn(words, Counter(reference)) for reference in references]
    errors = [max(len(words), len(reference)) - one.sum() for one, reference in zip(tagged, references, strict=True)]
    return tagged[int(np.argmin(errors))]


def given_tags(line: str, words: int) -> Bools:
    """A line of OK and BAD. WMT's tags for the gaps, or for the end of the sentence, are dropped."""
    tags = line.split()
    tags = tags[1::2] if len(tags) == 2 * words + 1 else tags[:-1] if len(tags) == words + 1 else tags
    if len(tags) != words or not set(tags) <= {"OK", "BAD"}:
        raise DataError(f"{words} words need as many tags, each OK or BAD; for tokenised text, add --tokenized")
    return np.array([one == "OK" for one in tags], np.bool_)


def _drawn(words: Sequence[str], left: Counter[str]) -> Bools:
    found = np.zeros(len(words), np.bool_)
    for index, word in enumerate(words):
        found[index] = left[word] > 0
        left[word] -= 1
    return found
