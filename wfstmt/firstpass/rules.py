"""The rule table: scored from extracted rules or read from Moses, and found by a hash of the source side."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from wfstmt.arrays import Floats, Ints, Longs
from wfstmt.counts.vocabulary import GrowingVocabulary
from wfstmt.errors import DataError, log
from wfstmt.firstpass.extraction import GAP, WIDTH, Instances
from wfstmt.indexing import find_sorted, is_first, number_keys, ranges
from wfstmt.stored import ModelDraft, StoredModel
from wfstmt.text.tokenizer import Tokenizer

FEATURES = ("tm", "tm.inverse", "lex", "lex.inverse", "once", "twice")
_TARGETS_A_SOURCE = 20
_MULTIPLIER = 0x2545F4914F6CDD1D


def extended(hashes: Longs, symbols: Ints | Longs) -> Longs:
    """The hash of a side with one more symbol. Padding changes nothing, and the empty side's is 0."""
    return np.where(symbols != 0, ((hashes ^ (hashes >> 31)) + symbols) * _MULTIPLIER, hashes)


def _prefix_hashes(side: Ints) -> list[Longs]:
    hashes = [np.zeros(len(side), np.int64)]
    for column in side.T:
        hashes.append(extended(hashes[-1], column))
    return hashes[1:]


def scored(instances: Callable[[], Iterator[Instances]]) -> tuple[Ints, Floats]:
    """The distinct rules with their FEATURES. A rule with gaps must occur twice. Reads the instances twice."""
    blocks = [
        (
            _prefix_hashes(sides[:, 0])[-1],
            _prefix_hashes(sides[:, 1])[-1],
            (sides[:, 0] == GAP).any(axis=1),
            lexical.astype(np.float32),
        )
        for sides, lexical in instances()
    ]
    if not sum(len(block[0]) for block in blocks):
        raise DataError("no phrase pairs were found; give more parallel text")
    source, target, has_gap, lexical = map(np.concatenate, zip(*blocks, strict=True))
    del blocks
    source, target = number_keys(source)[0], number_keys(target)[0]
    rule = number_keys(source.astype(np.int64) << 32 | target)[0]
    counts = np.bincount(rule)
    first = np.flatnonzero(is_first(rule))
    kept = np.flatnonzero((counts > 1) | ~has_gap[first])
    counts, first = counts[kept], first[kept]
    # Discounting keeps a pair seen once from looking certain.
    relative = [np.log((counts - 0.6) / np.bincount(side)[side[first]]) for side in (source, target)]
    means = [np.bincount(rule, lexical[:, side])[kept] / counts for side in (1, 0)]
    rows, done = [], 0
    for sides, _ in instances():
        rows.append(sides[first[first.searchsorted(done) : first.searchsorted(done + len(sides))] - done])
        done += len(sides)
    return np.concatenate(rows), np.stack([*relative, *means, counts == 1, counts == 2], axis=1)


def read_phrase_table(lines: Iterable[str], words: Sequence[GrowingVocabulary]) -> tuple[Ints, Floats]:
    """Moses's `source ||| target ||| p(f|e) lex(f|e) p(e|f) lex(e|f)`. Whatever follows is left out."""
    rows, values, too_long = [], [], 0
    for number, line in enumerate(lines, 1):
        *sides, scores = [*map(Tokenizer(tokenized=True).words, line.split("|||")[:3])]
        try:
            chances = [float(score) for score in scores[:4]]
        except ValueError:
            chances = []
        if line and not (len(sides) == 2 and sides[0] and len(chances) == 4 and all(0 <= p <= 1.01 for p in chances)):
            raise DataError(f"line {number} is not `source ||| target ||| four probabilities`")
        if line and max(map(len, sides)) > WIDTH:
            too_long += 1
        elif line:
            rows.append(
                [[*known.ids(side), *[0] * (WIDTH - len(side))] for known, side in zip(words, sides, strict=True)]
            )
            values.append([chances[2], chances[0], chances[3], chances[1], 1, 1])
    if too_long:
        log.warning(f"left out {too_long:,} phrase pairs of more than {WIDTH} words")
    if not rows:
        raise DataError("there are no phrase pairs in it")
    return np.array(rows, np.int32), np.log(np.maximum(values, 1e-30))


def write_rules(draft: ModelDraft, sides: Ints, features: Floats) -> None:
    """Keep each source's best targets. Every prefix of a source is a key too, so that matching can stop early."""
    prefixes = _prefix_hashes(sides[:, 0])
    order = np.lexsort((-features[:, :4] @ [1.0, 0.5, 0.3, 0.3], prefixes[-1]))
    sources = prefixes[-1][order]
    order = order[np.arange(len(order)) - sources.searchsorted(sources) < _TARGETS_A_SOURCE]
    keys = np.sort(number_keys(np.concatenate(prefixes))[1])
    draft.add("rules.keys", keys)
    draft.add("rules.starts", np.append(prefixes[-1][order].searchsorted(keys), len(order)))
    draft.add("rules.targets", sides[order, 1])
    draft.add("rules.features", features[order].astype(np.float32))


class RuleTable:
    def __init__(self, model: StoredModel) -> None:
        self._keys = model.array("rules.keys")
        self._starts = model.array("rules.starts")
        self.targets = model.array("rules.targets").reshape(-1, WIDTH)
        self.features = model.array("rules.features").reshape(-1, len(FEATURES))

    def find(self, hashes: Longs) -> Longs:
        """Each hash's entry, or -1 if no source begins so."""
        return find_sorted(self._keys, hashes)

    def sizes(self, entries: Longs) -> Longs:
        return self._starts[entries + 1] - self._starts[entries]

    def rules(self, entries: Longs, most: int) -> tuple[Longs, Longs]:
        """The best rules of these entries, and the index of the entry of each."""
        sizes = np.minimum(self.sizes(entries), most)
        return ranges(self._starts[entries], sizes), np.repeat(np.arange(len(entries)), sizes)
