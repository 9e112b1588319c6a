"""From one segment's bytes or lines to the segment, in whichever process does the work."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from wfstmt.errors import DataError
from wfstmt.files import decoded_lines, open_binary
from wfstmt.formats import ctm, fairseq, htk, jsonl, kaldi, moses, openfst_text, plain, plf
from wfstmt.formats.reading import Reading, TextFormat
from wfstmt.lattice.binary import MAGIC, Cursor, read_table
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.segment import Segment

# In the order in which they are tried.
TEXT_FORMATS: dict[str, TextFormat] = {
    "nbest": moses,
    "jsonl": jsonl,
    "fairseq": fairseq,
    "htk": htk,
    "plf": plf,
    "plf-probabilities": plf,
    "kaldi": kaldi,
    "ctm": ctm,
    "fst-text": openfst_text,
    "fst-acceptor": openfst_text,
    "fst-transducer": openfst_text,
    "text": plain,
}
_HEAD = 100


def head_of(lines: Iterable[str]) -> list[str]:
    return list(islice(filter(None, lines), _HEAD))


def detect(head: Sequence[str]) -> str:
    names = (module.detect(head) for module in TEXT_FORMATS.values()) if head else ()
    return next(filter(None, names), "text")


def parse_binary(data: bytes, reading: Reading) -> Lattice:
    return Lattice(read_table(Cursor(data)), reading.word_map)


def parse_spans(spans: list[tuple[int, bytes]], reading: Reading) -> Segment:
    """Parse runs of UTF-8 lines, each run with the number of its first."""
    lines = [pair for first, data in spans for pair in enumerate(data.decode().split("\n")[:-1], first)]
    return TEXT_FORMATS[reading.format or "text"].parse(lines, reading)


def parse_file(path: Path, reading: Reading) -> Segment:
    """Parse a file that holds one segment."""
    with open_binary(path) as stream:
        data = stream.read()
    if data.startswith(MAGIC) or reading.format == "fst":
        return parse_binary(data, reading)
    lines = list(decoded_lines(io.BytesIO(data), path, reading.encoding))
    name = reading.format or detect(head_of(lines))
    if not lines or name not in TEXT_FORMATS or (name == "text" and ".fst" in path.suffixes and not reading.format):
        raise DataError("the file is empty or not a lattice; write it again, or name its format with --format")
    keyed = [(key, number, line) for number, (key, line) in enumerate(TEXT_FORMATS[name].key(lines), 1)]
    if name != "text" and len({key for key, _, _ in keyed} - {None}) != 1:
        raise DataError("a numbered file must hold exactly one segment")
    kept = [(number, line) for key, number, line in keyed if key is not None]
    return TEXT_FORMATS[name].parse(kept, replace(reading, format=name))
