"""The features of each word of a translation, from evidence about the same segment.

The main ones have capitals, and the first eleven of those are Sanchis, Juan and Vidal's (2007). Factors only bring
the others to a like range.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from wfstmt.arrays import Floats, Ints
from wfstmt.combination.ballot import plain, word_traits
from wfstmt.combination.classifier import Table
from wfstmt.confidence.comparison import FLATTER, Comparison
from wfstmt.indexing import starts_of
from wfstmt.lattice.expansion import expand
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest, chains
from wfstmt.lattice.segment import Segment, as_lattice, as_list, default_scale
from wfstmt.lattice.symbols import END
from wfstmt.mbr.lattices import ORDERS, LatticeMbr
from wfstmt.rescoring.model import Context
from wfstmt.rescoring.model1 import Model1
from wfstmt.rescoring.ngram import LanguageModel
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

# By name, a value for each word, or one for the whole sentence.
Columns = dict[str, Floats | float]
_GRAMS = ("Posterior", "Gram2", "Gram3", "Gram4")
_TRAITS = ("mark", "capital", "number", "curly", "straight", "characters")


@dataclass(frozen=True)
class WordFeatures:
    """A row of features for each word, and its `confidence` without a model.

    `rivals` and `shares` are the `Comparison`'s, and `paths` counts the hypotheses of the evidence.
    """

    text: str
    forms: list[str]
    words: list[str]
    rows: Table
    confidence: Floats
    rivals: Ints
    shares: Floats
    vocabulary: list[str]
    paths: int


@dataclass(frozen=True)
class Extractor:
    """`inputs` names the evidence. A lattice gives its `nbest`, 1,000 by default, to the features of lists.

    With `nbest`, nothing else of it is used.
    """

    inputs: Sequence[str]
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    nbest: int | None = None
    lm: LanguageModel | None = None
    model1: Model1 | None = None

    @cached_property
    def names(self) -> list[str]:
        return list(self._columns(["a"], [NBest.of(["a"])] * len(self.inputs), [1.0] * len(self.inputs), "")[0])

    def extract(
        self, text: str, evidence: Sequence[Segment], scales: Sequence[float | None], source: str = ""
    ) -> WordFeatures:
        forms = self.tokenizer.forms(text) if text.strip() else []
        words = list(map(self.tokenizer.word, forms))
        chosen = [
            scale or (default_scale(one) if len(one.cost) > 1 else 1.0)
            for one, scale in zip(evidence, scales, strict=True)
        ]
        # An empty line is described as one word, whose row is then dropped.
        columns, beside = self._columns(words or ["a"], evidence, chosen, source)
        rows = np.empty((len(columns), len(beside.own)), np.float32)
        for row, values in zip(rows, columns.values(), strict=True):
            row[:] = values
        confidence = np.minimum((columns["Posterior"] + columns["Gram2"] + columns["SlotPosterior"]) / 3, 1)
        described = rows.T[: len(words)], confidence[: len(words)], beside.rivals, beside.shares, beside.vocabulary
        return WordFeatures(text, forms, words, *described, len(beside.others))

    def _columns(
        self, words: list[str], evidence: Sequence[Segment], scales: Sequence[float], source: str
    ) -> tuple[Columns, Comparison]:
        beside = Comparison(words, [as_list(one, self.nbest) for one in evidence], scales, self.tokenizer)
        if not self.nbest and any(isinstance(one, Lattice) for one in evidence):
            endings = _path_posteriors(words, evidence, scales, self.tokenizer)
        else:
            holds = beside.runs >= np.arange(1, ORDERS + 1)[:, None, None]
            endings = (np.stack([beside.chance, beside.flat]) @ holds).swapaxes(0, 1)
        columns = _list_features(beside) | self._model_features(words, source) | _gram_features(endings)
        columns |= _slot_features(beside) | _count_features(beside, self.inputs) | _order_features(beside)
        return columns | dict(zip(_TRAITS, np.array(list(map(word_traits, words))).T, strict=True)), beside

    def _model_features(self, words: list[str], source: str) -> Columns:
        """A word that a model splits takes the mean over its tokens."""
        columns, context = Columns(), Context(source=source)
        for model in filter(None, [self.model1, self.lm]):
            pieces = [model.split(word, context) or [word] for word in words]
            tokens = [token for piece in pieces for token in piece]
            sizes = np.array(list(map(len, pieces)))
            if isinstance(model, Model1):
                table = model.lexicon.table(model.split(source, context), tokens)[:, 1:]
                values = {"Ibm1Max": table.max(axis=0), "Ibm1Av": table.mean(axis=0)}
            else:
                expansion = expand(chains([tokens]), model.order)
                scores = model.score(expansion.grams, list(expansion.lattice.words))
                grams = expansion.gram[expansion.lattice.label > END]
                values = {"LmScore": scores.score[grams] / 4, "LmMatch": scores.matched[grams] / 2}
            columns |= {name: np.add.reduceat(one, starts_of(sizes)[:-1]) / sizes for name, one in values.items()}
        return columns


def _list_features(beside: Comparison) -> Columns:
    """The paper's nine, and two of them for the neighbouring words and the whole sentence."""
    places = {"Lev": beside.aligned, "Target": beside.same_place, "Any": beside.counts > 0}
    weights = {"Prob": beside.chance, "Rank": beside.by_rank, "Freq": beside.equal}
    columns = {weight + place: by @ found for place, found in places.items() for weight, by in weights.items()}
    for name in ("ProbLev", "ProbAny"):
        padded = np.concatenate([[0.75, 0.75], columns[name], [0.75, 0.75]])
        columns |= {f"{name}{shift:+}": padded[2 + shift : len(padded) - 2 + shift] for shift in (-2, -1, 1, 2)}
        columns[f"{name}.mean"] = columns[name].mean()
    return columns


