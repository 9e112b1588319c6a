"""Every command, on one segment and on large inputs that nothing was tuned on."""

import contextlib
import io
import shlex
from collections.abc import Iterator

import numpy as np

import wfstmt
from benchmarks.harness import DATA, MONOLINGUAL, SCRATCH, command, cpu_seconds, systems
from wfstmt.cli.main import run
from wfstmt.files import read_lines
from wfstmt.lattice.table import ArcTable

HEADER = ["Command", "Input", "CPU s", "In Python, s", "Peak MB", "Wall s, 2 cores", "One segment, s"]
_START_UP_MATTERS = 8
_STAGES = ("rescore", "mbr", "combine", "confidence", "translate", "convert", "draw")


def write(name: str, lines: Iterator[str] | list[str]) -> str:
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


def cases() -> Iterator[tuple[str, str]]:
    """Each command line, after any that makes its inputs."""
    s = SCRATCH
    mono = " ".join(map(str, MONOLINGUAL))
    news = DATA / "systems/wmt22-zh-en"
    tune, test, many = (
        " ".join(map(str, systems(*one)))
        for one in (("wmt22-zh-en", "tune"), ("wmt22-zh-en", "test"), ("wmt21-en-zh", "test"))
    )
    pairs = " ".join(
        f"--{flag} {f}"
        for flag, side in (("source", "ar"), ("target", "en"))
        for f in sorted(DATA.glob(f"parallel/ar-en/*.{side}"))
    )
    arabic, lists = DATA / "systems/flores-ar-en/test", DATA / "nbest/moses-en-sw"
    yield "9.5M words", f"train lm {mono} --lowercase -o {s}/lm"
    yield "9.5M words", f"train psm {mono} --lowercase -o {s}/psm"
    yield "30,303 pairs", f"train model1 {pairs} --lowercase -o {s}/model1"
    yield "30,303 pairs", f"train translator {pairs} --lowercase -o {s}/translator"
    translating = f"{arabic}/source.txt --model {s}/translator"
    for system in ("phrase", "hiero"):
        yield f"1,012 sentences, {system}", f"translate {translating} --system {system}"
    yield "150 sentences", f"tune translate {translating} --ref {arabic}/reference.txt --range 1:150 -o {s}/w"
    wfstmt.translate(arabic / "source.txt", s / "translator", lattices=s / "first")
    lattices = f"1,012 lattices, {wfstmt.describe(s / 'first')['arcs'] / 1e6:.1f}M arcs"
    for option in ("lm", "model1"):
        yield f"{lattices}, `--{option}`", f"rescore {s}/first --{option} {s}/{option} --source {arabic}/source.txt"
    yield "100 of those, `--psm`", f"rescore {s}/first --psm {s}/psm --range 1:100"
    yield lattices, f"mbr {s}/first"
    some = f"{s}/first --ref {arabic}/reference.txt --range 1:200 -o {s}/w"
    yield "200 of those", f"tune rescore {some} --lm {s}/lm"
    yield "200 of those", f"tune mbr {some}"
    yield "200 of those, to HTK", f"convert {s}/first --to htk --range 1:200"
    yield lattices, f"info {s}/first"
    wfstmt.convert(wide_lattice(1_000_000), "fst", output=s / "wide")
    yield "one lattice, 1M arcs", f"rescore {s}/wide --lm {s}/lm"
    yield "one lattice, 1M arcs", f"mbr {s}/wide"
    yield "999 100-best lists", f"rescore {lists}/run7.best100.out.gz --lm {s}/lm"
    yield "999 100-best lists", f"tune rescore {lists}/run7.best100.out.gz --ref {lists}/reference.sw -o {s}/w"
    yield "three 10,000-best lists, chrF", f"mbr {long_list()} --utility chrf"
    yield (
        "three 10,000-best lists",
        f"confidence {write('best', wfstmt.rescore(s / 'long.nbest'))} --evidence {s}/long.nbest",
    )
    yield "12 systems, 938 segments", f"tune combine {tune} --ref {news}/tune/reference.txt -o {s}/combine.toml"
    yield "12 systems, 937 segments, tuned", f"combine {test} --weights {s}/combine.toml"
    yield "29 systems, 501 Chinese segments", f"combine {many}"
    texts = {file.name: list(read_lines(file)) for file in systems("wmt21-zh-en", "test")[:12]}
    paragraphs = [
        write(name, [" ".join(lines[n : n + 32]) for n in range(0, 320, 32)]) for name, lines in texts.items()
    ]
    yield "12 systems, ten 1,000-word paragraphs", f"combine {' '.join(paragraphs)}"
    own, others = tune.split(" ", 1)
    yield (
        "938 segments, 11 systems",
        f"train confidence {own} --evidence {others} --ref {news}/tune/reference.txt -o {s}/c",
    )
    own, others = test.split(" ", 1)
    words = sum(len(wfstmt.Tokenizer().words(line)) for line in read_lines(own))
    yield f"{words:,} words, 11 systems, a model", f"confidence {own} --evidence {others} --model {s}/c"
    yield f"{words:,} words", f"evaluate {own} --evidence {others} --model {s}/c --ref {news}/test/reference.txt"
    yield "12 systems, 937 segments", f"score {test} --ref {news}/test/reference.txt"
    yield "12 systems, one segment", f"draw {test}"


def rows() -> Iterator[list[str]]:
    return (measured(described, shlex.split(line)) for described, line in cases())


def measured(described: str, arguments: list[str]) -> list[str]:
    name = " ".join(arguments[: 1 + (arguments[0] in ("train", "tune"))])
    quiet = [*arguments, "-q", *(["-o", f"{SCRATCH}/out"] * (name in _STAGES))]
    both, alone = command(*quiet, "--jobs", 2), command(*quiet, "--jobs", 1)
    one = f"{command(*quiet, '--range', '1:1').wall:.2f}" if name in (*_STAGES, "score", "info") else ""
    inside = ""
    if alone.cpu < _START_UP_MATTERS:
        with contextlib.redirect_stdout(io.StringIO()):
            inside = f"{cpu_seconds(lambda: run([*quiet, '--jobs', '1']), 1):.2f}"
    return [f"`{name}`", described, f"{alone.cpu:.1f}", inside, f"{alone.megabytes:.0f}", f"{both.wall:.1f}", one]
