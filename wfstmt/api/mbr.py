"""`decode_mbr`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any

from wfstmt.api.arguments import as_sources, language_of
from wfstmt.api.own_confidence import with_confidence
from wfstmt.errors import DataError, UsageError, log
from wfstmt.files import PathLike
from wfstmt.formats.input import Input
from wfstmt.formats.opening import Source, open_input
from wfstmt.job import Job, Result, Side
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.mbr.decoder import POSTERIORS, RANKING, MbrDecoder
from wfstmt.mbr.lattices import LinearBleu
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.weights import Weights

UTILITIES = ("linear", "bleu", "chrf", "chrf++", "ter")


def decode_mbr(
    input: Source,
    *,
    evidence: Source | Sequence[Source] | None = None,
    utility: str | Callable[[str, str], float] | None = None,
    scale: float | None = None,
    precision: float | None = None,
    ratio: float | None = None,
    word_penalty: float | None = None,
    prune: float | None = None,
    nbest: int | None = None,
    duplicates: str = "sum",
    posteriors: PathLike | None = None,
    ranking: PathLike | None = None,
    confidence: PathLike | None = None,
    **options: Any,
) -> list[str]:
    """Return each segment's hypothesis of the highest expected gain.

    Args:
        input: The hypotheses, and also the evidence unless that is given: a path, or the segments themselves.
        evidence: Separate lattices, lists or pseudo-references. Several count equally.
        utility: `linear` for lattice MBR; or `bleu`, `chrf`, `chrf++`, `ter` or a function of a hypothesis and
            a pseudo-reference, for exact N-best MBR. By default lattices get `linear`, and lists `bleu`.
        scale: Multiplies the scores before they become posteriors. By default it suits each segment's scores.
        precision, ratio: Linear BLEU's p and r.
        word_penalty: Taken from linear BLEU's gain for each word, so a positive one shortens.
        prune: A beam on the unscaled costs.
        nbest: Use only the best so many; for N-best MBR on lattices, 1,000 by default.
        duplicates: Whether paths with the same words `sum` their probabilities, or only the best (`max`) counts.
        posteriors: A file for the n-gram posteriors: segment, n-gram and posterior, between tabs.
        ranking: A file for the hypotheses by expected gain, as an N-best list.
        confidence: A file for the confidence of each output word, as JSON Lines.
        options: See `Options`.
    """
    settings = Options(**options)
    chosen = MbrSettings(utility, scale, precision, ratio, word_penalty, prune, nbest, duplicates)
    job, weights, chosen = prepare_mbr(input, evidence, chosen, settings)
    sides = {POSTERIORS: Side(posteriors), RANKING: Side(ranking), "confidence": Side(confidence)}
    decoder = chosen.decoder(job, frozenset(name for name, side in sides.items() if side.path))

    def stage(position: int, segments: list[Segment]) -> Result:
        witnesses, hypotheses = split_evidence(segments, weights)
        scales = [chosen.scale] * len(witnesses)
        result = decoder.decode(position, witnesses, scales, [1.0] * len(witnesses), hypotheses)
        result.tallies = {"choices": len(segments[0].cost) > 1}
        return with_confidence(result, witnesses, settings, scales) if confidence else result

    lines = job.run(stage, sides)
    if job.positions and not job.tallies["choices"]:
        log.warning("no segment has two hypotheses to choose from; for samples, give --candidates N or a list of lists")
    return lines


@dataclass(frozen=True)
class MbrSettings:
    """The arguments of `decode_mbr` that a weights file can hold. None is the default."""

    utility: str | Callable[[str, str], float] | None = None
    scale: float | None = None
    precision: float | None = None
    ratio: float | None = None
    word_penalty: float | None = None
    prune: float | None = None
    nbest: int | None = None
    duplicates: str = "sum"

    def over(self, stored: Any) -> "MbrSettings":
        """These settings, with those of a weights file where they are at their defaults."""
        defaults = {field.name: field.default for field in fields(self)}
        for name, value in stored.items():
            if name not in defaults or not isinstance(value, str if name in ("utility", "duplicates") else int | float):
                raise DataError(f"the weights file has {name} = {value!r}, which is no setting of MBR")
        return replace(self, **{name: v for name, v in stored.items() if getattr(self, name) == defaults[name]})

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if isinstance(value, str | int | float)}

    def decoder(self, job: Job, records: frozenset[str] = frozenset()) -> MbrDecoder:
        gain = {name: value for name, value in self.given.items() if name in ("precision", "ratio", "word_penalty")}
        utility: Any = self.utility
        if utility is None:
            asks_lattices = gain or POSTERIORS in records or job.options.engine == "fst" or job.options.save_fsts
            is_list = self.nbest or all(isinstance(first, NBest) for first in islice(job.readable(), 1))
            utility = "bleu" if is_list and not asks_lattices else "linear"
        if utility != "linear" and gain:
            raise UsageError(f"{next(iter(gain))} belongs to lattice MBR, whose utility is `linear`")
        if isinstance(utility, str):
            from wfstmt.metrics.choice import metric_named

            check_choice("the utility", utility, UTILITIES)
            utility = None if utility == "linear" else metric_named(utility, language_of(job))
        return MbrDecoder(job.options, utility, LinearBleu(**gain), self.nbest, self.prune, self.duplicates, records)


def prepare_mbr(
    input: Source, evidence: Any, settings: MbrSettings, options: Options, after: Sequence[Input] = ()
) -> tuple[Job, Weights, MbrSettings]:
    weights = Weights.from_options(options)
    settings = settings.over(weights.settings.get("mbr", {}))
    check_positive(scale=settings.scale or None)
    inputs = [open_input(one, options) for one in [input, *as_sources(evidence)]]
    job = Job([*inputs, *after], options, settings=list(vars(settings).values()))
    if job.positions:
        weights.check_names(job.readable(min(1, len(inputs) - 1)))
    return job, weights, settings


def split_evidence(segments: Sequence[Segment], weights: Weights) -> tuple[list[Segment], Segment | None]:
    """The weighed evidence, and the hypotheses if they are separate."""
    return [weights.weigh(one) for one in segments[1:] or segments], segments[0] if segments[1:] else None
