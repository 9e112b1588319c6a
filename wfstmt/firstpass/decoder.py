"""The first pass: every translation that the rules allow, composed with the language model within a beam."""

from collections.abc import Mapping

import numpy as np

from wfstmt.counts.vocabulary import StoredVocabulary
from wfstmt.files import PathLike
from wfstmt.firstpass.kneser_ney import KneserNey
from wfstmt.firstpass.rules import RuleTable
from wfstmt.firstpass.search_space import BY_PRODUCTION, SearchSpace
from wfstmt.lattice.composition import minimized
from wfstmt.lattice.epsilons import without_lone_epsilons
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest, chains
from wfstmt.lattice.paths import regrets
from wfstmt.lattice.pruning import prune
from wfstmt.lattice.segment import Segment, as_lattice
from wfstmt.lattice.spelling import spell
from wfstmt.lattice.symbols import END
from wfstmt.stored import StoredModel

SYSTEMS = ("phrase", "hiero")
LM = "first.lm"
DEFAULT_WEIGHTS = dict(zip(BY_PRODUCTION, (0.5, 0.8, 0.3, 0.3, -0.5, -0.8, -0.6, -3.0, -2.0, 1.0), strict=True))
DEFAULT_WEIGHTS |= {LM: 1.0, "words": 2.3}
BEAM = 10.0
_HISTORIES, _ARCS_A_WORD = 20, 300


class Translator(StoredModel):
    kind = "translator"

    def __init__(self, path: PathLike) -> None:
        super().__init__(path)
        self.rules = RuleTable(self)
        self.lm = KneserNey(self)
        self.source_ids = StoredVocabulary(self, "source")
        self.target_ids = StoredVocabulary(self, "target")
        self.target_words = self.target_ids.words()

    def translate(self, source: Segment, system: str, weights: Mapping[str, float], beam: float = BEAM) -> Lattice:
        """A lattice with every feature. The `beam` is in units of the language model's weight; infinity is exact."""
        space = SearchSpace(self, self._source_lattice(source), system)
        features = np.concatenate(space.features)
        lattice = space.lattice(features @ [weights[name] for name in BY_PRODUCTION], weights["words"])
        unit = max(abs(weights[LM]), 0.1 * float(np.median(np.abs([*weights.values()]))))
        width, is_exact = beam * unit, beam == np.inf
        lattice, scores = self.lm.compose(lattice, weights[LM], width, 2**31 if is_exact else _HISTORIES)
        lattice = lattice.with_features({LM: scores})
        if lattice.arcs > (most := _ARCS_A_WORD * (max(space.depth) + 1)) and not is_exact:
            width = min(width, float(np.partition(regrets(lattice, lattice.cost), most)[most]))
        lattice = prune(lattice, width)
        columns = dict(
            zip(BY_PRODUCTION, features[lattice.features["production"].astype(np.int64)].T.copy(), strict=True)
        )
        columns |= {LM: lattice.features[LM], "words": (lattice.label > END).astype(np.float64)}
        cost = -np.sum([weights[name] * column for name, column in columns.items()], axis=0)
        return without_lone_epsilons(lattice.replace(cost=cost, features=columns, weights=dict(weights), ids=None))

    def _source_lattice(self, source: Segment) -> Lattice:
        """In the model's tokens, with no epsilons."""
        if isinstance(source, NBest) and len(source) == 1:
            return chains([self.tokenizer.words(source.texts[0])])
        return minimized(spell(as_lattice(source, self.tokenizer), self.tokenizer.words).as_tokens)
