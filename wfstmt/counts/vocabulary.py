"""A model's words. Ids 0 to 2 are padding, `<s>` and `</s>`; words follow in order of first appearance."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from hashlib import blake2b
from itertools import islice

import numpy as np

from wfstmt import runner
from wfstmt.arrays import Ints
from wfstmt.indexing import find_sorted
from wfstmt.lattice.symbols import BEGIN, END
from wfstmt.options import Options
from wfstmt.stored import ModelDraft, StoredModel
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

UNKNOWN, FIRST_WORD = -1, 3
_BLOCK_CHARACTERS = 1 << 20


class GrowingVocabulary(dict[str, int]):
    """Gives each new word the next id."""

    def __missing__(self, word: str) -> int:
        self[word] = number = len(self) + FIRST_WORD
        return number

    def ids(self, words: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, words), np.int32, len(words))

    def encode(self, lines: Iterable[str], tokenizer: Tokenizer, options: Options) -> Iterator[Sequences]:
        """Blocks of sentences as ids. The workers tokenise."""
        for block, words in runner.run(partial(_tokenize, tokenizer), _blocks(lines), options):
            yield Sequences(self.ids(words)[block.symbols], block.starts)

    def store(self, draft: ModelDraft, name: str = "words") -> None:
        hashes = np.fromiter(map(_hash, self), np.int64, len(self))
        order = np.argsort(hashes)
        draft.add(f"{name}.hashes", hashes[order])
        draft.add(f"{name}.ids", (order + FIRST_WORD).astype(np.int32))
        words = iter(self)
        for _ in range(0, len(self) + 1, 100_000):
            text = "".join(f"{word}\n" for word in islice(words, 100_000))
            draft.add(f"{name}.txt", np.frombuffer(text.encode(), np.uint8))


class StoredVocabulary:
    """Finds words by a 64-bit hash, so that nothing is loaded first."""

    def __init__(self, model: StoredModel, name: str = "words") -> None:
        self._hashes, self._ids, self._text = (model.array(f"{name}.{part}") for part in ("hashes", "ids", "txt"))

    def __len__(self) -> int:
        return len(self._ids)

    def ids(self, words: Sequence[str]) -> Ints:
        if not len(self):
            return np.full(len(words), UNKNOWN, np.int32)
        hashes = np.fromiter(map(_remembered_hash, words), np.int64, len(words))
        places = find_sorted(self._hashes, hashes)
        return np.where(places >= 0, self._ids[places], np.int32(UNKNOWN))

    def words(self) -> list[str]:
        """All the words, from id 3 on."""
        return self._text.tobytes().decode().split("\n")[:-1]


def with_boundaries(sentences: Sequences) -> Ints:
    """The sentences that are not empty end to end, each between `<s>` and `</s>`."""
    filled = sentences.lengths > 0
    places = np.stack([sentences.starts[:-1][filled], sentences.starts[1:][filled]], axis=1).ravel()
    return np.insert(sentences.symbols, places, np.tile(np.array([BEGIN, END], np.int32), filled.sum()))


def _hash(word: str) -> int:
    return int.from_bytes(blake2b(word.encode(), digest_size=8).digest(), "little", signed=True)


_remembered_hash = lru_cache(maxsize=1 << 16)(_hash)


def _blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    block, size = [], 0
    for line in lines:
        block.append(line)
        size += len(line) + 1
        if size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    yield block


def _tokenize(tokenizer: Tokenizer, lines: list[str]) -> tuple[Sequences, list[str]]:
    return Sequences.with_vocabulary(list(map(tokenizer.words, lines)))
