"""`describe` and `draw`."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wfstmt.api.arguments import Systems, open_systems
from wfstmt.errors import DataError, UsageError
from wfstmt.files import PathLike, open_binary, whole_file
from wfstmt.formats.opening import Source, open_inputs
from wfstmt.job import Job
from wfstmt.lattice.drawing import Drawing
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.paths import distances
from wfstmt.lattice.pruning import prune as pruned
from wfstmt.lattice.segment import as_list, best_text
from wfstmt.options import Options, check_positive
from wfstmt.stored import StoredModel, is_model
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.weights import Weights

_MOST_FAULTS = 20


def describe(input: Source, **options: Any) -> dict[str, Any]:
    """What an input or a model is. An input with bad segments also has `faults`."""
    settings = replace(Options(**options), keep_going=True)
    if isinstance(input, str | os.PathLike) and (model := _describe_model(input)):
        return model
    inputs = open_inputs(input, settings)
    job, faults = Job(inputs[:1], settings), []
    sizes: Counter[str] = Counter()
    features: dict[str, None] = {}
    for position in job.positions:
        try:
            segment = inputs[0].fetch(position).load()
        except DataError as error:
            faults.append(f"segment {position + 1}: {error}")
            if len(faults) == _MOST_FAULTS:
                faults.append("and perhaps more: the rest was not read")
                break
            continue
        features.update(dict.fromkeys(segment.columns))
        words = len(best_text(segment).split())
        sizes.update(
            {"words in the best paths": words, "empty best paths": not words, "with no total": not segment.scored}
        )
        if isinstance(segment, Lattice):
            paths = -distances(segment, np.zeros(segment.arcs), summed=True)[-1] / np.log(10)
            sizes.update({"states": segment.states, "arcs": segment.arcs})
            sizes["most paths (log10)"] = max(sizes["most paths (log10)"], round(paths))
        else:
            sizes.update({"hypotheses": len(segment), "distinct hypotheses": len(set(segment.texts))})
    described: dict[str, Any] = {"format": inputs[0].format, "segments": len(job.positions), **+sizes}
    if sizes["arcs"]:
        described["density (arcs a word)"] = round(sizes["arcs"] / max(sizes["words in the best paths"], 1), 1)
    described |= {"features": list(features)} | ({"systems": [one.name for one in inputs]} if inputs[1:] else {})
    return described | ({"faults": faults} if faults else {})


def draw(
    inputs: Systems, *, segment: int = 1, scale: float | None = None, prune: float | None = None, **options: Any
) -> Drawing:
    """A picture of one segment: a lattice, or the confusion network of several systems or of a list.

    It shows itself in a notebook. An `output` gets SVG if its name ends in `.svg`, and DOT otherwise.
    """
    check_positive(segment=segment, scale=scale)
    if prune is not None and not prune >= 0:
        raise UsageError("the pruning beam must be 0 or more")
    settings = replace(Options(**options), range=(segment, segment))
    job = Job(open_systems(inputs, settings), settings)
    weights = Weights.from_options(settings)
    job.protect_inputs()
    (segments,) = job.map(lambda _, loaded: list(map(weights.weigh, loaded)))
    if len(segments) == 1 and isinstance(segments[0], Lattice):
        lattice = segments[0]
    else:
        from wfstmt.combination.ballot import Ballot
        from wfstmt.combination.voting import Election

        ballot = Ballot([as_list(one, 10) for one in segments], [scale] * len(segments), Tokenizer(settings.tokenized))
        equal = np.full(len(segments), 1 / len(segments))
        lattice = Election(ballot).networks(equal)[0].lattice(ballot.shares @ equal)
        scale = 1.0
    drawing = Drawing.of(lattice if prune is None else pruned(lattice, prune), scale)
    if settings.output:
        with whole_file(settings.output) as stream:
            stream.write((drawing.svg() if Path(settings.output).suffix == ".svg" else drawing.dot).encode())
    return drawing


def _describe_model(path: PathLike) -> dict[str, Any] | None:
    if is_model(path):
        manifest = dict(StoredModel(path).manifest)
        arrays = manifest.pop("arrays")
        size = sum(file.stat().st_size for file in Path(path).rglob("*") if file.is_file())
        counted = {name.replace(".ids", " vocabulary"): n for name, (_, n) in arrays.items() if name.endswith(".ids")}
        return {"model": manifest.pop("kind"), **manifest, **counted, "megabytes": round(size / 1e6, 1)}
    if not Path(path).is_file():
        return None
    with open_binary(path) as stream:
        head = stream.read(2048)
    if head.startswith(b'{"kind": "confidence"'):
        from wfstmt.confidence.model import ConfidenceModel

        model = ConfidenceModel.read(path)
        classifier = type(model.classifier).__name__
        return {"model": "confidence", "classifier": classifier, "features": len(model.used), **model.settings}
    if head.startswith(b"version = ") and b"[signature]" in head:
        weights = Weights.read(path)
        return {"model": "weights", **weights.signature, **weights.features}
    if head.startswith(b"mmap lm") or b"\\data\\" in head.split():
        from wfstmt.rescoring.kenlm_model import KenLM

        return {"model": "KenLM" if head.startswith(b"mmap") else "ARPA", "order": KenLM(path).order}
    return None
