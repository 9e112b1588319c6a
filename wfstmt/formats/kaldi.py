"""Kaldi's text lattices, compact or not. The graph and acoustic costs become features, and count equally."""

import re
from collections.abc import Sequence

from wfstmt.formats import openfst_text
from wfstmt.formats.reading import Lines, Reading, parse_each
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.table import TOTAL, WordArc

_WEIGHT = re.compile(r"[-+\d.eE]+,[-+\d.eE]+(,[\d_]*)?")
_ARC = re.compile(r"\d+\s+\d+\s+\S+(\s+\S+){0,2}")

key = openfst_text.key


def detect(head: Sequence[str]) -> str | None:
    weighted = any(_ARC.fullmatch(line) and _WEIGHT.fullmatch(line.split()[-1]) for line in head[1:6])
    return "kaldi" if weighted and _ARC.fullmatch(head[1]) else None


def parse(lines: Lines, reading: Reading) -> Lattice:
    arcs = parse_each(lines[1:], _arc, "`source target word graph,acoustic` or `state graph,acoustic`")
    return openfst_text.labelled_lattice(arcs, reading)


def _arc(line: str) -> WordArc:
    fields, graph, acoustic = openfst_text.FIELD.findall(line), 0.0, 0.0
    if len(fields) != 3 and _WEIGHT.fullmatch(fields[-1]):
        graph, acoustic = map(float, fields.pop().split(",")[:2])
    if len(fields) not in (1, 3, 4):
        raise ValueError
    values = {TOTAL: -graph - acoustic, "in.graph": -graph, "in.acoustic": -acoustic}
    target, word = (None, None) if len(fields) == 1 else (int(fields[1]), fields[-1])
    return int(fields[0]), target, word, values
