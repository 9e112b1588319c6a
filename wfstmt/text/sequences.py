"""Many sequences of symbols in two flat arrays, the form in which kernels take sentences."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import TypeVar

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.indexing import ranges, starts_of

Word = TypeVar("Word", bound=Hashable)


@dataclass(frozen=True)
class Sequences:
    """Sequence `i` is `symbols[starts[i] : starts[i + 1]]`. Symbols are not negative."""

    symbols: Ints
    starts: Longs

    @classmethod
    def encode(cls, sentences: Sequence[Sequence[Hashable]]) -> "Sequences":
        """Number the words from 0, in order of appearance. Encode together whatever is to be compared."""
        return cls.with_vocabulary(sentences)[0]

    @classmethod
    def with_vocabulary(cls, sentences: Sequence[Sequence[Word]]) -> tuple["Sequences", list[Word]]:
        """As `encode`, with the word of each number."""
        numbers: defaultdict[Word, int] = defaultdict(count().__next__)
        starts = starts_of(np.fromiter(map(len, sentences), np.int64, len(sentences)))
        words = chain.from_iterable(sentences)
        return cls(np.fromiter(map(numbers.__getitem__, words), np.int32, starts[-1]), starts), list(numbers)

    @classmethod
    def joined(cls, parts: Sequence["Sequences"]) -> "Sequences":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.symbols for part in parts]), starts_of(lengths))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.symbols[self.starts[index] : self.starts[index + 1]]

    @property
    def lengths(self) -> Longs:
        return np.diff(self.starts)

    def part(self, first: int, stop: int) -> "Sequences":
        """The sequences from `first` up to `stop`, without a copy of their symbols."""
        starts = self.starts[first : stop + 1]
        return Sequences(self.symbols[starts[0] : starts[-1]], starts - starts[0])

    def take(self, indices: Longs) -> "Sequences":
        lengths = self.lengths[indices]
        return Sequences(self.symbols[ranges(self.starts[indices], lengths)], starts_of(lengths))
