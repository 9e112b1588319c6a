"""The features of each word of a translation, from evidence about the same segment.

The first eleven are those of Sanchis, Juan and Vidal (2007). Each input of evidence counts equally.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from wfstmt.arrays import Bools, Floats, Ints, Longs
from wfstmt.combination.ballot import plain, word_traits
from wfstmt.combination.classifier import Table
from wfstmt.indexing import starts_of
from wfstmt.kernel import kernel
from wfstmt.lattice.expansion import expand
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import chains
from wfstmt.lattice.segment import Segment, as_lattice, as_list, default_scale, list_posteriors
from wfstmt.lattice.symbols import END
from wfstmt.mbr.lattices import ORDERS, LatticeMbr
from wfstmt.rescoring.model import Context
from wfstmt.rescoring.model1 import Model1
from wfstmt.rescoring.ngram import LanguageModel
from wfstmt.text.alignment import Alignments, align_each
from wfstmt.text.sequences import Sequences
from wfstmt.text.tokenizer import Tokenizer

LIST_FEATURES = [weight + place for place in ("Lev", "Target", "Any") for weight in ("Prob", "Rank", "Freq")]
MODEL1_FEATURES = ["Ibm1Max", "Ibm1Av"]
_GRAMS = [f"Gram{order}" for order in range(2, ORDERS + 1)]
_CORE = [*LIST_FEATURES, "Posterior", *_GRAMS, "SlotPosterior", "SlotEntropy"]
_FURTHER = [
    *(f"{name}.{side}" for side in ("ending", "starting") for name in _GRAMS),
    *("slot.empty", "slot.plain", "clipped", "count", "occurrence", "position", "length", "length.ratio"),
    *(f"flat.{order}" for order in range(1, ORDERS + 1)),
    *(
        "edits",
        "edits.spread",
        "drift",
        "drift.spread",
        "moved",
        "before",
        "after",
        "near",
        "pair.before",
        "pair.after",
    ),
    *("mark", "capital", "number", "curly", "straight", "characters"),
    *(f"{name}{shift}" for shift in ("-2", "-1", "+1", "+2", ".mean") for name in ("lev", "any")),
]
_BY_INPUT = ("lev", "slot", "clipped", "run")
# Shifts cost more to find, so only the likeliest hypotheses vote in the slots.
_SLOT_VOTERS = 200
# A second, flatter scale brings out the many paths that no N-best list reaches.
_FLATTER = 0.2
_ORDERS = np.arange(1, ORDERS + 1)


@dataclass(frozen=True)
class WordFeatures:
    """A row for each word, and the words that the evidence has in its slot: labels of `vocabulary`, or -1."""

    text: str
    forms: list[str]
    words: list[str]
    rows: Table
    rivals: Ints
    rival_chances: Floats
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

    @property
    def names(self) -> list[str]:
        by_input = [f"{kind}:{name}" for kind in _BY_INPUT for name in self.inputs]
        models = MODEL1_FEATURES * bool(self.model1) + ["LmScore", "LmMatch"] * bool(self.lm)
        return [*_CORE, *_FURTHER, *by_input, *models]

    def extract(
        self, text: str, evidence: Sequence[Segment], scales: Sequence[float | None], source: str = ""
    ) -> WordFeatures:
        forms = self.tokenizer.forms(text) if text.strip() else []
        words, lists = list(map(self.tokenizer.word, forms)), [as_list(one, self.nbest) for one in evidence]
        sentences, vocabulary = Sequences.with_vocabulary(
            [words, *(self.tokenizer.words(t) for one in lists for t in one.texts)]
        )
        own, others, size = sentences[0], sentences.part(1, len(sentences)), len(words)
        weights, sizes = np.ones((3, len(others))), np.array(list(map(len, lists)))
        firsts, flatter = starts_of(sizes)[:-1], np.ones(len(others))
        scales = [
            scale or (default_scale(one) if len(one.cost) > 1 else 1.0)
            for one, scale in zip(evidence, scales, strict=True)
        ]
        for one, first, scale in zip(lists, firsts.tolist(), scales, strict=True):
            if len(one) > 1:
                flatter[first : first + len(one)] = list_posteriors(one, scale and scale * _FLATTER)
                ranks = len(one) - np.argsort(np.argsort(one.cost, kind="stable"))
                weights[:, first : first + len(one)] = (
                    list_posteriors(one, scale),
                    ranks / ranks.sum(),
                    ranks * 0 + 1 / len(one),
                )
        chances, weights = weights[0], weights / len(lists)
        if not size:
            return WordFeatures(
                text,
                [],
                [],
                np.zeros((0, len(self.names)), np.float32),
                np.zeros((0, 0), np.int32),
                chances[:0],
                [],
                2,
            )

        # By hypothesis and word: is it there by alignment, in the same position, and anywhere.
        found = np.zeros((3, len(others), size + 2), np.int32)
        _compare(own, others.symbols, others.starts, *found, np.empty(others.lengths.max() + 3, np.int32))
        runs, same_place, counts = found[0], found[1, :, 1:-1], found[2, :, 1:-1]
        alignments = align_each(own, others)
        aligned = alignments.paired == own
        listed = np.concatenate([weights @ aligned, weights @ same_place, weights @ (counts > 0)])
        endings = (np.stack([chances, flatter]) / len(lists) @ (runs >= _ORDERS[:, None, None])).swapaxes(0, 1)
        if not self.nbest and any(isinstance(one, Lattice) for one in evidence):
            endings = self._path_posteriors(words, evidence, scales)
        ending, (covering, starting) = endings[0], _covering(endings[0])

        voters = np.argsort(-weights[0], kind="stable")[:_SLOT_VOTERS]
        shares = weights[0, voters] / weights[0, voters].sum()
        rivals = align_each(own, others.take(voters), shifts=True).paired
        in_slot = np.zeros((len(others), size))
        in_slot[voters] = rivals == own
        support = np.empty(rivals.shape)
        _support(rivals, shares, np.zeros(len(vocabulary) + 1), support)
        alike = np.append(Sequences.encode([list(map(plain, vocabulary))]).symbols, -1)

        occurrence = np.tril(own[:, None] == own).sum(axis=1)
        clipped, length = counts >= occurrence, np.log1p(size)
        neighbours = np.full((2, size + 4), 0.75)
        neighbours[:, 2:-2] = listed[0], listed[6]
        by_input = np.stack([aligned, in_slot, clipped, np.minimum(runs[:, 1:-1], 6) / 4])
        columns = [
            *(listed, covering, shares @ (rivals == own), -shares @ np.log(np.maximum(support, 1e-30))),
            *(ending[1:, 1:-1], starting[1:], shares @ (rivals < 0), shares @ (alike[rivals] == alike[own])),
            *(
                weights[0] @ clipped,
                np.log1p(weights[0] @ counts),
                np.log(occurrence),
                np.arange(size) / size,
            ),
            np.broadcast_to([[length / 2], [3 * (length - weights[0] @ np.log1p(others.lengths))]], (2, size)),
            _covering(endings[1])[0],
            *_order_features(alignments, aligned, counts > 0, others.lengths, weights[0]),
            np.array(list(map(word_traits, words))).T,
            *(neighbours[:, shift : shift + size] for shift in (0, 1, 3, 4)),
            np.broadcast_to(neighbours[:, 2:-2].mean(axis=1, keepdims=True), (2, size)),
            np.add.reduceat(by_input * chances[:, None], firsts, axis=1).reshape(-1, size),
            *self._model_features(words, source),
        ]
        rows = np.vstack(columns, dtype=np.float32).T
        return WordFeatures(text, forms, words, rows, rivals, shares, vocabulary, len(others))

    def _path_posteriors(self, words: list[str], evidence: Sequence[Segment], scales: Sequence[float | None]) -> Floats:
        """Those of the n-grams that end at each position, from whole lattices, at both scales."""
        parts = [as_lattice(one, self.tokenizer) for one in evidence]
        mbr, endings = LatticeMbr(parts, chains([words])), np.zeros((2, ORDERS, len(words) + 2))
        posteriors = np.stack(
            [mbr.posteriors([s and s * f for s in scales], np.ones(len(parts))) for f in (1, _FLATTER)]
        )
        # The translation's chain is the last part of the union, before the arcs that leave the parts.
        first = mbr.lattice.arcs - len(mbr.parts) - len(words) - 2
        nodes = mbr.expansion.gram[(mbr.expansion.row >= first) & (mbr.expansion.row < first + len(words) + 2)]
        for _ in range(ORDERS):
            live = np.flatnonzero(nodes)
            endings[:, mbr.grams.order[nodes[live]] - 1, live] = posteriors[:, nodes[live]]
            nodes = mbr.grams.suffix[nodes]
        return endings

    def _model_features(self, words: list[str], source: str) -> list[Floats]:
        """A word that a model splits takes the mean over its tokens."""
        columns, context = [], Context(source=source)
        for model in filter(None, [self.model1, self.lm]):
            pieces = [model.split(word, context) or [word] for word in words]
            tokens, sizes = [token for piece in pieces for token in piece], np.array(list(map(len, pieces)))
            if isinstance(model, Model1):
                table = model.lexicon.table(model.split(source, context), tokens)[:, 1:]
                values = np.stack([table.max(axis=0), table.mean(axis=0)])
            else:
                expansion = expand(chains([tokens]), model.order)
                scores = model.score(expansion.grams, list(expansion.lattice.words))
                values = np.stack([scores.score / 4, scores.matched / 2])[
                    :, expansion.gram[expansion.lattice.label > END]
                ]
            columns.append(np.add.reduceat(values, starts_of(sizes)[:-1], axis=1) / sizes)
        return columns


def posterior_confidence(features: WordFeatures) -> Floats:
    """Confidence without a model: the mean of the word's, its bigrams' and its slot's posteriors."""
    columns = [_CORE.index(name) for name in ("Posterior", "Gram2", "SlotPosterior")]
    return np.minimum(features.rows[:, columns].mean(axis=1, dtype=np.float64), 1.0)


