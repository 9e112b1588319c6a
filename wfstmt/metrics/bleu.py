"""BLEU, equal to sacrebleu's with its default smoothing. A sentence's has effective order."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.kernel import kernel
from wfstmt.metrics.bitsets import GramSets
from wfstmt.metrics.metric import Metric
from wfstmt.text.sequences import Sequences

ORDERS = 4
# The rows of the statistics. The first total is the hypothesis's length.
MATCHES = slice(0, ORDERS)
TOTALS = slice(ORDERS, 2 * ORDERS)
REFERENCE_LENGTH = 2 * ORDERS


def tokenizer_for(language: str | None) -> str:
    """sacrebleu's name for the tokeniser of a language. Japanese goes by characters, which needs no MeCab."""
    return {"zh": "zh", "ja": "char"}.get((language or "").lower()[:2], "13a")


class Bleu(Metric):
    name = "BLEU"

    def __init__(self, language: str | None = None, lowercase: bool = False, tokenized: bool = False) -> None:
        self.tokenize = "none" if tokenized else tokenizer_for(language)
        self.lowercase = lowercase

    def tokens(self, text: str) -> list[str]:
        text = text.lower() if self.lowercase else text
        if self.tokenize != "13a" or "\n" in text:
            return _sacrebleu_tokenizer(self.tokenize)(text.rstrip()).split()
        return " ".join(map(_13a_word, text.split())).split()

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
        sets, statistics = self._prepare([*hypotheses, *references], len(hypotheses))
        sets.match(range(len(hypotheses), len(hypotheses) + len(references)), statistics[MATCHES])
        lengths = np.sort(sets.totals[0, len(hypotheses) :])
        statistics[REFERENCE_LENGTH] = lengths[np.abs(lengths[:, None] - statistics[ORDERS]).argmin(axis=0)]
        return statistics

    def against_each(self, texts: Sequence[str], hypotheses: int, references: Sequence[int]) -> Iterator[Floats]:
        sets, statistics = self._prepare(texts, hypotheses)
        for index in references:
            sets.match(range(index, index + 1), statistics[MATCHES])
            statistics[REFERENCE_LENGTH] = sets.totals[0, index]
            yield statistics

    def gains(self, statistics: Floats, *, sentence: bool = False) -> Floats:
        scores = np.empty(statistics.shape[1])
        _score(np.ascontiguousarray(statistics), sentence, scores)
        return scores

    def _prepare(self, texts: Sequence[str], hypotheses: int) -> tuple[GramSets, Floats]:
        sets = GramSets(Sequences.encode(list(map(self.tokens, texts))), ORDERS)
        statistics = np.empty((2 * ORDERS + 1, hypotheses))
        statistics[TOTALS] = sets.totals[:, :hypotheses]
        return sets, statistics


@lru_cache
def _sacrebleu_tokenizer(name: str) -> Callable[[str], str]:
    from sacrebleu.metrics import BLEU

    return BLEU(tokenize=name).tokenizer


@lru_cache(maxsize=1 << 17)
def _13a_word(word: str) -> str:
    """No rule of 13a looks across a space, so each distinct word is tokenised once."""
    return word if word.isalnum() else _sacrebleu_tokenizer("13a")(word)


@kernel
def _score(statistics: Floats, sentence: bool, scores: Floats) -> None:
    for column in range(len(scores)):
        product, smoothing, orders = 1.0, 1.0, 0
        for order in range(ORDERS):
            matches, total = statistics[order, column], statistics[ORDERS + order, column]
            if total > 0:
                smoothing *= 1.0 if matches > 0 else 0.5
                product = product * (matches if matches > 0 else smoothing) / total
                orders = orders + 1
        if statistics[0, column] <= 0 or (orders < ORDERS and not sentence):
            scores[column] = 0.0
            continue
        ratio = statistics[REFERENCE_LENGTH, column] / statistics[ORDERS, column]
        mean = math.sqrt(math.sqrt(product)) if orders == 4 else product ** (1 / orders)
        scores[column] = 100 * mean * (math.exp(1 - ratio) if ratio > 1 else 1.0)
