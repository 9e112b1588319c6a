"""Every command and its Python function, on one segment and on large inputs."""

import contextlib
import io
import shlex
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import pairwise
from tempfile import mkdtemp
from typing import NamedTuple

import wfstmt
from benchmarks.harness import DATA, EXAMPLE, MONOLINGUAL, SCRATCH, command, cpu_seconds, systems
from benchmarks.inputs import long_list, paragraphs, wide_lattice, write
from wfstmt.cli.main import run
from wfstmt.files import read_lines
from wfstmt.stored import is_model

HEADER = ["Command", "Input", "CPU s", "Python s", "Reading s", "Peak MB", "2 cores"]
HEADER += ["Small: wall s", "Python ms", "Compiling s"]
_STAGES = ("rescore", "mbr", "combine", "confidence", "translate", "convert", "draw")
_NOT_INPUTS = ("-o", "--weights", "--model")
_NEWS, _ARABIC = DATA / "systems/wmt22-zh-en", DATA / "systems/flores-ar-en/test"


class Case(NamedTuple):
    """A command line. Its `small` form is, unless given, the same on the first segment, or on four to learn from."""

    described: str
    line: str
    small: str = ""


def _spaced(files: Iterable[object]) -> str:
    return " ".join(map(str, files))


def _training() -> Iterator[Case]:
    for kind in ("lm", "psm"):
        line = f"train {kind} {_spaced(MONOLINGUAL)} --lowercase -o {SCRATCH}/{kind}"
        yield Case("9.5M words", line, f"train {kind} {EXAMPLE}/english.txt -o {SCRATCH}/small")
    sides, parallel = (("source", "ar"), ("target", "en")), DATA / "parallel/ar-en"
    pairs = _spaced(f"--{flag} {file}" for flag, side in sides for file in sorted(parallel.glob(f"*.{side}")))
    for kind in ("model1", "translator"):
        small = f"train {kind} --source {EXAMPLE}/german.txt --target {EXAMPLE}/english.txt -o {SCRATCH}/small"
        yield Case("30,303 pairs", f"train {kind} {pairs} --lowercase -o {SCRATCH}/{kind}", small)


def _lattices() -> Iterator[Case]:
    source, first, wide = _ARABIC / "source.txt", SCRATCH / "first", SCRATCH / "wide"
    tuning = f"--ref {_ARABIC}/reference.txt --range 1:200 -o {SCRATCH}/weights"
    for system in ("phrase", "hiero"):
        yield Case(f"1,012 sentences, {system}", f"translate {source} --model {SCRATCH}/translator --system {system}")
    yield Case("200 sentences", f"tune translate {source} --model {SCRATCH}/translator {tuning}")
    wfstmt.translate(source, SCRATCH / "translator", lattices=first)
    described = f"1,012 lattices, {wfstmt.describe(first)['arcs'] / 1e6:.1f}M arcs"
    yield Case(described, f"info {first}")
    yield Case("The same", f"mbr {first}")
    yield Case("The same, `--lm`", f"rescore {first} --lm {SCRATCH}/lm")
    yield Case("The same, `--model1`", f"rescore {first} --model1 {SCRATCH}/model1 --source {source}")
    yield Case("200 of those, `--psm`", f"rescore {first} --psm {SCRATCH}/psm --range 1:200")
    yield Case("200 of those, `--lm`", f"tune rescore {first} --lm {SCRATCH}/lm {tuning}")
    yield Case("200 of those", f"tune mbr {first} {tuning}")
    yield Case("200 of those, to HTK", f"convert {first} --to htk --range 1:200")
    wfstmt.convert(wide_lattice(1_000_000), "fst", output=wide)
    yield Case("One lattice, 1M arcs", f"rescore {wide} --lm {SCRATCH}/lm")
    yield Case("The same", f"mbr {wide}")


