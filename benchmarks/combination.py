"""Combination's quality on six sets: tuned on tune/, scored on test/. Run as `python -m benchmarks.combination`."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import wfstmt
from benchmarks.harness import DATA, MONOLINGUAL, SCRATCH, systems, table
from wfstmt.combination.surface import is_unpaired, repeats
from wfstmt.files import read_lines

SETS = ("wmt21-zh-en", "wmt22-zh-en", "iwslt17-zh-en", "iwslt17-ar-en", "flores-ar-en", "wmt21-en-zh")


def outputs(name: str, lm: Path) -> dict[str, list[str]]:
    references = DATA / "systems" / name / "tune/reference.txt"
    test = systems(name, "test")
    weights = wfstmt.tune_combine(systems(name, "tune"), references)
    ranked = [test[index] for index in np.argsort(weights.signature["scores"])[::-1]]
    found = {
        "best": list(read_lines(ranked[0])),
        "untuned": wfstmt.combine(test),
        "ranked": wfstmt.combine(ranked, ranked=True),
        "tuned": wfstmt.combine(test, weights=weights),
    }
    if name.endswith("-en"):
        weights = wfstmt.tune_combine(systems(name, "tune"), references, lm=lm, method="network")
    return found | {"with lm": wfstmt.combine(test, weights=weights, lm=lm) if name.endswith("-en") else found["tuned"]}


def main(keep: Path) -> None:
    wfstmt.train_lm(MONOLINGUAL, SCRATCH / "lm", lowercase=True)
    found = {name: outputs(name, SCRATCH / "lm") for name in SETS}
    for name, own in found.items():
        for kind in ("best", "tuned"):
            (keep / f"{name}.{kind}").write_text("\n".join(own[kind]) + "\n")

    def scores() -> Iterator[list[str]]:
        rows = {}
        for name, own in found.items():
            values = wfstmt.score(own, DATA / "systems" / name / "test/reference.txt", metrics=["bleu", "chrf"])
            rows[name] = np.reshape([one.value for one in values], (-1, 2))
        rows["mean"] = np.mean(list(rows.values()), axis=0)
        return ([name, *(f"{bleu:.2f} / {chrf:.2f}" for bleu, chrf in row)] for name, row in rows.items())

    def damage(lines: list[str]) -> list[int]:
        return np.sum([[is_unpaired(line), *repeats(line)] for line in lines], axis=0).tolist()

    table("BLEU / chrF", ["Set", "Best system", "Untuned", "`--ranked`", "Tuned", "Tuned with `--lm`"], scores())
    table(
        "Lines with a fault: the best system's / the tuned combination's",
        ["Set", "Unpaired quotes or brackets", "Stutter", "3 words twice", "4 words twice"],
        ([name, *map("{} / {}".format, damage(own["best"]), damage(own["tuned"]))] for name, own in found.items()),
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else SCRATCH)
