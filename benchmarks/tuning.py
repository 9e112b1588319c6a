"""What MERT and then MBR gain on Moses's lists. Run as `python -m benchmarks.tuning`."""

from collections.abc import Callable, Iterator
from typing import Any

import wfstmt
from benchmarks.harness import DATA, table

FOLDER = DATA / "nbest/moses-en-sw"
LISTS, REFERENCE, HALVES = FOLDER / "run7.best100.out.gz", FOLDER / "reference.sw", ((1, 500), (501, 999))


def rows() -> Iterator[list[str]]:
    def row(name: str, decode: Callable[..., list[str]], weights: Any) -> list[str]:
        outputs = decode(LISTS, weights=weights)
        return [
            name,
            *(f"{wfstmt.score([outputs], REFERENCE, metrics=['bleu'], range=half)[0].value:.2f}" for half in HALVES),
        ]

    moses = wfstmt.Weights.read(FOLDER / "run7.dense")
    equal = wfstmt.Weights(dict.fromkeys(moses.features, 1.0))
    yield row("Equal weights", wfstmt.rescore, equal)
    yield row("Moses's weights, tuned on all 999", wfstmt.rescore, moses)
    for optimizer in ("expected", "mert"):
        tuned = wfstmt.tune_rescore(LISTS, REFERENCE, weights=equal, range=HALVES[0], optimizer=optimizer)
        yield row(f"`--optimizer {optimizer}`", wfstmt.rescore, tuned)
    for name, utility in (("N-best", "bleu"), ("lattice", "linear")):
        mbr = wfstmt.tune_mbr(LISTS, REFERENCE, weights=tuned, range=HALVES[0], utility=utility)
        yield row(f"MERT, then tuned {name} MBR", wfstmt.decode_mbr, mbr)


if __name__ == "__main__":
    table("BLEU", ["Weights", "Lines 1-500, tuned on", "Lines 501-999"], rows())
