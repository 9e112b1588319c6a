"""Large inputs that nothing was tuned on, made from the public data."""

from collections.abc import Iterable, Iterator

import numpy as np

import wfstmt
from benchmarks.harness import DATA, MONOLINGUAL, SCRATCH, systems
from wfstmt.files import read_lines
from wfstmt.lattice.table import ArcTable


def write(name: str, lines: Iterable[str]) -> str:
    (SCRATCH / name).write_text("".join(f"{line}\n" for line in lines))
    return str(SCRATCH / name)


def wide_lattice(arcs: int) -> wfstmt.Lattice:
    """Fifty slots of many states, each state with a frequent word and two arcs onward."""
    rng, width = np.random.default_rng(0), arcs // 100
    words = list(dict.fromkeys(" ".join(read_lines(systems("wmt21-zh-en", "test")[0])).split()))[:400]
    source = np.repeat(np.arange(1, 1 + 50 * width), 2)
    target = ((source - 1) // width + 1) * width + 1 + (source + np.arange(len(source)) % 2) % width
    source = np.append(np.zeros(width), source)
    target = np.append(np.arange(1, width + 1), np.minimum(target, 50 * width + 1))
    label = 3 + (target // width * 7 + rng.integers(0, 6, 50 * width + 2)[target]) % len(words)
    label[target > 50 * width] = 0
    columns = (column.astype(np.int32) for column in (source, target, label))
    return wfstmt.Lattice(ArcTable(50 * width + 1, 0, *columns, rng.random(len(source))), dict(enumerate(words, 3)))  # type: ignore[call-arg,arg-type]


def long_list() -> str:
    """10,000 distinct hypotheses for each of three segments, crossed from real ones."""
    rng = np.random.default_rng(0)
    lines = [line.split() for line in read_lines(DATA / "nbest/recombined/n1000.txt.gz")]
    rows = []
    for segment in range(3):
        pairs = 1000 * segment + rng.integers(1000, size=(60_000, 2))
        texts = dict.fromkeys(
            " ".join(lines[a][: len(lines[a]) // 2] + lines[b][len(lines[b]) // 2 :]) for a, b in pairs
        )
        rows += [
            f"{segment} ||| {text} ||| F= {-n / 1000} ||| {-n / 1000}" for n, text in enumerate(list(texts)[:10_000])
        ]
    return write("long.nbest", rows)


def paragraphs() -> list[str]:
    """Twelve systems' files of ten segments, each of 32 sentences."""
    texts = {file.name: list(read_lines(file)) for file in systems("wmt21-zh-en", "test")[:12]}
    return [write(name, (" ".join(lines[n : n + 32]) for n in range(0, 320, 32))) for name, lines in texts.items()]


def varied_corpus() -> Iterator[str]:
    """The monolingual text, and nine copies in which a fifth of the words trade places, so that n-grams are new."""
    lines = [line.split() for file in MONOLINGUAL for line in read_lines(file)]
    rng = np.random.default_rng(0)
    words = np.array([word for line in lines for word in line], object)
    ends = np.cumsum(list(map(len, lines))).tolist()
    for copy in range(10):
        varied = words.copy()
        chosen = np.flatnonzero(rng.random(len(words)) < 0.2 * (copy > 0))
        varied[chosen] = words[rng.permutation(chosen)]
        yield from (" ".join(varied[first:stop]) for first, stop in zip([0, *ends], ends, strict=False))
