"""`read` and `convert`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from wfstmt.errors import UsageError, log
from wfstmt.files import STANDARD_STREAM
from wfstmt.formats import ctm, htk, jsonl, moses, openfst_text, plf
from wfstmt.formats.opening import Source, open_input
from wfstmt.job import Job, Result, Side
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.segment import Segment, as_lattice, as_list, best_text
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.weights import Weights

_LIST_WRITERS = {"nbest": moses.write, "jsonl": jsonl.write, "ctm": ctm.write}
_LATTICE_WRITERS = {"fst-text": openfst_text.write, "htk": htk.write, "plf": plf.write}
_LIST_SIZE = 100


def read(input: Source, **options: Any) -> Iterator[Segment]:
    """Each segment of any input, as a `Lattice` or an `NBest`, under the weights if there are any."""
    settings = Options(**options)
    job = Job([open_input(input, settings)], settings)
    weights = Weights.from_options(settings)
    return map(weights.weigh, job.readable()) if weights.given else job.readable()


def convert(input: Source, to: str, *, nbest: int | None = None, **options: Any) -> None:
    """Write an input to `output` in another format, and log what that format cannot hold.

    Args:
        to: `fst` (a folder of OpenFst binaries), `fst-text`, `nbest`, `jsonl`, `htk`, `plf`, `ctm` or `text`.
        nbest: The hypotheses to keep. By default all of a list, and 100 of a lattice where it must become one.
        input, options: As for `rescore`.
    """
    check_choice("the format", to, ("fst", "text", *_LIST_WRITERS, *_LATTICE_WRITERS))
    check_positive(nbest=nbest)
    settings = Options(**options)
    if not settings.output or (to == "fst" and settings.output == STANDARD_STREAM):
        raise UsageError("name the output; for `fst`, it is a folder")
    path = settings.output
    settings = replace(settings, output=None, lattices=settings.output if to == "fst" else None)
    job = Job([open_input(input, settings)], settings, settings=[nbest])
    weights = Weights.from_options(settings)

    def stage(position: int, segments: list[Segment]) -> Result:
        segment = segments[0]
        if weights.given or nbest or isinstance(segment, Lattice) or to not in ("nbest", "jsonl", "fst"):
            segment = weights.weigh(segment)
        written = as_list(segment, nbest, _LIST_SIZE) if nbest or to in _LIST_WRITERS else segment
        if to in _LIST_WRITERS:
            record = _LIST_WRITERS[to](position, as_list(written, None))
        elif to in _LATTICE_WRITERS:
            record = _LATTICE_WRITERS[to](position, as_lattice(written, Tokenizer(settings.tokenized)))
        else:
            record = best_text(written).replace("\n", " ") + "\n"
        return Result("", written, records={to: record}, tallies=_losses(segment, written, to))

    job.run(stage, {to: Side(None if to == "fst" else path)}, weights.given, instead="")
    for loss, segments in job.tallies.items():
        if segments:
            log.warning(f"{to} does not hold {loss} ({segments:,} segments)")


def _losses(segment: Segment, written: Segment, to: str) -> dict[str, bool]:
    is_lattice = isinstance(segment, Lattice)
    is_single = to in ("text", "ctm")
    return {
        "scores, or any hypothesis but the best": is_single and (is_lattice or len(segment.cost) > 1),
        "a lattice's paths beyond the best few; see --nbest": is_lattice and not is_single and written is not segment,
        "features, only their total": to in _LATTICE_WRITERS and len(segment.columns) > 1,
        "the spacing between tokens": to in _LATTICE_WRITERS
        and (not isinstance(written, Lattice) or written.form is not None),
    }
