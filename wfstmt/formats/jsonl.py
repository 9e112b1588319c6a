"""JSON Lines. A line is a list of hypotheses, an object with such a list, or one hypothesis with an `id`.

A hypothesis is a string, or an object with `text` and, optionally, a natural-log `score` and `features`.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from wfstmt.errors import DataError
from wfstmt.formats.moses import Hypothesis, with_columns
from wfstmt.formats.reading import Key, Lines, Reading, finite, parse_each
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.table import TOTAL

_LISTS = ("hypotheses", "candidates", "samples")
_FORM = 'JSON such as ["a", "b"] or {"hypotheses": [{"text": "a", "score": -1.5}]}'


def detect(head: Sequence[str]) -> str | None:
    with suppress(ValueError, RecursionError):
        first = json.loads(head[0])
        if isinstance(first, dict) or (isinstance(first, list) and first and isinstance(first[0], str | dict)):
            return "jsonl"
    return None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    """A numeric `id` is a position from 0. Other ids are in order of appearance."""
    positions: dict[str, int] = {}
    count = 0
    for number, line in enumerate(lines, 1):
        if not line:
            yield None, line
            continue
        record = parse_each([(number, line)], json.loads, _FORM)[0]
        name = record.get("id", count) if isinstance(record, dict) else count
        numeric = isinstance(name, int) and 0 <= name < 10**9
        yield name if numeric else positions.setdefault(str(name), len(positions)), line
        count += 1


def parse(lines: Lines, reading: Reading) -> NBest:
    parsed = parse_each(lines, _hypotheses, _FORM)
    numbers = [number for (number, _), group in zip(lines, parsed, strict=True) for _ in group]
    hypotheses = with_columns([hypothesis for group in parsed for hypothesis in group], numbers)
    record = json.loads(lines[0][1])
    if isinstance(record, dict) and "spans" in record and "confidence" in record:
        return replace(hypotheses, confidences=parse_each(lines[:1], _confidences, _FORM)[0])
    return hypotheses


def _hypotheses(line: str) -> list[Hypothesis]:
    record = json.loads(line)
    if isinstance(record, dict):
        record = next((record[name] for name in _LISTS if name in record), [record])
    if not isinstance(record, list):
        raise TypeError
    return [_hypothesis({"text": one} if isinstance(one, str) else one) for one in record]


def _hypothesis(record: dict[str, Any]) -> Hypothesis:
    text = record["text"]
    values = {f"in.{name}": v for name, v in dict(record.get("features", {})).items()}
    if not isinstance(text, str):
        raise TypeError
    try:
        text.encode()
    except UnicodeEncodeError:
        raise DataError("a text has half of a surrogate pair; mend the program that wrote it") from None
    sparse = tuple(values)
    if "score" in record:
        values[TOTAL] = record["score"]
    return text, tuple(values), [float(value) for value in values.values()], sparse


def _confidences(line: str) -> list[tuple[int, float]]:
    record = json.loads(line)
    return [(int(span[1]), finite(p)) for span, p in zip(record["spans"], record["confidence"], strict=True)]


def write(position: int, hypotheses: NBest) -> str:
    columns = {name.removeprefix("in."): column for name, column in hypotheses.features.items() if name != TOTAL}
    records = [
        {"text": text}
        | ({"score": 0 - hypotheses.cost[row]} if hypotheses.scored else {})
        | ({"features": {name: column[row] for name, column in columns.items()}} if columns else {})
        for row, text in enumerate(hypotheses.texts)
    ]
    return json.dumps({"id": position, "hypotheses": records}, ensure_ascii=False) + "\n"