def _gram_features(endings: Floats) -> Columns:
    """From the posteriors of the n-grams that end at each position, by scale and order."""
    size = endings.shape[2] - 2
    padded = np.concatenate([endings, np.zeros((2, ORDERS, ORDERS))], axis=2)
    ending, covering, starting = (endings[:, :, 1:-1].copy() for _ in range(3))
    for offset in range(1, ORDERS):
        starting[:, offset:] = padded[:, offset:, 1 + offset : 1 + offset + size]
        np.maximum(covering, starting, out=covering)
    columns: Columns = dict(zip(_GRAMS, covering[0], strict=True))
    for order, name in enumerate(_GRAMS):
        columns[f"{name}.flat"] = covering[1, order]
        if order:
            columns |= {f"{name}.ending": ending[0, order], f"{name}.starting": starting[0, order]}
    return columns


def _slot_features(beside: Comparison) -> Columns:
    alike = np.append(Sequences.encode([list(map(plain, beside.vocabulary))]).symbols, -1)
    return {
        "SlotPosterior": beside.shares @ (beside.rivals == beside.own),
        "SlotEntropy": beside.slot_entropy(),
        "slot.empty": beside.shares @ (beside.rivals < 0),
        "slot.plain": beside.shares @ (alike[beside.rivals] == alike[beside.own]),
    }


def _count_features(beside: Comparison, inputs: Sequence[str]) -> Columns:
    """Counts and lengths, and each input's own agreement."""
    size = len(beside.own)
    occurrence = np.tril(beside.own[:, None] == beside.own).sum(axis=1)
    clipped = beside.counts >= occurrence
    in_slot = np.zeros(beside.counts.shape)
    in_slot[beside.voters] = beside.rivals == beside.own
    columns: Columns = {
        "clipped": beside.chance @ clipped,
        "count": np.log1p(beside.chance @ beside.counts),
        "occurrence": np.log(occurrence),
        "position": np.arange(size) / size,
        "length": np.log1p(size) / 2,
        "length.ratio": 3 * (np.log1p(size) - beside.chance @ np.log1p(beside.others.lengths)),
    }
    tables = {
        "lev": beside.aligned,
        "slot": in_slot,
        "clipped": clipped,
        "run": np.minimum(beside.runs[:, 1:-1], 6) / 4,
    }
    for kind, table in tables.items():
        by_input = np.add.reduceat(table * (len(inputs) * beside.chance[:, None]), beside.firsts)
        columns.update(zip((f"{kind}:{name}" for name in inputs), by_input, strict=True))
    return columns


def _order_features(beside: Comparison) -> Columns:
    """How far the evidence agrees on word order: in the sentence, around each word, and on either side of it."""
    chance = beside.chance
    aligned = beside.aligned
    slots = beside.alignments.slots
    size = len(beside.own)
    places = np.arange(size)
    rates = beside.alignments.distances / np.maximum(beside.others.lengths, size)
    drift = np.abs(slots - places) * (slots >= 0) / 4
    moved = chance @ ((beside.counts > 0) & ~aligned)
    running = np.cumsum(moved)
    pairs = np.concatenate([[1], chance @ (aligned[:, 1:] & aligned[:, :-1]), [1]])
    return {
        "edits": 3 * chance @ rates,
        "edits.spread": 6 * chance @ np.abs(rates - chance @ rates),
        "drift": np.log1p(chance @ drift),
        "drift.spread": np.log1p(chance @ np.abs(drift - chance @ drift)),
        "moved": 2 * moved,
        "moved.before": np.log1p(running),
        "moved.after": np.log1p(running[-1] - running),
        "moved.near": (running[np.minimum(places + 4, size - 1)] - running[np.maximum(places - 5, 0)]) / 2,
        "pair.before": pairs[:-1],
        "pair.after": pairs[1:],
    }


def _path_posteriors(
    words: list[str], evidence: Sequence[Segment], scales: Sequence[float], tokenizer: Tokenizer
) -> Floats:
    """Those of the n-grams that end at each position, from whole lattices, at both scales."""
    parts = [as_lattice(one, tokenizer) for one in evidence]
    mbr = LatticeMbr(parts, chains([words]))
    endings = np.zeros((2, ORDERS, len(words) + 2))
    posteriors = np.stack([mbr.posteriors([s * f for s in scales], np.ones(len(parts))) for f in (1, FLATTER)])
    # The translation's chain is the last part of the union, before the arcs that leave the parts.
    first = mbr.lattice.arcs - len(mbr.parts) - len(words) - 2
    nodes = mbr.expansion.gram[(mbr.expansion.row >= first) & (mbr.expansion.row < first + len(words) + 2)]
    for _ in range(ORDERS):
        live = np.flatnonzero(nodes)
        endings[:, mbr.grams.order[nodes[live]] - 1, live] = posteriors[:, nodes[live]]
        nodes = mbr.grams.suffix[nodes]
    return endings