def _order_features(
    alignments: Alignments, aligned: Bools, present: Bools, lengths: Longs, weights: Floats
) -> list[Floats]:
    """How far the evidence agrees on word order: in the sentence, around each word, and on either side of it."""
    size = aligned.shape[1]
    places, rates = np.arange(size), alignments.distances / np.maximum(lengths, size)
    drift = np.abs(alignments.slots - places) * (alignments.slots >= 0) / 4
    moved, rate, mean_drift = weights @ (present & ~aligned), weights @ rates, weights @ drift
    running, pairs = np.cumsum(moved), np.ones(size + 1)
    pairs[1:-1] = weights @ (aligned[:, 1:] & aligned[:, :-1])
    window = running[np.minimum(places + 4, size - 1)] - running[np.maximum(places - 5, 0)]
    return [
        np.full(size, 3 * rate),
        np.full(size, 6 * weights @ np.abs(rates - rate)),
        np.log1p(mean_drift),
        np.log1p(weights @ np.abs(drift - mean_drift)),
        *(2 * moved, np.log1p(running), np.log1p(running[-1] - running), window / 2, pairs[:-1], pairs[1:]),
    ]


def _covering(ending: Floats) -> tuple[Floats, Floats]:
    """By order and word: the highest posterior of an n-gram that covers it, and that of the one that it starts."""
    size = ending.shape[1] - 2
    padded = np.zeros((ORDERS, size + 2 + ORDERS))
    padded[:, : size + 2] = ending
    covering, starting = ending[:, 1:-1].copy(), ending[:, 1:-1].copy()
    for offset in range(1, ORDERS):
        starting[offset:] = padded[offset:, 1 + offset : 1 + offset + size]
        np.maximum(covering[offset:], starting[offset:], out=covering[offset:])
    return covering, starting


