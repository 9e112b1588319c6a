"""Speed on one core beside the peers: live where they can be installed, else their stated CPU seconds."""

import gzip
import shutil
import time
import zlib
from collections.abc import Iterator
from itertools import islice, product

import fastchrf
import sacrebleu
from nltk.translate import AlignedSent, IBMModel1

import wfstmt
from benchmarks.harness import DATA, MONOLINGUAL, SCRATCH, command, cpu_seconds, systems
from wfstmt.files import read_lines
from wfstmt.rescoring import kenlm_model

HEADER = ["Work", "wfstmt", "Peer", "Peer's figure", "Ratio"]
HIFST = DATA / "hifst"
# The stated figures come from a machine on which the yardstick took this long.
_STATED_YARDSTICK = 0.55


def yardstick() -> float:
    text = gzip.decompress((DATA / "monolingual/wmt08-20.en.gz").read_bytes())
    return cpu_seconds(lambda: zlib.compress(text, 6))


def stated() -> Iterator[list[str]]:
    factor = yardstick() / _STATED_YARDSTICK

    def row(work: str, ours: float, peer: str, theirs: float) -> list[str]:
        return [work, f"{ours:.3g} s", peer, f"{theirs * factor:.3g} s", f"{theirs * factor / ours:.3g}×"]

    def mbr(folder: str) -> float:
        return cpu_seconds(lambda: wfstmt.decode_mbr(HIFST / folder, scale=0.4, precision=0.741, ratio=0.62, jobs=1), 5)

    def rescore() -> None:
        shutil.rmtree(SCRATCH / "rescored", ignore_errors=True)
        kenlm_model._load.cache_clear()
        lm, weight = HIFST / "lm/refs100-1502.5g.arpa.gz", {"lm": 1, "words": 0}
        wfstmt.rescore(HIFST / "std", lm=lm, weight=weight, lattices=SCRATCH / "rescored", jobs=1)

    yield row("Lattice MBR, 99 lattices", mbr("std"), "HiFST `lmbr`", 7.6)
    yield row("Lattice MBR, 4 large lattices", mbr("fsts"), "HiFST `lmbr`", 8.6)
    yield row("ARPA rescoring, model loaded and lattices written", cpu_seconds(rescore, 5), "HiFST `applylm`", 0.62)
    counting = cpu_seconds(lambda: wfstmt.train_lm(MONOLINGUAL, SCRATCH / "lm", tokenized=True, jobs=1), 2)
    size = sum(file.stat().st_size for file in (SCRATCH / "lm").iterdir()) / 1e6
    yield row(f"5-gram model of 9.5M words ({size:.0f} MB)", counting, "KenLM (279 MB)", 52)
    lmert = HIFST / "lmert"
    line = f"tune rescore {lmert}/VECFEA --weights {lmert}/params.0 --ref {lmert}/refs --range 1:99".split()
    seconds = min(command(*line, "-o", "mert.toml", "--jobs", 1).cpu for _ in range(2))
    bleu = wfstmt.Weights.read(SCRATCH / "mert.toml").signature["after"]
    yield row(f"Lattice MERT to BLEU {bleu:.2f}, with start-up", seconds, "HiFST `lmert` (27.39)", 112)


def live() -> Iterator[list[str]]:
    def row(work: str, ours: float, peer: str, theirs: float, unit: str = "pairs/s") -> list[str]:
        return [work, f"{ours:,.0f} {unit}", peer, f"{theirs:,.0f} {unit}", f"{ours / theirs:,.1f}×"]

    path = DATA / "nbest/recombined/n1000.txt.gz"
    lines = list(read_lines(path))
    lists = [lines[first : first + 1000] for first in range(0, len(lines), 1000)]

    def rate(utility: str) -> float:
        return len(lists) * 1e6 / cpu_seconds(lambda: wfstmt.decode_mbr(path, candidates=1000, utility=utility, jobs=1))

    chrf = rate("chrf")
    exact = 4 * 50_000 / cpu_seconds(lambda: fastchrf.pairwise_chrf([one[:50] for one in lists[::5]], lists[::5]), 1)
    yield row("Exact chrF MBR, N = 1,000", chrf, "fastchrf, exact", exact)
    yield row(
        "The same",
        chrf,
        "fastchrf, approximate",
        len(lists) * 1e6 / cpu_seconds(lambda: fastchrf.aggregate_chrf(lists, lists), 1),
    )
    for name, peer, size in (("bleu", sacrebleu.BLEU(effective_order=True), 20), ("ter", sacrebleu.TER(), 6)):
        pairs = [pair for one in lists for pair in product(one[:size], one[size : 2 * size])]
        began = time.process_time()
        for hypothesis, reference in pairs:
            peer.sentence_score(hypothesis, [reference])
        theirs = len(pairs) / (time.process_time() - began)
        some = [list(dict.fromkeys(one))[:60] for one in lists]
        if name == "bleu":
            yield row("Exact BLEU MBR, N = 1,000", rate(name), "sacrebleu", theirs)
        else:
            seconds = cpu_seconds(lambda some=some: wfstmt.decode_mbr(some, utility="ter", jobs=1), 2)  # type: ignore[misc]
            yield row(
                "Exact TER MBR, 60 of each list", sum(len(one) ** 2 for one in some) / seconds, "sacrebleu", theirs
            )
    source, target = (list(islice(read_lines(DATA / f"parallel/ar-en/tico19.{side}"), 2000)) for side in ("ar", "en"))
    corpus = [AlignedSent(t.split(), s.split()) for s, t in zip(source, target, strict=True)]
    ours = cpu_seconds(lambda: wfstmt.train_model1(source, target, SCRATCH / "model1", tokenized=True, jobs=1))
    theirs = cpu_seconds(lambda: [IBMModel1(one, 5) for one in (corpus, [pair.invert() for pair in corpus])], 1)
    yield row("Model 1, both directions, 5 iterations", 2000 / ours, "NLTK", 2000 / theirs, "sentences/s")
    if shutil.which("sctk"):
        yield row("Combining 12 systems, 300 segments, with start-up", *_combination_rates(), "segments/s")


def _combination_rates() -> tuple[float, str, float]:
    """rover's memory grows by gigabytes over a few hundred segments, so it gets ten at a time."""
    files, size, theirs = systems("wmt22-zh-en", "test"), 300, 0.0
    for first in range(1, size, 10):
        for file in files:
            wfstmt.convert(list(read_lines(file))[first - 1 : first + 9], "ctm", output=SCRATCH / f"{file.stem}.ctm")
        flags = [part for file in files for part in ("-h", f"{file.stem}.ctm", "ctm")]
        theirs += command(*flags, "-o", "rover.ctm", "-m", "meth1", "-s", "-f", 0, program=("sctk", "rover")).cpu
    ours = min(command("combine", *files, "--range", f"1:{size}", "--jobs", 1).cpu for _ in range(2))
    return size / ours, "SCTK `rover`", size / theirs