def _lists() -> Iterator[Case]:
    moses, long = DATA / "nbest/moses-en-sw", long_list()
    lists = moses / "run7.best100.out.gz"
    yield Case("999 100-best lists", f"rescore {lists} --lm {SCRATCH}/lm")
    yield Case("The same", f"tune rescore {lists} --ref {moses}/reference.sw -o {SCRATCH}/weights")
    yield Case("Three 10,000-best lists, chrF", f"mbr {long} --utility chrf")
    yield Case("The same", f"confidence {write('best', wfstmt.rescore(long))} --evidence {long}")


def _systems() -> Iterator[Case]:
    tune, test = (_spaced(systems("wmt22-zh-en", split)) for split in ("tune", "test"))
    tune_reference, test_reference = (f"--ref {_NEWS}/{split}/reference.txt" for split in ("tune", "test"))
    yield Case("12 systems, 938 segments", f"tune combine {tune} {tune_reference} -o {SCRATCH}/combine.toml")
    yield Case("12 systems, 937 segments, tuned", f"combine {test} --weights {SCRATCH}/combine.toml")
    many = [*systems("wmt21-en-zh", "test"), DATA / "systems/wmt21-en-zh/test/reference.txt"]
    yield Case("30 texts, 501 Chinese segments", f"combine {_spaced(many)}")
    yield Case("12 systems, ten 1,000-word paragraphs", f"combine {_spaced(paragraphs())}")
    judged = tune.replace(" ", " --evidence ", 1)
    yield Case("938 segments, 11 systems", f"train confidence {judged} {tune_reference} -o {SCRATCH}/judge")
    judged = f"{test.replace(' ', ' --evidence ', 1)} --model {SCRATCH}/judge"
    words = sum(len(wfstmt.Tokenizer().words(line)) for line in read_lines(test.split()[0]))
    yield Case(f"{words:,} words, 11 systems, a model", f"confidence {judged}")
    yield Case("The same", f"evaluate {judged} {test_reference}")
    yield Case("12 systems, 937 segments", f"score {test} {test_reference}")
    yield Case("12 systems, one segment", f"draw {test}")


def rows() -> Iterator[list[str]]:
    """In order, since later cases use what earlier ones wrote."""
    return (_measured(case) for cases in (_training, _lattices, _lists, _systems) for case in cases())


def _measured(case: Case) -> list[str]:
    large = shlex.split(case.line)
    learns = large[0] in ("train", "tune")
    name = " ".join(large[:2] if learns else large[:1])
    small = shlex.split(case.small) or [*large, "--range", "1:4" if learns else "1:1"]
    quiet = ["-q", "-o", f"{SCRATCH}/out"] if name in _STAGES else ["-q"]
    small += quiet
    large += quiet
    cold = command(*small, NUMBA_CACHE_DIR=mkdtemp(dir=SCRATCH)).wall
    warm = min(command(*small).wall for _ in range(2))
    small_inside = _in_python(small, 2)
    both, alone = command(*large, "--jobs", 2), command(*large, "--jobs", 1)
    seconds = (f"{one:.2g}" if one < 1 else f"{one:.1f}" for one in (alone.cpu, _in_python(large, 1), _reading(large)))
    figures = [*seconds, f"{alone.megabytes:.0f}", f"{alone.wall / both.wall:.1f}×"]
    return [f"`{name}`", case.described, *figures, f"{warm:.2f}", f"{1000 * small_inside:.0f}", f"{cold - warm:.0f}"]


def _in_python(arguments: list[str], repeats: int) -> float:
    """The command is a few lines over its function, so with the modules loaded this is the function's time."""
    with contextlib.redirect_stdout(io.StringIO()):
        return cpu_seconds(lambda: run([*arguments, "--jobs", "1"]), repeats)


def _reading(arguments: list[str]) -> float:
    """Only reading the inputs, which is the least that the command could take."""
    paths = [one for flag, one in pairwise(arguments) if flag not in _NOT_INPUTS and one.startswith("/")]
    part = (1, 1) if arguments[0] == "draw" else (1, 200) if "--range" in arguments else None

    def read(path: str) -> Iterable[object]:
        return read_lines(path) if arguments[0] == "train" else wfstmt.read(path, range=part)

    return cpu_seconds(lambda: [deque(read(path), 0) for path in paths if not is_model(path)], 1)
