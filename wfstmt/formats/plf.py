"""The Python lattice format: a line is a tuple of states, each a tuple of (word, score, distance) arcs.

cdec and Joshua write log scores (`plf`), and Moses probabilities (`plf-probabilities`), of which 0 counts as
e^-100. A line that is not a tuple is a plain sentence.
"""

import ast
import math
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from wfstmt.errors import DataError
from wfstmt.formats import plain
from wfstmt.formats.reading import Lines, Reading, finite, parse_each
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.symbols import END, escape, unescape
from wfstmt.lattice.table import TOTAL, ArcTable, WordArc

_EPSILON, _FLOOR = "*EPS*", -100.0
_FORM = "a tuple of states, each a tuple of ('word', score, distance)"

key = plain.key


def detect(head: Sequence[str]) -> str | None:
    """Probabilities lie between 0 and 1, and those of one state are never all 0."""
    if not head[0].replace(" ", "").startswith(("((('", '((("')):
        return None
    with suppress(DataError, TypeError, LookupError):
        lattices = parse_each(list(enumerate(head)), _states, _FORM)
        scores = [[arc[1] for arc in state] for states in lattices for state in states]
        if all(any(state) and min(state) >= 0 and max(state) <= 1 for state in scores):
            return "plf-probabilities"
    return "plf"


def parse(lines: Lines, reading: Reading) -> Lattice:
    def score(value: float) -> float:
        if reading.format != "plf-probabilities":
            return finite(value)
        return math.log(finite(value)) if value else _FLOOR

    def arcs_of(line: str) -> list[WordArc]:
        states = _states(line)
        arcs: list[WordArc] = [(len(states), None, None, {})]
        for source, state in enumerate(states):
            for word, *scores, distance in state:
                if not isinstance(word, str) or not isinstance(distance, int) or distance < 1:
                    raise ValueError
                if source + distance > len(states):
                    raise DataError(f"an arc of {word!r} leads past the last state")
                word.encode()
                named = scores[0] if scores and isinstance(scores[0], dict) else dict(enumerate(scores, 1))
                values = {f"in.{name}": score(value) for name, value in named.items()}
                values = {TOTAL: sum(values.values()), **(values if len(values) > 1 else {})}
                arcs.append((source, source + distance, None if word == _EPSILON else escape(unescape(word)), values))
        return arcs

    return Lattice(ArcTable.of_words(0, parse_each(lines, arcs_of, _FORM)[0]))


def _states(line: str) -> Any:
    if not line.lstrip().replace(" ", "").startswith(("(((", "()")):
        return [[(word, 1)] for word in line.split()]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Python warns of a backslash that escapes nothing.
        try:
            return ast.literal_eval(line.strip())
        except MemoryError:  # How the parser reports deep nesting.
            raise ValueError from None


def write(position: int, lattice: Lattice) -> str:
    states: list[list[str]] = [[] for _ in range(lattice.states - 1)]
    for source, target, label, cost in zip(lattice.source, lattice.target, lattice.label, lattice.cost, strict=True):
        word = escape(lattice.words[label], [_EPSILON]) if label > END else _EPSILON
        states[source].append(f"({word!r},{0 - cost:.10g},{target - source}),")
    return "(" + "".join(f"({''.join(arcs)})," for arcs in states) + ")\n"
