"""How time and memory grow with the input, and how long starting takes."""

from collections.abc import Iterator
from itertools import cycle, islice

import wfstmt
from benchmarks.harness import EXAMPLE, MONOLINGUAL, SCRATCH, Usage, command, systems
from benchmarks.inputs import varied_corpus, wide_lattice, write
from wfstmt.files import read_lines

HEADER = ["Work", "CPU s", "At ten times, s", "Peak MB", "At ten times, MB"]
START_HEADER = ["What", "Seconds"]


def row(work: str, small: Usage, large: Usage) -> list[str]:
    return [work, f"{small.cpu:.1f}", f"{large.cpu:.1f}", f"{small.megabytes:.0f}", f"{large.megabytes:.0f}"]


def rows() -> Iterator[list[str]]:
    short = [list(read_lines(file)) for file in systems("iwslt17-ar-en", "test")[:3]]
    plf = list(read_lines(EXAMPLE / "lattices.plf"))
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
