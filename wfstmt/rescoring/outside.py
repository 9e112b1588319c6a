"""Users' own features on N-best lists: scores from a file, or from a function."""

from collections.abc import Callable, Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.errors import DataError, UsageError, located
from wfstmt.files import PathLike, read_lines
from wfstmt.formats.input import Input
from wfstmt.formats.reading import finite, parse_each
from wfstmt.indexing import starts_of
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment

# From a segment's hypotheses and its source (empty if none was given) to a score for each, higher being better.
Scorer = Callable[[Sequence[str], str], Sequence[float]]


class ScoreFile:
    """A number on each line, one for every hypothesis of the input, in order."""

    def __init__(self, path: PathLike, hypotheses: Input, encoding: str) -> None:
        lines = [(number, line) for number, line in enumerate(read_lines(path, encoding), 1) if line]
        with located(path):
            self.scores = np.array(parse_each(lines, finite, "a number"))
        self.starts = starts_of(np.array([len(as_hypotheses(one)) for one in hypotheses.segments()], np.int64))
        if self.starts[-1] != len(self.scores):
            counts = f"{len(self.scores):,} scores and {hypotheses.place} has {self.starts[-1]:,} hypotheses"
            raise DataError(f"{path} has {counts}; give one for each")

    def at(self, position: int) -> Floats:
        return self.scores[self.starts[position] : self.starts[position + 1]]


def as_hypotheses(segment: Segment) -> NBest:
    if not isinstance(segment, NBest):
        raise UsageError("outside scores need N-best lists; make them with `wfstmt convert --to nbest`")
    return segment


def call_scorer(scorer: Scorer, name: str, hypotheses: NBest, source: str) -> Floats:
    scores = np.array(scorer(hypotheses.texts, source), np.float64)
    if scores.shape != (len(hypotheses),) or not np.isfinite(scores).all():
        raise DataError(f"the function for {name} must return {len(hypotheses)} finite numbers, one a hypothesis")
    return scores
