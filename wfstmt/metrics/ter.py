"""TER, equal to sacrebleu's, and its mean with BLEU."""

from collections.abc import Iterator, Sequence

import numpy as np

from wfstmt.arrays import Floats
from wfstmt.metrics.bleu import Bleu, tokenizer_for
from wfstmt.metrics.metric import Metric
from wfstmt.text.alignment import ter_edits
from wfstmt.text.sequences import Sequences


def ter_settings(language: str | None) -> dict[str, bool]:
    """sacrebleu's options for a language: Chinese and Japanese must be split into characters."""
    return dict.fromkeys(("normalized", "asian_support"), tokenizer_for(language) != "13a")


class Ter(Metric):
    """The statistics are the fewest edits to any reference, and the references' mean length."""

    name, sign = "TER", -1

    def __init__(self, language: str | None = None, lowercase: bool = True) -> None:
        from sacrebleu.metrics import TER

        self.tokenizer = TER(case_sensitive=not lowercase, **ter_settings(language)).tokenizer

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
        encoded = self._encode([*hypotheses, *references])
        theirs = encoded.part(len(hypotheses), len(encoded))
        edits = ter_edits(encoded.part(0, len(hypotheses)), theirs).min(axis=1)
        return np.stack([edits, np.full(len(edits), theirs.lengths.mean())])

    def against_each(self, texts: Sequence[str], hypotheses: int, references: Sequence[int]) -> Iterator[Floats]:
        encoded = self._encode(texts)
        own = encoded.part(0, hypotheses)
        for index in references:
            edits = ter_edits(own, encoded.part(index, index + 1))[:, 0]
            yield np.stack([edits, np.full(hypotheses, float(len(encoded[index])))])

    def gains(self, statistics: Floats, *, sentence: bool = False) -> Floats:
        edits, length = statistics
        return -100 * np.where(length > 0, edits / np.maximum(length, 1e-30), edits > 0)

    def _encode(self, texts: Sequence[str]) -> Sequences:
        return Sequences.encode([self.tokenizer(text.rstrip()).split() for text in texts])


class TerBleu(Metric):
    """(TER - BLEU) / 2, of which less is better."""

    name, sign = "(TER-BLEU)/2", -1

    def __init__(self, ter: Ter, bleu: Bleu) -> None:
        self.ter, self.bleu = ter, bleu

    def statistics(self, hypotheses: Sequence[str], references: Sequence[str]) -> Floats:
        return np.vstack([self.ter.statistics(hypotheses, references), self.bleu.statistics(hypotheses, references)])

    def gains(self, statistics: Floats, *, sentence: bool = False) -> Floats:
        return (self.ter.gains(statistics[:2]) + self.bleu.gains(statistics[2:], sentence=sentence)) / 2
