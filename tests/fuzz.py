"""Seeded fuzzing of every parser, under caps on memory and time: `python -m tests.fuzz ROUNDS`.

With NUMBA_BOUNDSCHECK=1 and an empty NUMBA_CACHE_DIR, the kernels' indices are checked too.
"""

import contextlib
import importlib.util
import logging
import random
import resource
import shutil
import signal
import struct
import sys
import tempfile
from pathlib import Path

import pynini
import pywrapfst

import wfstmt
from wfstmt.formats.wordmap import read_word_map

PIECES = [
    b"|||",
    b"=",
    b"\n",
    b"\t",
    b" ",
    b"-1",
    b"9" * 30,
    b"nan",
    b"1e999",
    b"(" * 300,
    b'"',
    b"\\",
    b"\xff",
    b"\0",
    b"{}",
    b"[]",
]
PIECES += [struct.pack("<i", number) for number in (-1, 0, 1, 2**31 - 1, 2**24)] + [
    "²".encode(),
    b"null",
    b",",
    b"<",
    b"'",
]


def seeds(folder):
    lattices = Path(wfstmt.__file__).parent / "example/lattices.plf"
    for to in ("fst-text", "htk", "plf", "nbest", "jsonl", "ctm"):
        wfstmt.convert(lattices, to, output=folder / to, range=(1, 2), nbest=2 if to in ("nbest", "jsonl") else None)
        yield (folder / to).read_bytes(), wfstmt.rescore
    fst = next(wfstmt.read(lattices)).fst
    for kind in ("sttable", "stlist"):
        with pynini.Far(folder / kind, "w", far_type=kind) as archive:
            archive["one"] = fst
        yield (folder / kind).read_bytes(), wfstmt.rescore
    bare = fst.copy().set_input_symbols(None).set_output_symbols(None)
    header = b"\xd6\xfd\xb2\x7e\x06\0\0\0vector\x13\0\0\0tropicalsparsetuple" + struct.pack("<iiQqqq", 2, 0, 3, 0, 2, 0)
    sparse = struct.pack("<fifqq iififqifi fifqq", float("inf"), -1, 0, 0, 1, 5, 5, 0, 1, 2, 1, 3, 4, 1, 0, -1, 0, 0, 0)
    yield header + sparse, lambda path: wfstmt.rescore(path, weight={"in.1": 1})
    for data in (
        fst.write_to_string(),
        bare.write_to_string(),
        pywrapfst.convert(bare, "const").write_to_string(),
        b"0 ||| a |0-1| ||| 0-0 ||| d: 1 2 s_x=3 ||| -3\n1 ||| b ||| F0= 1 ||| 2\n",
        b"S-0\tx\nH-0\t-1.5\ta\nD-0\t-1.5\ta\nP-0\t-1 -2\n",
        b"utt\n0 1 a 1.5,2,7_7\n1 2 4 b 1,1\n2 0.5,0,\n\n",
        b'{"text": "a b", "spans": [[0, 1], [2, 3]], "confidence": [0.5, 1], "features": {"f": 1}, "score": 2}\n',
        b'<dataset><doc id="1"><hyp system="s"><p><seg id="1">a</seg></p></hyp></doc></dataset>',
        b'<tstset><doc sysid="s" docid="d"><seg id="1">a &#65;</seg></doc></tstset>',
    ):
        yield data, wfstmt.rescore
    yield b"a 3\nb 4\n", read_word_map
    yield b"[weight]\nLM0= 1 2\nx 3\n", wfstmt.Weights.read
    yield b'version = 1\n[weights]\n"in.1" = 2.0\n[mbr]\nscale = 1.0\n', wfstmt.Weights.read
    yield b"a b\t3\na\t4\n", lambda path: wfstmt.train_lm([], folder / "model", counts=path)
    yield b"a b 0.5\nc b 0.5\n", lambda path: wfstmt.train_model1(None, None, folder / "model", table=path)
    yield (
        b"a ||| b ||| 1 1 1 1\n",
        lambda path: wfstmt.train_translator(None, ["b"], folder / "model", phrase_table=path),
    )
    yield (
        b"0-0 1-1\n0-0\n",
        lambda path: wfstmt.train_translator(["a b", "a"], ["x y", "x"], folder / "model", alignment=path),
    )
    if importlib.util.find_spec("kenlm"):
        arpa = b"\\data\\\nngram 1=2\nngram 2=1\n\n\\1-grams:\n-1 a -0.5\n-1 b\n\n\\2-grams:\n-0.5 a b\n\\end\\\n"
        yield arpa, lambda path: wfstmt.rescore(["a b"], lm=path)
    wfstmt.convert(lattices, "fst", output=folder / "stage", range=(1, 1))
    for name in ("1.features", "manifest.json", "words.txt"):
        yield in_place_of(folder / "stage" / name, wfstmt.rescore)
    wfstmt.train_lm(["a b"], folder / "lm")
    yield in_place_of(folder / "lm/wfstmt-model.json", lambda path: wfstmt.rescore(["a b"], lm=path))


def in_place_of(file, use):
    """A seed for one file of a stored folder."""
    folder = shutil.copytree(file.parent, f"{file.parent}-{file.name}")

    def parse(path):
        shutil.copy(path, Path(folder, file.name))
        use(folder)

    return file.read_bytes(), parse


def mutated(data, rng):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice([*PIECES, b"", rng.randbytes(1), data[rng.randrange(len(data) + 1) :][:20]])
        data = data[:at] + piece + data[at + rng.choice([0, 1, len(piece), len(piece), 9, 10**6]) :]
    return data


def main(rounds):
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    logging.disable()
    rng = random.Random(rounds)
    with tempfile.TemporaryDirectory() as name:
        for number, (seed, parse) in enumerate(list(seeds(Path(name)))):
            for attempt in range(rounds):
                path = Path(name, f"{number}-{attempt}")
                path.write_bytes(mutated(seed, rng) if attempt else seed)
                signal.alarm(20 if attempt else 120)
                try:
                    with contextlib.suppress(*[wfstmt.WfstmtError] * (attempt > 0)):
                        parse(path)
                except Exception as error:
                    error.add_note(repr(path.read_bytes()[:600]))
                    raise
                path.unlink()


if __name__ == "__main__":
    main(int(sys.argv[1]))
