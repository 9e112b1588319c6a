"""How time and memory grow with the input, and how long starting takes."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

import wfstmt
from benchmarks.commands import wide_lattice, write
from benchmarks.harness import DATA, MONOLINGUAL, SCRATCH, Usage, command, systems
from wfstmt.files import read_lines

HEADER = ["Work", "CPU s", "At ten times, s", "Peak MB", "At ten times, MB"]
START_HEADER = ["What", "Seconds"]


def row(work: str, small: Usage, large: Usage) -> list[str]:
    return [work, f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{small.megabytes:.0f}", f"{large.megabytes:.0f}"]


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


def rows() -> Iterator[list[str]]:
    short = [list(read_lines(file)) for file in systems("iwslt17-ar-en", "test")[:3]]
    plf = list(read_lines(next(iter(wfstmt.__path__)) + "/example/lattices.plf"))
    for work, line in {
        "`combine`, 3 systems": "combine a b c",
        "`mbr`, lattices": "mbr lattices",
        "`confidence`": "confidence a --evidence b c",
    }.items():
        usages = []
        for size in (10_000, 100_000):
            for name, lines in zip(["a", "b", "c", "lattices"], [*short, plf], strict=True):
                write(name, islice(cycle(lines), size))
            usages.append(command(*line.split(), "--jobs", 1))
        yield row(f"{work}, 10,000 segments", *usages)
    for arcs in (500_000, 5_000_000):
        wfstmt.convert(wide_lattice(arcs), "fst", output=SCRATCH / f"wide{arcs}")
    yield row("`mbr`, a lattice of 500,000 arcs", command("mbr", "wide500000"), command("mbr", "wide5000000"))
    counting = ["train", "lm", "--tokenized", "--memory", "1G", "--jobs", 1, "-o"]
    small = command(*counting, "small", *MONOLINGUAL)
    large = command(*counting, "large", write("corpus", varied_corpus()))
    described = wfstmt.describe(SCRATCH / "large")
    sizes = f"{sum(described['ngrams']) / 1e6:.0f}M n-grams, {described['megabytes']:.0f} MB"
    yield row(f"`train lm --memory 1G`, 9.5M words (at ten times, {sizes})", small, large)
    wfstmt.combine(systems("wmt22-zh-en", "test"), method="rover", lattices=SCRATCH / "networks")
    rescoring = [
        [command("rescore", "networks", "--lm", lm, "--jobs", 1) for _ in range(2)][1] for lm in ("small", "large")
    ]
    yield row("`rescore`, 937 confusion networks, with those two models", *rescoring)


def start_up() -> Iterator[list[str]]:
    yield ["`wfstmt --help`", f"{min(command('--help').wall for _ in range(5)):.2f}"]
    cache = str(SCRATCH / "kernels")
    for name in ("first run, compiling", "later runs"):
        yield [f"`wfstmt demo`, {name}", f"{command('demo', NUMBA_CACHE_DIR=cache).wall:.1f}"]
    for line in (["mbr", DATA / "hifst/std"], ["combine", *systems("wmt22-zh-en", "test")]):
        seconds = command(*line, "--range", "1:1", NUMBA_CACHE_DIR=f"{cache}-{line[0]}").wall
        yield [f"`wfstmt {line[0]}`, first run, compiling", f"{seconds:.1f}"]
