"""Counting text, count files and other stores into one store, within a memory limit."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from wfstmt.arrays import Ints, Longs
from wfstmt.counts.sorting import Batch, sorted_records
from wfstmt.counts.store import CountStore
from wfstmt.counts.trie import Records, write_trie
from wfstmt.counts.vocabulary import GrowingVocabulary, with_boundaries
from wfstmt.errors import DataError, UsageError
from wfstmt.files import PathLike, read_lines
from wfstmt.lattice.symbols import BEGIN, END
from wfstmt.options import Options
from wfstmt.stored import ModelDraft
from wfstmt.text.tokenizer import Tokenizer

# Allowances for the interpreter with its libraries and the merge, and one word of the vocabulary.
_FIXED_BYTES, _BYTES_A_WORD = 300 << 20, 170
_SMALLEST_BATCH, _LARGEST_BATCH = 1 << 17, 12_000_000
_BOUNDARIES = {"<s>": BEGIN, "<S>": BEGIN, "</s>": END, "</S>": END}


class Counter:
    """Turns each kind of source into batches of records, small enough to sort in `memory` bytes."""

    def __init__(self, order: int, tokenizer: Tokenizer, memory: int, options: Options) -> None:
        self.order, self.tokenizer, self.memory, self.options = order, tokenizer, memory, options
        self.vocabulary = GrowingVocabulary()

    @property
    def room(self) -> int:
        """How many records a batch may have, now."""
        free = self.memory - _FIXED_BYTES - _BYTES_A_WORD * len(self.vocabulary)
        if (records := free // (8 * self.order + 32)) < _SMALLEST_BATCH:
            needs = f"300M and {_BYTES_A_WORD} bytes for each distinct word ({len(self.vocabulary):,} so far)"
            raise UsageError(f"counting needs {needs}, and some to spare; raise --memory")
        return min(records, _LARGEST_BATCH)

    def token_blocks(self, lines: Iterable[str]) -> Iterator[Ints]:
        return map(with_boundaries, self.vocabulary.encode(lines, self.tokenizer, self.options))

    def of_tokens(self, blocks: Iterable[Ints]) -> Iterator[Batch]:
        for group in self._groups((block,) for block in blocks):
            yield partial(windows, group[0], self.order)

    def of_records(self, blocks: Iterable[Records]) -> Iterator[Batch]:
        for group in self._groups(blocks):
            yield partial(tuple, group)  # type: ignore[misc]

    def count_file(self, path: PathLike) -> Iterator[Records]:
        """SRILM's or Google's lines of words and a count. Longer n-grams than the order are left out."""
        numbered = enumerate(read_lines(path, self.options.encoding), 1)
        while block := list(islice(numbered, 50_000)):
            rows = np.zeros((len(block), self.order), np.int32)
            counts = np.zeros(len(block), np.int64)
            for row, (number, line) in enumerate(block):
                *words, count = self.tokenizer.words(line) or ["0"]
                if line and not (words and re.fullmatch(r"\d{1,18}", count)):
                    raise DataError(f"{path}, line {number}: not an n-gram and its count")
                if len(words) <= self.order:
                    rows[row, : len(words)] = [_BOUNDARIES.get(word) or self.vocabulary[word] for word in words]
                    counts[row] = int(count)
            yield alone(rows, counts)

    def store(self, path: PathLike) -> Iterator[Records]:
        other = CountStore(path)
        if other.tokenizer != self.tokenizer or other.order < self.order:
            raise DataError(f"{path} has order {other.order} and {other.tokenizer}; train all parts alike")
        ids = np.append(np.arange(3, dtype=np.int32), self.vocabulary.ids(other.vocabulary.words()))
        for level in range(1, self.order + 1):
            size = len(other.trie.words[level])
            for first in range(0, size, _SMALLEST_BATCH // 2):
                # Mapping the files afresh lets go of the pages already read.
                trie = CountStore(path).trie
                nodes = np.arange(first, min(first + _SMALLEST_BATCH // 2, size))
                rows = np.pad(ids[trie.spell(level, nodes)], ((0, 0), (0, self.order - level)))
                yield alone(rows, trie.count(level, nodes))

    def write(self, draft: ModelDraft, name: str, batches: Iterable[Batch], order: int) -> None:
        with tempfile.TemporaryDirectory(dir=draft.folder) as scratch:
            write_trie(draft, name, order, sorted_records(batches, order, Path(scratch), self.options))
        if not draft.manifest[name][0]:
            raise DataError("there are no words to count")

    def finish(self, draft: ModelDraft) -> None:
        self.vocabulary.store(draft)
        draft.manifest["tokenizer"] = asdict(self.tokenizer)

    def _groups(self, blocks: Iterable[tuple[Ints | Longs, ...]]) -> Iterator[list[Ints]]:
        held, size = [], 0
        for block in blocks:
            held.append(block)
            size += len(block[0])
            if size >= self.room:
                group = list(map(np.concatenate, zip(*held, strict=True)))
                held = []
                size = 0
                yield group
        if held:
            yield list(map(np.concatenate, zip(*held, strict=True)))


def windows(tokens: Ints, order: int) -> Records:
    """For each token of whole sentences, the n-gram that starts there, cut at the end of its sentence."""
    rows = np.lib.stride_tricks.sliding_window_view(np.pad(tokens, (0, order)), order)[:-1].copy()
    ends = np.flatnonzero(tokens == END)
    for back in range(order - 1):
        rows[ends[ends >= back] - back, back + 1 :] = 0
    return rows, np.broadcast_to(np.int64(1), len(tokens))


def alone(rows: Ints, counts: Longs) -> Records:
    """Records that count for these n-grams and not for their prefixes: each has a negative twin, one shorter."""
    shorter = rows.copy()
    shorter[np.arange(len(rows)), np.count_nonzero(rows, axis=1) - 1] = 0
    return np.concatenate([rows, shorter]), np.concatenate([counts, -counts])


def parse_size(size: str | int) -> int:
    """Bytes, from such as `500M` or `1.5G`."""
    found = re.fullmatch(r"(\d+\.?\d*)\s*([KMGT]?)(?:I?B)?", str(size).upper())
    if not found:
        raise UsageError(f"{size!r} is not a size such as 500M or 2G")
    return int(float(found[1]) * 1024 ** " KMGT".index(found[2] or " "))