@kernel
def _compare(own: Ints, others: Ints, starts: Longs, runs: Ints, same_place: Ints, counts: Ints, row: Ints) -> None:
    """For each other sentence and each position of `own`, between boundaries: the longest shared n-gram that ends
    there, whether the word has the same position, and how often it occurs."""
    for other in range(len(starts) - 1):
        size = starts[other + 1] - starts[other]
        for place in range(size + 2):
            row[place] = place == 0
        runs[other, 0] = 1
        for word in range(1, len(own) + 1):
            longest = count = 0
            for place in range(size, 0, -1):
                same = others[starts[other] + place - 1] == own[word - 1]
                row[place] = row[place - 1] + 1 if same else 0
                longest, count = max(longest, row[place]), count + same
            row[0], runs[other, word], counts[other, word] = 0, longest, count
            same_place[other, word] = word <= size and row[word] > 0
        runs[other, len(own) + 1] = row[size] + 1


@kernel
def _support(rivals: Ints, shares: Floats, totals: Floats, support: Floats) -> None:
    """For each cell, the share of its slot that holds the same word. `totals` is zeros, by word."""
    for slot in range(rivals.shape[1]):
        for voter in range(len(shares)):
            totals[rivals[voter, slot]] += shares[voter]
        for voter in range(len(shares)):
            support[voter, slot] = totals[rivals[voter, slot]]
        for voter in range(len(shares)):
            totals[rivals[voter, slot]] = 0.0
