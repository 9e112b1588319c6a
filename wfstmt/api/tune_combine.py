"""`tune_combine`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from wfstmt import runner
from wfstmt.api.arguments import Systems, open_references, split_arguments, take_arguments
from wfstmt.api.combine import Choices, Setup, decoder_for, make_combiner
from wfstmt.api.judge import Judge
from wfstmt.api.mbr import MbrSettings
from wfstmt.arrays import Floats
from wfstmt.combination.agreement import Examples
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.combiner import METHODS
from wfstmt.combination.voting import VOTING, Election, consensus
from wfstmt.errors import DataError
from wfstmt.formats.opening import Source
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, best_text, default_scale
from wfstmt.metrics.bleu import MATCHES, TOTALS
from wfstmt.rescoring.model import Context
from wfstmt.tuning.posteriors import FOLDS, learn_posteriors
from wfstmt.tuning.selection import select, tune_choice
from wfstmt.tuning.trials import Trial, coarse_gains, nearby_gains, outputs_of, precision_and_ratio
from wfstmt.tuning.tuning_set import ListSet
from wfstmt.weights import Weights

# A system's weight is exp(sharpness × its score).
_SHARPNESS, _NETWORK_SHARPNESS = (0.0, 0.1, 0.2, 0.4, 0.8, 1.6), 0.5
_WORD_GAIN = -0.6
# Where the choice among candidates starts. A change must earn something, since small ones often read worse.
_CHOICE = {"gain": 1.0, "words": _WORD_GAIN, "changed": -0.2}
# Searching each system's own weight and scale takes trials in proportion to the systems.
_FEW_SYSTEMS = 6


def tune_combine(
    systems: Systems,
    references: Source | Sequence[Source],
    *,
    metric: str = "bleu",
    lowercase: bool = False,
    **arguments: Any,
) -> Weights:
    """Choose the method, unless it is given, and the weights for `combine`, by cross-validation.

    Where no method beats the best system on held-out lines, the weights select that system. The signature has
    each system's score and each method's held-out gain. The arguments are as for `combine` and `tune_rescore`.
    """
    choices, rest = split_arguments(Choices, arguments)
    texts = open_references(references, take_arguments(MbrSettings, rest)[1])
    setup = Setup.of(systems, choices, rest, texts)
    judge = Judge(setup.job, len(texts), metric, lowercase)
    if len(setup.job.positions) < FOLDS:
        raise DataError(f"cross-validation needs at least {FOLDS} segments")
    tuner = _Tuner(setup, judge)
    found = tuner.tune([choices.method] if choices.method else METHODS)
    best = int(tuner.gains.argmax())
    names = setup.combiner.redecoder.names
    sign = judge.metric.sign
    chosen = max(found, key=lambda method: found[method].held_out)
    outcome = found[chosen]
    if not choices.method and outcome.held_out <= tuner.gains[best]:
        chosen = f"{names[best]} alone"
        outcome = _Outcome(tuner.gains[best], {"method": "network"}, np.eye(len(names))[best])
    combine = {"systems": list(names), "weights": outcome.weights.tolist(), "tokenized": setup.job.options.tokenized}
    combine |= ({"skeleton": choices.skeleton} if choices.skeleton else {}) | outcome.settings
    weights = replace(setup.own_weights, settings={"mbr": (outcome.mbr or setup.mbr).given, "combine": combine})
    held_out = {method: round(one.held_out - float(tuner.gains[best]), 4) for method, one in found.items()}
    notes = {"chosen": chosen, "scores": (sign * tuner.gains).tolist(), "held_out_gains": held_out}
    return judge.finish(weights, "combine", sign * tuner.gains[best], tuner.replay(weights), **notes)


@dataclass(frozen=True)
class _Outcome:
    held_out: float
    settings: dict[str, Any]
    weights: Floats
    mbr: MbrSettings | None = None


class _Tuner:
    def __init__(self, setup: Setup, judge: Judge) -> None:
        self.setup, self.judge, self.combiner = setup, judge, setup.combiner

        def first_pass(_: int, segments: list[Segment]) -> tuple[Floats, Floats, list[float], bool]:
            systems, lines = setup.split(segments)[0], judge.references(segments)
            texts = list(map(best_text, systems))
            statistics = judge.metric.statistics(texts, lines), judge.bleu.statistics(texts, lines)
            return *statistics, list(map(default_scale, systems)), any(one.cost.any() for one in systems)

        own, bleu, scales, are_scored = zip(*setup.job.map(first_pass), strict=True)
        self.gains = judge.metric.gains(np.sum(own, axis=0))
        self.scales = np.median(scales, axis=0)
        self.is_scored = any(are_scored)
        self.best_bleu: Floats = np.sum(bleu, axis=0)[:, [self.gains.argmax()]]

    def tune(self, methods: Sequence[str]) -> dict[str, _Outcome]:
        found = self._voting([method for method in methods if method in VOTING])
        for method in methods:
            if method not in found:
                found[method] = self._network() if method == "network" else self._mbr(method)
        return {method: found[method] for method in methods}

    def replay(self, weights: Weights) -> float:
        """The score of `combine` on the tuning set with the finished weights."""
        names, models = self.combiner.redecoder.names, self.combiner.models
        combiner, _ = make_combiner(self.setup.job, names, weights, Choices(), MbrSettings(), models)
        statistics = self.judge.try_all(lambda segments: [combiner.combine(0, *self.setup.split(segments)).text])
        return self.judge.metric.corpus_score(statistics[:, 0])

    def _weights(self, sharpness: float) -> Floats:
        weights = np.exp(sharpness * (self.gains - self.gains.max()))
        return weights / weights.sum()

    def _voting(self, methods: Sequence[str]) -> dict[str, _Outcome]:
        if not methods:
            return {}
        mixtures = list(map(self._weights, _SHARPNESS))
        skeleton = self.combiner.redecoder.skeleton

        def outputs(segments: list[Segment]) -> list[str]:
            election = Election(self.combiner.ballot(self.setup.split(segments)[0]), skeleton)
            winners = [consensus(election.lattice(weights)) for weights in mixtures]
            return [election.text(method, *pair) for method in methods for pair in zip(mixtures, winners, strict=True)]

        found = {}
        for method, statistics in zip(methods, np.split(self.judge.try_all(outputs), len(methods), 1), strict=True):
            best, held_out = select(statistics, self.judge.metric)
            found[method] = _Outcome(held_out, {"method": method}, mixtures[best])
        return found

    def _mbr(self, method: str) -> _Outcome:
        settings, size = self.setup.mbr, len(self.gains)
        decoder = decoder_for(method, settings, self.setup.job)
        precision, ratio = precision_and_ratio(self.best_bleu)
        lengths = None if method == "lmbr" else 1  # Only lattice MBR has a word penalty.
        gains = coarse_gains(settings.precision or precision, settings.ratio or ratio)[:lengths]

        def best_of(trials: list[Trial]) -> tuple[Trial, float]:
            statistics = self.judge.try_all(lambda segments: outputs_of(trials, decoder, self.setup.split(segments)[0]))
            index, held_out = select(statistics, self.judge.metric)
            return trials[index], held_out

        def scaled(values: Sequence[Any], factor: float, system: int | None = None) -> tuple[Any, ...]:
            return tuple(value * factor if system in (None, index) else value for index, value in enumerate(values))

        scales = [
            tuple(self.combiner.scales),
            *(scaled(self.scales.tolist(), 2.0**k) for k in range(-3, 3) if self.is_scored),
        ]
        mixtures = [
            tuple(self._weights(sharpness).tolist())
            for sharpness in (_SHARPNESS[::2] if self.is_scored else _SHARPNESS)
        ]
        best, held_out = best_of([Trial(s, w, gain) for s in scales for w in mixtures for gain in gains])
        if self.is_scored and size <= _FEW_SYSTEMS:
            start = tuple(own or usual for own, usual in zip(best.scales, self.scales.tolist(), strict=True))
            moves = [(system, factor) for system in range(size) for factor in (0.6, 1.6)]
            trials = [replace(best, weights=scaled(best.weights, factor, system)) for system, factor in moves]
            trials += [replace(best, scales=scaled(start, factor, system)) for system, factor in moves]
            trials += [replace(best, gain=gain) for gain in nearby_gains(best.gain)[1:lengths]]
            best, _ = best_of([best, *trials])
        tuned = {name: s for name, s in zip(self.combiner.redecoder.names, best.scales, strict=True) if s is not None}
        found = replace(settings, **vars(best.gain)) if method == "lmbr" else settings
        return _Outcome(
            held_out, {"method": method, "scales": tuned}, np.divide(best.weights, sum(best.weights)), found
        )

    def _network(self) -> _Outcome:
        setup, judge, options, totals = self.setup, self.judge, self.setup.job.options, self.best_bleu[:, 0]
        order_gains = ((totals[TOTALS] + 1) / (totals[MATCHES] + 1) / 4).tolist()
        weights = self._weights(_NETWORK_SHARPNESS)
        redecoder = replace(self.combiner.redecoder, weights=weights, order_gains=order_gains, word_gain=_WORD_GAIN)
        combiner = replace(self.combiner, method="network", redecoder=redecoder)

        def gather(_: int, segments: list[Segment]) -> tuple[Ballot, Examples, str, list[str]]:
            systems, source = setup.split(segments)
            lines = judge.references(segments)
            ballot = combiner.ballot(systems)
            return ballot, Examples.of(ballot, combiner.weights, lines, judge.lowercase), source, lines

        def search(task: tuple[Ballot, Floats, str]) -> NBest:
            return combiner.candidates(task[0], task[1], Context(options, task[2]))[0]

        ballots, examples, sources, lines = zip(*setup.job.map(gather), strict=True)
        posteriors, held_out = learn_posteriors(examples, options)
        lists = list(runner.run(search, zip(ballots, held_out, sources, strict=True), options, len(ballots)))
        models = [name for name in lists[0].features if name.partition(".")[0] in combiner.models]
        data = ListSet.of(lists, lines, [*_CHOICE, *models], judge.metric)
        features, gain = tune_choice(data, _CHOICE, models)
        learned = {"features": features, "order_gains": order_gains, "word_gain": _WORD_GAIN, **posteriors.to_data()}
        scales = {name: s for name, s in zip(combiner.redecoder.names, combiner.scales, strict=True) if s is not None}
        return _Outcome(gain, {"method": "network", "scales": scales, "network": learned}, combiner.weights)
