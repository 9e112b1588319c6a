"""Word translation probabilities in both directions: stored, looked up, and read from other tools' tables."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.vocabulary import GrowingVocabulary, StoredVocabulary
from wfstmt.errors import DataError
from wfstmt.files import PathLike, read_lines
from wfstmt.indexing import find_sorted
from wfstmt.stored import ModelDraft, StoredModel
from wfstmt.text.tokenizer import Tokenizer

EMPTY_WORD = 0
FLOOR = 1e-7
_DIRECTIONS = ("forward", "inverse")


def pair_keys(source: Ints | Longs, target: Ints | Longs) -> Longs:
    return source.astype(np.int64) << 32 | target


@dataclass(frozen=True)
class WordPairs:
    """One direction of a lexicon: a probability for each of some `pair_keys`."""

    keys: Longs
    probabilities: Floats


class Lexicon(StoredModel):
    """p(target word | source word) and its inverse. No probability is below FLOOR."""

    kind = "model1"

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.has_inverse = "inverse.keys" in self.manifest["arrays"]
        self._words = StoredVocabulary(self, "source"), StoredVocabulary(self, "target")
        names = _DIRECTIONS[: 1 + self.has_inverse]
        self._pairs = [WordPairs(self.array(f"{name}.keys"), self.array(f"{name}.values")) for name in names]

    def table(self, source: Sequence[str], target: Sequence[str], *, inverse: bool = False) -> Floats:
        """A row for each source word and a column for each target word, both after one for the empty word."""
        rows, columns = (
            np.append(EMPTY_WORD, one.ids(w)) for one, w in zip(self._words, (source, target), strict=True)
        )
        keys, pairs = pair_keys(rows[:, None], columns), self._pairs[inverse]
        places = find_sorted(pairs.keys, keys)
        return np.maximum(np.where(places >= 0, pairs.probabilities[places], 0), FLOOR, dtype=np.float64)


def write_lexicon(
    draft: ModelDraft, words: Sequence[GrowingVocabulary], tokenizer: Tokenizer, directions: Sequence[WordPairs]
) -> None:
    words[0].store(draft, "source")
    words[1].store(draft, "target")
    draft.manifest["tokenizer"] = asdict(tokenizer)
    for name, pairs in zip(_DIRECTIONS, directions, strict=False):
        kept = np.flatnonzero(pairs.probabilities > FLOOR)
        if not len(kept):
            raise DataError("there are no pairs of words to learn from")
        kept = kept[np.argsort(pairs.keys[kept], kind="stable")]
        draft.add(f"{name}.keys", pairs.keys[kept])
        draft.add(f"{name}.values", pairs.probabilities[kept].astype(np.float32))


def read_word_table(
    path: PathLike, words: Sequence[GrowingVocabulary], inverse: bool, vocabularies: Sequence[PathLike], encoding: str
) -> WordPairs:
    """A Moses lexical table or a GIZA t-table, which has numbers for words if GIZA's `vocabularies` are given.

    The tools differ in which column is the given word: it is the one whose probabilities add up to 1.
    """
    rows = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if found := re.fullmatch(
            r"\s*([^ \t]+)[ \t]+([^ \t]+)[ \t]+(0?\.\d+|[01](?:\.0*)?|\d(?:\.\d+)?[eE]-\d+)", line
        ):
            rows.append((found[1], found[2], float(found[3])))
        elif line:
            raise DataError(f"{path}, line {number}: not two words and a probability")
    if not rows:
        raise DataError(f"{path} is empty")
    *columns, values = zip(*rows, strict=True)
    sums = [np.bincount(np.unique(column, return_inverse=True)[1], values) for column in columns]
    misfits = [(total.max() > 1.01, np.abs(total - 1).mean()) for total in sums]
    if (misfits[1] < misfits[0]) != inverse:
        columns.reverse()
    ids = []
    for side, column in enumerate(columns):
        if vocabularies:
            names = dict(line.split(" ")[:2] for line in read_lines(vocabularies[side], encoding) if " " in line)
            for unknown in sorted(set(column) - {"0", *names})[:1]:
                raise DataError(f"{path} has the word number {unknown}, which {vocabularies[side]} lacks")
            column = tuple(names.get(number, "NULL") for number in column)
        ids.append(np.array([EMPTY_WORD if word == "NULL" else words[side][word] for word in column]))
    return WordPairs(pair_keys(*ids), np.array(values))
