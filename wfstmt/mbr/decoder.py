"""One segment's MBR decision, by lattices or by lists, for one system or several."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from wfstmt.arrays import Floats
from wfstmt.errors import UsageError
from wfstmt.formats import moses
from wfstmt.job import Result
from wfstmt.lattice.composition import is_deterministic, minimized
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.pruning import prune
from wfstmt.lattice.segment import Segment, as_lattice, as_list, pruned
from wfstmt.mbr.lattices import LatticeMbr, LinearBleu
from wfstmt.mbr.lists import ListMbr, Utility, ranked
from wfstmt.options import Options, check_choice, check_positive
from wfstmt.text.tokenizer import Tokenizer

POSTERIORS, RANKING = "posteriors", "ranking"


@dataclass(frozen=True)
class MbrDecoder:
    """With a `utility` it decodes over lists, and without one over lattices. `records` names the side outputs."""

    options: Options
    utility: Utility | None = None
    gain: LinearBleu = field(default_factory=LinearBleu)
    nbest: int | None = None
    beam: float | None = None
    duplicates: str = "sum"
    records: frozenset[str] = frozenset()

    def __post_init__(self) -> None:
        check_choice("duplicates", self.duplicates, ("sum", "max"))
        check_positive(nbest=self.nbest)
        if self.beam is not None and not self.beam >= 0:
            raise UsageError(f"the pruning beam must be 0 or more, not {self.beam}")
        if self.utility and (POSTERIORS in self.records or self.options.engine == "fst" or self.options.save_fsts):
            raise UsageError("N-best MBR has no n-gram posteriors or machines; ask for lattice MBR with `linear`")

    def over_lattices(self, evidence: Sequence[Segment], hypotheses: Segment | None = None) -> LatticeMbr:
        return LatticeMbr(list(map(self._lattice, evidence)), None if hypotheses is None else self._lattice(hypotheses))

    def over_lists(self, evidence: Sequence[Segment], hypotheses: Segment | None = None) -> ListMbr:
        lists = list(map(self._list, evidence))
        return ListMbr(lists, lists if hypotheses is None else [self._list(hypotheses)], self.duplicates)

    def decode(
        self,
        position: int,
        evidence: Sequence[Segment],
        scales: Sequence[float | None],
        weights: Sequence[float] | Floats,
        hypotheses: Segment | None = None,
    ) -> Result:
        if self.utility is None:
            result = self._by_lattices(position, self.over_lattices(evidence, hypotheses), scales, weights)
        else:
            lists = self.over_lists(evidence, hypotheses)
            best = ranked(lists.candidates, lists.expected_gains(self.utility, lists.posteriors(scales, weights)))
            result = Result(best.texts[0], best)
        if RANKING in self.records and result.segment is not None:
            result.records[RANKING] = moses.write(position, as_list(result.segment, None, self.nbest or 100))
        return result

    def _by_lattices(
        self, position: int, mbr: LatticeMbr, scales: Sequence[float | None], weights: Sequence[float] | Floats
    ) -> Result:
        result = Result("")
        if self.options.engine == "fst" or self.options.save_fsts:
            from wfstmt.mbr.transducers import decode_literally

            result.text, posteriors, result.machines = decode_literally(
                mbr, mbr.transitions(scales, weights), self.gain
            )
        if self.options.engine == "fast":
            posteriors = mbr.posteriors(scales, weights)
            result.text = mbr.decode(posteriors, self.gain)
        if self.options.lattices or RANKING in self.records:
            result.segment = mbr.rescored(posteriors, self.gain)
        if POSTERIORS in self.records:
            lines = (f"{position + 1}\t{gram}\t{chance:.8g}\n" for gram, chance in mbr.listed(posteriors))
            result.records[POSTERIORS] = "".join(lines)
        return result

    def _lattice(self, segment: Segment) -> Lattice:
        if isinstance(segment, NBest) or self.nbest:
            listed = self._list(segment)
            listed = listed.best_of_each() if self.duplicates == "max" else listed
            return as_lattice(listed, Tokenizer(self.options.tokenized))
        lattice = segment
        if self.duplicates == "max" or self.beam is not None:
            # Which paths a beam keeps depends on the topology, so it works on the canonical one, as in HiFST.
            needed = self.beam is not None if is_deterministic(segment) else self.duplicates == "max"
            lattice = minimized(segment) if needed else segment
        return lattice if self.beam is None else prune(lattice, self.beam)

    def _list(self, segment: Segment) -> NBest:
        listed = as_list(segment, self.nbest)
        return listed if self.beam is None else as_list(pruned(listed, self.beam), None)
