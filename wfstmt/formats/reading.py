"""What the modules of the text formats share."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

from wfstmt.errors import DataError
from wfstmt.files import PathLike
from wfstmt.formats.wordmap import read_word_map
from wfstmt.lattice.segment import Segment

# Lines with their numbers in the file.
Lines = Sequence[tuple[int, str]]
# A segment's position from 0, or its name; None for a line that belongs to no segment.
Key = int | str | None
Parsed = TypeVar("Parsed")


@dataclass(frozen=True)
class Reading:
    """The settings that a worker needs to parse a segment."""

    format: str | None = None
    symbols: PathLike | None = None
    encoding: str = "utf-8"
    subwords: str | None = None

    @property
    def word_map(self) -> Mapping[int, str] | None:
        return read_word_map(self.symbols, self.encoding) if self.symbols else None


class TextFormat(Protocol):
    """A module that reads one family of formats."""

    def detect(self, head: Sequence[str]) -> str | None:
        """The format's name, if these first lines that are not blank, at least one, are in it."""

    def key(self, lines: Iterable[str]) -> Iterator[tuple[Key, str]]:
        """Each line with the segment that it belongs to."""

    def parse(self, lines: Lines, reading: Reading) -> Segment:
        """One segment, from its lines."""


def parse_each(lines: Lines, parse: Callable[[str], Parsed], expected: str) -> list[Parsed]:
    """Parse every line, and stop at the first bad one with its number and the `expected` form."""
    parsed = []
    for number, line in lines:
        try:
            parsed.append(parse(line))
        except (ValueError, LookupError, TypeError, SyntaxError, RecursionError, OverflowError):
            raise DataError(f"line {number} is not {expected}") from None
        except DataError as error:
            raise DataError(f"line {number}: {error}") from None
    return parsed


def finite(text: str | float) -> float:
    number = float(text)
    if number - number != 0:
        raise DataError(f"a score is {number}; scores must be finite")
    return number
