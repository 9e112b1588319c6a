"""Word confidence on three kinds of evidence. Run as `python -m benchmarks.confidence`."""

from collections.abc import Iterator
from typing import Any

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

import wfstmt
from benchmarks.harness import DATA, SCRATCH, systems, table
from wfstmt.confidence.evaluation import Evaluation
from wfstmt.confidence.tags import TAGGINGS
from wfstmt.files import PathLike, read_lines

HEADER = ["Tags", "Method", "AROC", "CER", "Baseline", "Reduction", "MCC", "Calibration error"]


def row(tagging: str, method: str, found: Evaluation) -> list[str]:
    rates = (f"{rate:.1%}" for rate in (found.cer, found.baseline, found.reduction))
    return [tagging.upper(), method, f"{found.aroc:.3f}", *rates, f"{found.mcc:.2f}", f"{found.calibration_error:.3f}"]


def tokens(path: PathLike) -> list[str]:
    return list(map(Tokenizer13a(), read_lines(path)))


def wmt22() -> Iterator[list[str]]:
    """The paper's method gets its Model 1 feature, from the parallel text. Ours has only the systems' outputs."""
    source, target = (sorted(DATA.glob(f"parallel/zh-en/*.{side}*")) for side in ("zh", "en"))
    wfstmt.train_model1(source, target, SCRATCH / "model1", lowercase=True)

    def task(split: str, classifier: str) -> dict[str, Any]:
        evidence = {file.stem: tokens(file) for file in systems("wmt22-zh-en", split)}
        folder = DATA / "systems/wmt22-zh-en" / split
        model1 = {"model1": SCRATCH / "model1", "source": folder / "source.txt"} if classifier == "bayes" else {}
        hypothesis = evidence.pop("Online-B")
        references = tokens(folder / "reference.txt")
        return {"hypothesis": hypothesis, "evidence": evidence, "references": references, "tokenized": True, **model1}

    for tagging in TAGGINGS:
        for classifier in ("bayes", "network"):
            wfstmt.train_confidence(
                model=SCRATCH / "model", tagging=tagging, classifier=classifier, **task("tune", classifier)
            )
            yield row(
                tagging,
                classifier,
                wfstmt.evaluate_confidence(model=SCRATCH / "model", **task("test", classifier))["model"],
            )


def cross_validated(variants: dict[str, dict[str, Any]], **task: Any) -> Iterator[list[str]]:
    for tagging in TAGGINGS:
        for variant, arguments in variants.items():
            found = wfstmt.evaluate_confidence(tagging=tagging, tokenized=True, **task, **arguments)
            yield from (row(tagging, f"{name}{variant}", found[name]) for name in ("bayes", "network"))


def main() -> None:
    table("wmt22-zh-en", HEADER, wmt22())
    lists, lattices = DATA / "nbest/moses-en-sw", DATA / "hifst/lmert"
    evidence = lists / "run7.best100.out.gz"
    table(
        "moses-en-sw",
        HEADER,
        cross_validated({"": {}}, hypothesis=evidence, evidence=[evidence], references=lists / "reference.sw"),
    )
    best = wfstmt.rescore(lattices / "VECFEA", weights=lattices / "params.0", lattices=SCRATCH / "lattices")
    task = {
        "hypothesis": best,
        "evidence": [SCRATCH / "lattices"],
        "references": list(read_lines(lattices / "refs"))[:99],
    }
    table("hifst/lmert", HEADER, cross_validated({", 1,000 best": {"nbest": 1000}, ", lattices": {}}, **task))


if __name__ == "__main__":
    main()
