"""The output of fairseq-generate, whose scores are in base 2, and for a hypothesis a mean over its tokens.

`in.score` is the natural log probability of the whole hypothesis, and `in.normalized` fairseq's own score in
base e. The text is that of the `D` line, else of the `H` line.
"""

import math
import re
from collections.abc import Iterable, Iterator, Sequence

from wfstmt.formats.moses import with_columns
from wfstmt.formats.reading import Key, Lines, Reading, finite, parse_each
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.table import TOTAL

_LINE = re.compile(r"([HDP])-(\d{1,9})\t")


def detect(head: Sequence[str]) -> str | None:
    return "fairseq" if any(re.match(r"H-\d+\t-?\d", line) for line in head) else None


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    for line in lines:
        yield int(found[2]) if (found := _LINE.match(line)) else None, line


def parse(lines: Lines, reading: Reading) -> NBest:
    texts: list[str] = []
    scores: list[list[float]] = []

    def read(line: str) -> None:
        _, score, text = [*line.split("\t", 2), ""][:3]
        if line[0] == "H":
            mean = finite(score) * math.log(2)
            texts.append(text)
            scores.append([mean * (len(text.split()) + 1), mean])
        elif line[0] == "D":
            texts[-1] = text
        else:
            scores[-1][0] = sum(map(finite, score.split())) * math.log(2)

    parse_each(lines, read, "an H line with a score and a text, or a D or P line after one")
    rows = [(text, (TOTAL, "in.normalized"), values, ()) for text, values in zip(texts, scores, strict=True)]
    return with_columns(rows, [number for number, line in lines if line[0] == "H"])
