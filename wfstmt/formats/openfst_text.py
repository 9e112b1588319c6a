"""OpenFst's text format: `source target label [output] [cost]`, and `state [cost]` for a final state.

A blank line ends a machine. Labels are numbers if they all are, and words otherwise.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from wfstmt.errors import DataError
from wfstmt.formats.reading import Key, Lines, Reading, parse_each
from wfstmt.indexing import group_by
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.symbols import EPSILON
from wfstmt.lattice.table import TOTAL, ArcTable, WordArc

FIELD = re.compile(r"[^ \t]+")
_COST = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|-?Infinity|BadNumber|nan")
_LINE = re.compile(rf"\s*\d+(\s+\d+\s+\S+(\s+\S+)?)?(\s+({_COST.pattern}))?")
_EPSILONS = frozenset({"<eps>", "<epsilon>"})


def detect(head: Sequence[str]) -> str | None:
    """Sentences of word numbers look like this too, so it takes tabs, or a start at 0 and a word or cost."""
    marked = "\t" in head[0] or (head[0].startswith("0 ") and len(head) > 1 and len(head[0].split()) > 2)
    return "fst-text" if marked and all(map(_LINE.fullmatch, head[:5])) else None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    position, ended = -1, True
    for line in lines:
        position += ended and bool(line)
        ended = not line
        yield position if line else None, line


def parse(lines: Lines, reading: Reading) -> Lattice:
    labels = _label_fields([FIELD.findall(line) for _, line in lines], reading.format)

    def arc(line: str) -> WordArc:
        fields = FIELD.findall(line)
        is_final = len(fields) <= 2
        (cost,) = fields[1 if is_final else 2 + labels :] or ["0"]
        target, word = (None, None) if is_final else (int(fields[1]), fields[1 + labels])
        return int(fields[0]), target, word, {TOTAL: -float(cost.replace("BadNumber", "nan"))}

    return labelled_lattice(parse_each(lines, arc, "`source target label [cost]` or `state [cost]`"), reading)


def labelled_lattice(arcs: list[WordArc], reading: Reading) -> Lattice:
    """The lattice of arcs whose words are all numbers, or all symbols. The first arc leaves the start."""
    start = arcs[0][0] if arcs else 0
    if all(word is None or (word.isdecimal() and len(word) < 11 and int(word) < 2**31) for _, _, word, _ in arcs):
        label = np.array([int(word or EPSILON) for _, _, word, _ in arcs], np.int32)
        return Lattice(replace(ArcTable.of_words(start, arcs), label=label, symbols=None), reading.word_map)
    named = [(source, target, None if word in _EPSILONS else word, values) for source, target, word, values in arcs]
    return Lattice(ArcTable.of_words(start, named))


def _label_fields(rows: list[list[str]], format_name: str | None) -> int:
    """Whether arcs have one label or two."""
    arcs = [row for row in rows if len(row) > 2]
    if format_name in ("fst-acceptor", "fst-transducer"):
        return 1 if format_name == "fst-acceptor" else 2
    if any(len(row) != 4 for row in arcs):
        return 2 if any(len(row) > 4 for row in arcs) else 1
    if all(row[2] == row[3] for row in arcs) or not all(_COST.fullmatch(row[3]) for row in arcs):
        return 2
    if all(row[2].isdecimal() and row[3].isdecimal() for row in arcs):
        raise DataError("the fourth column may be costs or labels; give --format fst-acceptor or fst-transducer")
    return 1


def write(position: int, lattice: Lattice) -> str:
    table = lattice.table()
    assert table.symbols is not None
    order, _ = group_by(lattice.source, lattice.states)
    columns = (column[order].tolist() for column in (lattice.source, lattice.target, lattice.label, lattice.cost))
    lines = [
        f"{source}\t{target}\t{table.symbols[label]}\t{table.symbols[label]}\t{cost + 0:.9g}\n"
        for source, target, label, cost in zip(*columns, strict=True)
    ]
    return "\n" * (position > 0) + "".join(lines) + f"{lattice.states - 1}\n"
