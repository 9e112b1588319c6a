"""The options that mean the same in every command and function."""

import codecs
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from wfstmt.errors import UsageError
from wfstmt.files import PathLike

if TYPE_CHECKING:
    from wfstmt.weights import Weights


@dataclass(frozen=True)
class Options:
    """What every function of the API takes as further keyword arguments.

    Attributes:
        output: A file, or `-`, to stream the result to. The function then returns no lines.
        format: The inputs' format, where their content does not tell.
        candidates: Read plain text as this many consecutive lines a segment.
        symbols: The word map of lattices that have none of their own; or one for each system, by name.
        encoding: That of all text inputs.
        subwords: Join the pieces marked with `@@ ` (`bpe`) or `▁` (`sentencepiece`).
        range: The first and the last segment, by position from 1.
        tokenized: Split text on spaces alone.
        language: That of the output, which decides how BLEU splits it.
        weights: A weights file, or what a `tune_` function returned.
        weight: Single weights, which override those.
        engine: `fst` composes the machines with pynini, within a size limit.
        save_fsts: A folder for each segment's machines.
        lattices: A folder for this stage's lattices. A run that writes one can be resumed.
        jobs: The number of processes; by default, the cores available.
        scheduler: The address of a Dask scheduler whose workers do the work.
        seed: For whatever is random.
        keep_going: Give a bad segment its first-pass output or an empty line, and raise only at the end.
        progress: Show a progress bar, if standard error is a terminal.
    """

    output: PathLike | None = None
    format: str | None = None
    candidates: int | None = None
    symbols: PathLike | Mapping[str, PathLike] | None = None
    encoding: str = "utf-8"
    subwords: Literal["bpe", "sentencepiece"] | None = None
    range: tuple[int, int] | None = None
    tokenized: bool = False
    language: str | None = None
    weights: "PathLike | Weights | None" = None
    weight: Mapping[str, float] = field(default_factory=dict)
    engine: Literal["fast", "fst"] = "fast"
    save_fsts: PathLike | None = None
    lattices: PathLike | None = None
    jobs: int | None = None
    scheduler: str | None = None
    seed: int = 0
    keep_going: bool = False
    progress: bool = False

    @property
    def word_maps(self) -> Mapping[str, PathLike]:
        """By system. The empty name stands for all the others."""
        return self.symbols if isinstance(self.symbols, Mapping) else {"": self.symbols} if self.symbols else {}

    def __post_init__(self) -> None:
        check_choice("engine", self.engine, ("fast", "fst"))
        check_choice("subwords", self.subwords, (None, "bpe", "sentencepiece"))
        check_positive(candidates=self.candidates, jobs=self.jobs)
        if not 0 <= self.seed < 2**31:
            raise UsageError("the seed must be from 0 to 2147483647")
        if self.range and not 1 <= self.range[0] <= self.range[1]:
            raise UsageError("a range is FIRST:LAST, counted from 1, with FIRST no greater than LAST")
        try:
            codecs.lookup(self.encoding)
        except LookupError:
            raise UsageError(f"there is no encoding named {self.encoding!r}; try utf-16 or cp1252") from None


def check_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        raise UsageError(f"{name} cannot be {value!r}; choose from {', '.join(map(str, filter(None, choices)))}")


def check_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not 0 < value < float("inf"):
            raise UsageError(f"{name} must be a number above 0, not {value}")
