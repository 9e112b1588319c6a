"""One segment of several systems, combined by any method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination import explanation, voting
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.network import Network
from wfstmt.combination.redecoding import Redecoder
from wfstmt.combination.surface import Writer
from wfstmt.job import Result
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, as_list, best_text
from wfstmt.lattice.symbols import END
from wfstmt.mbr.decoder import MbrDecoder
from wfstmt.options import Options
from wfstmt.rescoring.grammar import Grammar
from wfstmt.rescoring.model import Context, TokenModel
from wfstmt.text.tokenizer import Tokenizer
from wfstmt.weights import Weights

METHODS = ("network", "rover", "conmbr", "nbest", "lmbr")
# How many of each system's hypotheses go into a network, unless told otherwise.
NETWORK_NBEST = 10
# An untuned model's weight beside the expected gain, once its mean cost a word is offset.
_MODEL_WEIGHT = 0.05


@dataclass(frozen=True)
class Combiner:
    """`redecoder` holds the systems' names and weights for every method, and `decoder` serves the two MBR ones."""

    method: str
    redecoder: Redecoder
    decoder: MbrDecoder
    scales: Sequence[float | None]
    models: Mapping[str, TokenModel | Grammar]
    options: Options

    @property
    def weights(self) -> Floats:
        return self.redecoder.weights

    def combine(self, position: int, systems: Sequence[Segment], source: str = "", explain: bool = False) -> Result:
        networks: list[Network] = []
        if self.method in ("nbest", "lmbr"):
            result = self.decoder.decode(position, systems, self.scales, self.weights)
        elif self.method == "network":
            ballot, context = self.ballot(systems), Context(self.options, source)
            candidates, networks = self.candidates(ballot, self.redecoder.item_posteriors(ballot), context)
            chosen = self.weigh(candidates)
            result = Result(best_text(chosen), chosen, self._machines(networks), tallies=context.tallies)
        else:
            result, networks = self.vote(self.ballot(systems))
        if np.count_nonzero(self.weights) == 1 and self.method == "network":
            result.text = best_text(systems[int(self.weights.argmax())])
        if explain:
            network, *_ = networks or voting.skeleton_networks(self.ballot(systems), self.weights, "mbr")
            result.records["explain"] = explanation.section(
                position + 1, result.text, network, self.redecoder.names, self.weights
            )
        return result

    def ballot(self, systems: Sequence[Segment]) -> Ballot:
        lists = [as_list(one, self.decoder.nbest or NETWORK_NBEST) for one in systems]
        return Ballot(lists, self.scales, Tokenizer(self.options.tokenized))

    def candidates(self, ballot: Ballot, posteriors: Floats, context: Context) -> tuple[NBest, list[Network]]:
        """With each model's score less its mean a word here, so that a model does not change the length."""
        candidates, networks = self.redecoder.candidates(ballot, posteriors)
        scored: Segment = candidates
        for name, model in self.models.items():
            scored = model.add(scored, name, context)
        words = candidates.features["words"] + 1
        added = {name: column for name, column in scored.features.items() if name not in candidates.features}
        return candidates.with_features(
            {name: c - words * c.sum() / words.sum() for name, c in added.items()}
        ), networks

    def weigh(self, candidates: NBest) -> NBest:
        untuned = dict.fromkeys(self.models, _MODEL_WEIGHT)
        weighed = Weights().weigh(candidates, untuned | dict(self.redecoder.features))
        return replace(weighed, cost=weighed.cost.round(9))

    def vote(self, ballot: Ballot) -> tuple[Result, list[Network]]:
        networks = voting.skeleton_networks(ballot, self.weights, self.redecoder.skeleton or "mbr")
        lattice = voting.voted_lattice(networks, self.weights, ballot.lists)
        labels = _shortest_path(lattice) if self.options.engine == "fst" else voting.consensus(lattice)
        if self.method == "conmbr":
            text = ballot.texts[voting.closest_hypothesis(ballot, self.weights, labels)]
        else:
            text = Writer(ballot, np.argsort(-ballot.shares @ self.weights, kind="stable").astype(np.int32)).text(
                labels
            )
        return Result(text, lattice, {"network": lattice.fst} if self.options.save_fsts else {}), networks

    def _machines(self, networks: Sequence[Network]) -> dict[str, object]:
        if not self.options.save_fsts:
            return {}
        from wfstmt.combination.transducers import attested_filter

        ballot = networks[0].ballot
        return {"network": voting.voted_lattice(networks, self.weights, ()).fst, "filter": attested_filter(ballot)}


def _shortest_path(lattice: Lattice) -> Ints:
    import pynini

    return np.array([label for label in pynini.shortestpath(lattice.fst).paths().olabels() if label > END], np.int32)
