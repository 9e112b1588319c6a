"""The lecture's steps: a tuned first pass, rescoring, MBR, and combination."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import wfstmt
from recipes.experiment import Experiment, Pair

_METHODS = ("rover", "conmbr", "nbest", "lmbr", "network")
# In nats of the language models. Keeping each path's best segmentation is slow on wider lattices.
_SEGMENTATION_BEAM = 8


@dataclass(frozen=True)
class System:
    """Each rung's output, and the lattices after the last rescoring."""

    outputs: dict[str, Pair]
    lattices: Pair

    @property
    def final(self) -> Pair:
        return self.outputs["+MBR"]


def train(experiment: Experiment, name: str, source: Path, target: Path) -> Path:
    return experiment.step(f"{name}/model", lambda path: wfstmt.train_translator(source, target, path, tokenized=True))


def climb(experiment: Experiment, name: str, model: Path, sources: Pair, system: str) -> System:
    """Each rung is tuned on the tuning split's lattices from the rung before."""
    lm, psm = experiment.english_models
    outputs, inputs = {}, sources
    rungs: list[tuple[str, Callable[..., Any], Callable[..., Any], dict[str, Any]]] = [
        ("first pass", wfstmt.tune_translate, wfstmt.translate, {"model": model, "system": system}),
        ("+5-gram", wfstmt.tune_rescore, wfstmt.rescore, {"lm": lm}),
        ("+segmentation", wfstmt.tune_rescore, wfstmt.rescore, {"psm": psm}),
        ("+MBR", wfstmt.tune_mbr, wfstmt.decode_mbr, {}),
    ]
    for rung, tune, apply, arguments in rungs:
        tuning = partial(tune, optimizer="expected") if tune is wfstmt.tune_rescore else tune
        if "psm" in arguments:
            weights = wfstmt.Weights.read(experiment.work / f"{name}/5-gram.toml").features
            arguments["prune"] = _SEGMENTATION_BEAM * (abs(weights.get("lm", 1.0)) + abs(weights.get("first.lm", 1.0)))
        stem = f"{name}/{rung.strip('+').replace(' ', '-').lower()}"
        outputs[rung], lattices = _tuned(
            experiment, stem, tuning, apply, inputs, bool(arguments), tokenized=True, **arguments
        )
        inputs = lattices if arguments else inputs
    return System(outputs, inputs)


def combinations(experiment: Experiment, systems: Mapping[str, System]) -> dict[str, Pair]:
    """The system that is best on the tuning split, then the combinations of all the systems' lattices."""
    finals = {name: system.final["tune"] for name, system in systems.items()}
    best = _best(experiment, finals, lowercase=True)
    inputs = {split: {name: one.lattices[split] for name, one in systems.items()} for split in ("tune", "test")}
    rows = {f"best system ({best})": systems[best].final}
    for title, arguments in {
        "N-best MBR": {"method": "nbest", "nbest": 300},
        "lattice MBR": {"method": "lmbr"},
    }.items():
        stem = f"combination/{arguments['method']}"
        rows[title] = _tuned(
            experiment, stem, wfstmt.tune_combine, wfstmt.combine, inputs, False, tokenized=True, **arguments
        )[0]
    return rows


def real_systems(experiment: Experiment) -> None:
    """The table of each method on the test set's own systems, with case."""
    inputs = {
        split: {f.stem: f for f in sorted(experiment.split_folder(split).glob("systems/*"))}
        for split in ("tune", "test")
    }
    if len(inputs["tune"]) < 2:
        return
    best = _best(experiment, inputs["tune"], lowercase=False)
    rows = {f"best system ({best})": {split: files[best] for split, files in inputs.items()}}
    for method in _METHODS:
        stem = f"real/{method}"
        rows[method] = _tuned(
            experiment, stem, wfstmt.tune_combine, wfstmt.combine, inputs, False, False, method=method
        )[0]
    experiment.table(f"The real systems of {experiment.test_set}, combined (cased BLEU)", rows, lowercase=False)


def _best(experiment: Experiment, outputs: Mapping[str, Path], lowercase: bool) -> str:
    scores = wfstmt.score(outputs, experiment.references("tune"), metrics=["bleu"], lowercase=lowercase)
    return max(scores, key=lambda score: score.value).system


def _tuned(
    experiment: Experiment,
    stem: str,
    tune: Callable[..., Any],
    apply: Callable[..., Any],
    inputs: Mapping[str, Any],
    keeps_lattices: bool,
    lowercase: bool = True,
    **arguments: Any,
) -> tuple[Pair, Pair]:
    """Tune on one split and apply to both. Returns the outputs, and where the lattices are if they are kept."""
    references = experiment.references("tune")
    lattices = {s: experiment.work / f"{stem}.{s}.lattices" for s in inputs}
    weights = experiment.step(
        f"{stem}.toml",
        lambda path: tune(inputs["tune"], references=references, lowercase=lowercase, output=path, **arguments),
    )

    def run(split: str, path: Path) -> None:
        apply(
            inputs[split],
            weights=weights,
            output=path,
            lattices=lattices[split] if keeps_lattices else None,
            **arguments,
        )

    return experiment.each_split(stem, run), lattices
