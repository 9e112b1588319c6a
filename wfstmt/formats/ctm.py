"""NIST's CTM: `recording channel start duration word [confidence]`. A recording's channel is a segment."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from wfstmt.errors import DataError
from wfstmt.formats.reading import Key, Lines, Reading, finite, parse_each
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.symbols import escape, unescape
from wfstmt.lattice.table import ArcTable, WordArc

_LINE = re.compile(r"\S+\s+\S+\s+(\d+\.\d*\s+\d*\.\d+|\*\s+\*)\s+\S+(\s+(-?[\d.e-]+|NA)(\s+\S+){0,2})?")
_NO_WORD = "@"
_ALTERNATION = _OPEN, _OR, _CLOSE = "<ALT_BEGIN>", "<ALT>", "<ALT_END>"


def detect(head: Sequence[str]) -> str | None:
    words = [line for line in head if not line.startswith(";;")][:3]
    return "ctm" if words and all(map(_LINE.fullmatch, words)) else None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    for line in lines:
        yield None if line.startswith(";;") else " ".join(line.split()[:2]) or None, line


def parse(lines: Lines, reading: Reading) -> NBest | Lattice:
    timed = parse_each(lines, _word, "`recording channel start duration word [confidence]`")
    if any(word in _ALTERNATION for _, word, _ in timed):
        return _with_alternations([word for _, word, _ in timed])
    kept = [(unescape(word), chance) for _, word, chance in sorted(timed, key=lambda one: one[0]) if word]
    hypothesis = NBest.of([" ".join(word for word, _ in kept)])
    if not all(0 <= chance <= 1 for _, chance in kept):
        return hypothesis
    ends = accumulate(len(word) + 1 for word, _ in kept)
    return replace(hypothesis, confidences=[(end - 1, p) for end, (_, p) in zip(ends, kept, strict=True)])


def _with_alternations(words: list[str]) -> Lattice:
    """Alternatives become equally good paths. The words are taken in the file's order."""
    state, opened, arcs = 0, list[int](), list[WordArc]()
    for place, word in enumerate(words, 1):
        if word in (_OR, _CLOSE) and not opened:
            raise DataError(f"{word} has no {_OPEN} before it")
        if word in (_OR, _CLOSE):
            arcs.append((state, -opened[-1], None, {}))
            state = opened[-1] if word == _OR else -opened.pop()
        else:
            arcs.append((state, place, escape(unescape(word)) if word not in ("", _OPEN) else None, {}))
            if word == _OPEN:
                opened.append(place)
            state = place
    if opened:
        raise DataError(f"an {_OPEN} has no {_CLOSE}")
    return Lattice(ArcTable.of_words(0, [*arcs, (state, None, None, {})]))


def _word(line: str) -> tuple[float, str, float]:
    _, _, start, _, word, *rest = re.findall(r"[^ \t]+", line)
    # Tags follow the word after a semicolon.
    word = "" if word == _NO_WORD else re.split(r"(?<=[^\\]);", word)[0].replace("\\;", ";")
    return 0.0 if start == "*" else finite(start), word, finite(rest[0]) if rest and rest[0] != "NA" else -1.0


def write(position: int, hypotheses: NBest) -> str:
    lines, text = [], hypotheses.texts[int(hypotheses.cost.argmin())]
    for index, word in enumerate(re.finditer(r"[^ \t\n]+", text)):
        chances = [p for end, p in hypotheses.confidences or () if word.start() < end <= word.end()]
        written = escape(word[0], [_NO_WORD, *_ALTERNATION]).replace(";", "\\;")
        lines.append(f"{index}.00 1.00 {written}" + (f" {min(chances):.4f}" if chances else ""))
    return "".join(f"{position + 1} 1 {line}\n" for line in lines or [f"0.00 1.00 {_NO_WORD}"])
