"""Plain text: a line is a hypothesis with no score."""

from collections.abc import Iterable, Iterator, Sequence

from wfstmt.formats.reading import Key, Lines, Reading
from wfstmt.lattice.nbest import NBest


def detect(head: Sequence[str]) -> str | None:
    return "text"


def key(lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
    return enumerate(lines)


def parse(lines: Lines, reading: Reading) -> NBest:
    return NBest.of([line for _, line in lines])
