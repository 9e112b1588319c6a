"""N-best lists of Moses, Marian, cdec and Joshua: `id ||| text ||| features ||| total`.

Scores are taken as written, as natural logarithms. Alignments, word scores and segmentation marks are dropped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from wfstmt import limits
from wfstmt.errors import DataError
from wfstmt.formats.reading import Key, Lines, Reading, parse_each
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.table import TOTAL
from wfstmt.weights import column_names

_FORM = "`id ||| text ||| features ||| total`"
_NUMBER = r"[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|\.\d+|nan|inf)"
_ID = re.compile(r"\s*(\d{1,9})\s*\|\|\|")
_NAMED = re.compile(rf"\s*(?!WordScores=|\d+[-=]\d)\S+[=:]\s*{_NUMBER}(?:\s|$)", re.IGNORECASE)
_NUMBERS = re.compile(rf"\s*(?:{_NUMBER}(?:\s+|$))*+", re.IGNORECASE)
_MARIAN_EXTRA = re.compile(r"\s*(?:WordScores=.*|(?:\d+-\d+\s*)*+|[-+\d.e]+,[-+\d.,e\s]*)")
_SEGMENTATION = re.compile(r" ?\|\d+-\d+(?:,[^|]*)?\|")
Hypothesis = tuple[str, tuple[str, ...], list[float], tuple[str, ...]]


def detect(head: Sequence[str]) -> str | None:
    return "nbest" if _ID.match(head[0]) else None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    for number, line in enumerate(lines, 1):
        found = _ID.match(line)
        if line and not found:
            raise DataError(f"line {number} is not {_FORM}")
        yield int(found[1]) if found else None, line


def parse(lines: Lines, reading: Reading) -> NBest:
    return with_columns(parse_each(lines, _hypothesis, _FORM), [number for number, _ in lines])


def with_columns(hypotheses: Sequence[Hypothesis], line_numbers: Sequence[int]) -> NBest:
    """A list from each hypothesis's text, feature names, values and sparse names. A missing value is 0."""
    listed = NBest.of([hypothesis[0] for hypothesis in hypotheses])
    rows_of: dict[tuple[str, ...], list[int]] = {}
    for row, hypothesis in enumerate(hypotheses):
        rows_of.setdefault(hypothesis[1], []).append(row)
    column_of = {name: index for index, name in enumerate(dict.fromkeys(n for names in rows_of for n in names))}
    limits.check_limit(len(column_of) * len(listed), limits.FEATURE_VALUES, "feature values", "keep fewer")
    matrix = np.zeros((len(column_of), len(listed)))
    for names, rows in rows_of.items():
        if TOTAL in column_of and TOTAL not in names:
            raise DataError(f"line {line_numbers[rows[0]]} has no total, as others have; is it cut short?")
        if names:
            matrix[np.ix_([column_of[n] for n in names], rows)] = np.array([hypotheses[r][2] for r in rows]).T
    for row, column in np.argwhere(~np.isfinite(matrix.T))[:1]:
        name = list(column_of)[column]
        raise DataError(f"line {line_numbers[row]}: {name} is {matrix[column, row]}; scores must be finite")
    features = dict(zip(column_of, matrix, strict=True))
    sparse = frozenset(name for rows in rows_of.values() for name in hypotheses[rows[0]][3])
    cost = -features[TOTAL] if TOTAL in features else listed.cost
    return replace(listed, cost=cost, features=features, scored=TOTAL in features or not features, sparse=sparse)


def _hypothesis(line: str) -> Hypothesis:
    text, described, total = _fields(line.split("|||")[1:])
    if text.endswith("|") and _SEGMENTATION.search(text):
        text = _SEGMENTATION.sub("", text).strip(" ")
    joined = "=" in described and "= " not in described
    tokens = (re.sub(r"=(?=[^= ]+(?: |$))", "= ", described) if joined else described).split()
    names, sparse = _names(tuple([token if token[-1] in "=:" else "" for token in tokens]), joined, bool(total))
    values = [float(token) for token in tokens if token[-1] not in "=:"]
    return text, names, [*values, float(total)] if total else values, sparse


def _fields(fields: list[str]) -> tuple[str, str, str]:
    """The text, the features and the total. The text may itself hold `|||`."""
    named = next((at for at in range(1, len(fields)) if _NAMED.match(fields[at])), None)
    if named is not None:
        text = fields[:named]
        described = fields[named]
        total = "".join(fields[named + 1 : named + 2])
        while len(text) > 1 and _MARIAN_EXTRA.fullmatch(text[-1]):
            text.pop()
    elif len(fields) == 1:
        text, described, total = fields, "", ""
    elif len(fields) > 2 and _NUMBERS.fullmatch(fields[-2]):
        text, described, total = fields[:-2], fields[-2], fields[-1]
    else:
        text, described, total = fields[:-1], "", fields[-1]
    return "|||".join(text).strip(" \t"), described, total.strip()


@lru_cache(maxsize=4096)
def _names(layout: tuple[str, ...], joined: bool, total: bool) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The columns of a line whose tokens are these names, or values where empty; and the sparse ones."""
    counts, name = {"": 0}, ""
    for token in layout:
        name = token[:-1] if token else name
        counts[name] = counts.get(name, 0) + (not token)
    names = [f"in.{index}" for index in range(1, counts.pop("") + 1)]
    names += [column for name, count in counts.items() for column in column_names(name, count)]
    if not all(counts.values()) or len(counts) != len(list(filter(None, layout))) or TOTAL in names:
        raise DataError("a feature has no value, is named twice, or is named `score`")
    sparse = tuple(f"in.{name}" for name, count in counts.items() if count == 1 and (joined or "_" in name))
    return (*names, *[TOTAL] * total), sparse


def write(position: int, hypotheses: NBest) -> str:
    groups: dict[str, list[str]] = {}
    for name in hypotheses.features:
        if name != TOTAL:
            groups.setdefault(re.sub(r"(?<=.)\.\d+$", "", name.removeprefix("in.")), []).append(name)
    lines = []
    for row, text in enumerate(hypotheses.texts):
        described = " ".join(
            f"{group}= " + " ".join(f"{hypotheses.features[name][row] + 0:.10g}" for name in names)
            for group, names in groups.items()
        )
        total = f" ||| {0 - hypotheses.cost[row]:.10g}" * hypotheses.scored
        lines.append(f"{position} ||| {text.replace(chr(10), ' ')} ||| {described}{total}\n")
    return "".join(lines)
