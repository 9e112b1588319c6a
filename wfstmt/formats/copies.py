"""Inputs in one file or pipe: an unpacked copy, and an index of where each segment lies in it."""

import hashlib
import os
import re
import tempfile
import weakref
from array import array
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np

from wfstmt.errors import DataError
from wfstmt.formats import archive, parsing
from wfstmt.formats.input import Input, Pending, with_gaps
from wfstmt.formats.numbered import stem
from wfstmt.formats.reading import Key, Reading


def scratch() -> IO[bytes]:
    """A file that goes when the last input that reads it does."""
    descriptor, name = tempfile.mkstemp()
    Path(name).unlink()
    scratch = os.fdopen(descriptor, "w+b", closefd=False)
    weakref.finalize(scratch.raw, os.close, descriptor)
    return scratch


def machines(place: str, copy: IO[bytes], is_archive: bool, reading: Reading) -> Input:
    entries = list(archive.entries(copy)) if is_archive else [("", 0, copy.seek(0, 2))]
    entries.sort(key=lambda entry: _naturally(entry[0]))

    def fetch(position: int) -> Pending:
        name, start, stop = entries[position]
        parse = partial(parsing.parse_binary, _read(copy, start, stop), reading)
        return Pending(f"{place} ({name})" if name else place, parse, reading.subwords)

    return Input(stem(place), place, "far" if is_archive else "fst", len(entries), fetch, partial(_digest, copy))


def text_file(place: str, lines: Iterator[str], reading: Reading, candidates: int) -> Input:
    """Copy the lines, and note each run that belongs to one segment: its key, first line, start and stop."""
    assert reading.format is not None
    keyed = _located_errors(place, parsing.TEXT_FORMATS[reading.format].key(lines))
    copy, spans, previous, size = scratch(), array("q"), None, 0
    labels: dict[str, int] = {}
    for number, (key, line) in enumerate(keyed, 1):
        if key is not None:
            key = labels.setdefault(key, len(labels)) if isinstance(key, str) else key // candidates
            if key != previous:
                spans.extend((key, number, size, size))
            size += copy.write(line.encode() + b"\n")
            spans[-1] = size
        previous = key
    table = np.array(spans).reshape(-1, 4)
    in_order = sorted(labels, key=_naturally)
    if labels:
        table[:, 0] = np.argsort([labels[label] for label in in_order])[table[:, 0]]
    if candidates > 1 and len(table):
        check_multiple(place, number, candidates)
    table = table[np.argsort(table[:, 0], kind="stable")]
    keys = table[:, 0].copy()

    def fetch(position: int) -> Pending:
        rows = table[keys.searchsorted(position) : keys.searchsorted(position, "right")].tolist()
        runs = [(first, _read(copy, start, stop)) for _, first, start, stop in rows]
        return Pending(place, partial(parsing.parse_spans, runs, reading), reading.subwords)

    whole = Input(stem(place), place, reading.format, 0, fetch, partial(_digest, copy), labels=in_order)
    numbered = reading.format in ("nbest", "fairseq")
    return replace(with_gaps(whole, np.unique(keys), "id {}", 0), numbered=numbered)


def check_multiple(place: str, lines: int, candidates: int) -> None:
    if lines % candidates:
        raise DataError(f"{place} has {lines:,} lines, which is no multiple of {candidates} candidates")


def _located_errors(place: str, keyed: Iterator[tuple[Key, str]]) -> Iterator[tuple[Key, str]]:
    try:
        yield from keyed
    except DataError as error:
        raise DataError(str(error) if str(error).startswith(place) else f"{place}: {error}") from None


def _naturally(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def _read(copy: IO[bytes], start: int, stop: int) -> bytes:
    copy.flush()
    return os.pread(copy.fileno(), stop - start, start)


def _digest(copy: IO[bytes]) -> str:
    copy.seek(0)
    return hashlib.file_digest(copy, "sha256").hexdigest()  # type: ignore[call-overload]
