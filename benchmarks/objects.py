"""What `import wfstmt` offers beside the commands' functions."""

from collections.abc import Callable, Iterator
from typing import Any

import wfstmt
from benchmarks.harness import DATA, EXAMPLE, SCRATCH, cpu_seconds
from benchmarks.inputs import wide_lattice
from wfstmt.files import read_lines

HEADER = ["Call", "One sentence, ms", "Large input", "CPU s"]


def rows() -> Iterator[list[str]]:
    def row(name: str, call: Callable[[Any], Any], small: Any, described: str, large: Any) -> list[str]:
        once = cpu_seconds(lambda: [call(small) for _ in range(100)]) / 100
        return [name, f"{1000 * once:.2g}", described, f"{cpu_seconds(lambda: call(large)):.2g}"]

    small, large = next(wfstmt.read(EXAMPLE / "lattices.plf")), wide_lattice(1_000_000)
    assert isinstance(small, wfstmt.Lattice)
    for name, lattice in (("one", small), ("million", large)):
        wfstmt.convert(lattice, "fst", output=SCRATCH / name)
    yield row("`read`", lambda path: list(wfstmt.read(path)), SCRATCH / "one", "1M arcs", SCRATCH / "million")
    yield row("`Lattice(fst)`", wfstmt.Lattice, small.fst, "1M arcs", large.fst)
    yield row("`Lattice.fst`", lambda lattice: lattice.replace().fst, small, "1M arcs", large)
    lines = list(read_lines(DATA / "monolingual/wmt08-20.en.gz"))
    yield row("`NBest.of`", wfstmt.NBest.of, lines[:1], "10,000 lines", lines[:10_000])
    words = wfstmt.Tokenizer().words
    yield row("`Tokenizer.words`", lambda some: list(map(words, some)), lines[:1], f"{len(lines):,} lines", lines)
    for name, size in (("few", 15), ("many", 10_000)):
        wfstmt.Weights({f"in.{number}": 1.0 for number in range(size)}).write(SCRATCH / name)
    yield row("`Weights.read`", wfstmt.Weights.read, SCRATCH / "few", "10,000 weights", SCRATCH / "many")
