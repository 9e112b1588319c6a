"""The lecture's steps: a tuned first pass, rescoring, MBR, and combination."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import wfstmt
from recipes.experiment import SPLITS, Experiment, Pair

_METHODS = ("rover", "conmbr", "nbest", "lmbr", "network")
# In nats of the language models. Keeping each path's best segmentation makes wider lattices many times larger.
_SEGMENTATION_BEAM = 8


class Stage(NamedTuple):
    tune: Callable[..., Any]
    run: Callable[..., Any]
    writes_lattices: bool = False


_TRANSLATE = Stage(wfstmt.tune_translate, wfstmt.translate, True)
# On held-out tuning lines, the smooth optimum does as well as MERT from it, in a third of the time.
_RESCORE = Stage(partial(wfstmt.tune_rescore, optimizer="expected"), wfstmt.rescore, True)
_MBR = Stage(wfstmt.tune_mbr, wfstmt.decode_mbr)
_COMBINE = Stage(wfstmt.tune_combine, wfstmt.combine)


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

    def rung(stem: str, stage: Stage, inputs: Pair, **arguments: Any) -> Pair:
        return _tuned(experiment, f"{name}/{stem}", stage, inputs, tokenized=True, **arguments)

    def lattices(stem: str) -> Pair:
        return _lattices(experiment, f"{name}/{stem}")

    lm, psm = experiment.english_models
    outputs = {"first pass": rung("first-pass", _TRANSLATE, sources, model=model, system=system)}
    outputs["+5-gram"] = rung("5-gram", _RESCORE, lattices("first-pass"), lm=lm)
    weights = wfstmt.Weights.read(experiment.work / f"{name}/5-gram.toml").features
    beam = _SEGMENTATION_BEAM * (abs(weights.get("lm", 1.0)) + abs(weights.get("first.lm", 1.0)))
    outputs["+segmentation"] = rung("segmentation", _RESCORE, lattices("5-gram"), psm=psm, prune=beam)
    outputs["+MBR"] = rung("mbr", _MBR, lattices("segmentation"))
    return System(outputs, lattices("segmentation"))


def combinations(experiment: Experiment, systems: Mapping[str, System]) -> dict[str, Pair]:
    """The system that is best on the tuning split, then the combinations of all the systems' lattices."""
    best = _best(experiment, {name: system.final["tune"] for name, system in systems.items()}, lowercase=True)
    inputs = {split: {name: one.lattices[split] for name, one in systems.items()} for split in SPLITS}

    def combined(method: str, **arguments: Any) -> Pair:
        return _tuned(experiment, f"combination/{method}", _COMBINE, inputs, tokenized=True, method=method, **arguments)

    return {
        f"best system ({best})": systems[best].final,
        "N-best MBR": combined("nbest", nbest=300),
        "lattice MBR": combined("lmbr"),
    }


def real_systems(experiment: Experiment) -> None:
    """The table of each method on the test set's own systems, with case."""
    inputs = {split: {f.stem: f for f in sorted(experiment.split_folder(split).glob("systems/*"))} for split in SPLITS}
    if len(inputs["tune"]) < 2:
        return
    best = _best(experiment, inputs["tune"], lowercase=False)
    rows = {f"best system ({best})": {split: files[best] for split, files in inputs.items()}}
    for method in _METHODS:
        rows[method] = _tuned(experiment, f"real/{method}", _COMBINE, inputs, lowercase=False, method=method)
    experiment.table(f"The real systems of {experiment.test_set}, combined (cased BLEU)", rows, lowercase=False)


def _best(experiment: Experiment, outputs: Mapping[str, Path], lowercase: bool) -> str:
    scores = wfstmt.score(outputs, experiment.references("tune"), metrics=["bleu"], lowercase=lowercase)
    return max(scores, key=lambda score: score.value).system


def _lattices(experiment: Experiment, stem: str) -> Pair:
    return {split: experiment.work / f"{stem}.{split}.lattices" for split in SPLITS}


def _tuned(
    experiment: Experiment, stem: str, stage: Stage, inputs: Mapping[str, Any], lowercase: bool = True, **arguments: Any
) -> Pair:
    """Tune on one split, and return the outputs for both."""

    def tune(path: Path) -> None:
        references = experiment.references("tune")
        stage.tune(inputs["tune"], references=references, lowercase=lowercase, output=path, **arguments)

    def run(split: str, path: Path) -> None:
        lattices = _lattices(experiment, stem)[split] if stage.writes_lattices else None
        stage.run(inputs[split], weights=weights, output=path, lattices=lattices, **arguments)

    weights = experiment.step(f"{stem}.toml", tune)
    return experiment.each_split(stem, run)
