"""One segment of several systems, combined by any method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination import explanation, voting
from wfstmt.combination.ballot import Ballot
from wfstmt.combination.network import Network
from wfstmt.combination.redecoding import Redecoder
from wfstmt.job import Result
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, as_lattice, as_list, best_text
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
        elif self.method in voting.VOTING:
            result, networks = self._vote(self.ballot(systems))
        elif np.count_nonzero(self.weights) == 1:
            alone = systems[int(self.weights.argmax())]
            result = Result(best_text(alone), alone)
            if self.options.save_fsts:
                result.machines = {"network": as_lattice(alone, Tokenizer(self.options.tokenized)).fst}
        else:
            ballot, context = self.ballot(systems), Context(self.options, source)
            candidates, networks = self.candidates(ballot, self.redecoder.item_posteriors(ballot), context)
            chosen = self.weigh(candidates)
            result = Result(best_text(chosen), chosen, self._machines(networks), tallies=context.tallies)
        if explain:
            network, *_ = networks or voting.Election(self.ballot(systems)).networks(self.weights)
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
        centred = {name: column - words * column.sum() / words.sum() for name, column in added.items()}
        return candidates.with_features(centred), networks

    def weigh(self, candidates: NBest) -> NBest:
        untuned = dict.fromkeys(self.models, _MODEL_WEIGHT)
        weighed = Weights().weigh(candidates, untuned | dict(self.redecoder.features))
        return replace(weighed, cost=weighed.cost.round(9))

    def _vote(self, ballot: Ballot) -> tuple[Result, list[Network]]:
        election = voting.Election(ballot, self.redecoder.skeleton)
        lattice = election.lattice(self.weights)
        labels = _shortest_path(lattice) if self.options.engine == "fst" else voting.consensus(lattice)
        machines = {"network": lattice.fst} if self.options.save_fsts else {}
        result = Result(election.text(self.method, self.weights, labels), lattice, machines)
        return result, election.networks(self.weights)

    def _machines(self, networks: Sequence[Network]) -> dict[str, object]:
        if not self.options.save_fsts:
            return {}
        from wfstmt.combination.transducers import attested_filter

        ballot = networks[0].ballot
        return {"network": voting.voted_lattice(networks, self.weights, ()).fst, "filter": attested_filter(ballot)}


def _shortest_path(lattice: Lattice) -> Ints:
    import pynini

    return np.array([label for label in pynini.shortestpath(lattice.fst).paths().olabels() if label > END], np.int32)
