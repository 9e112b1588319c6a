"""Metrics by name, and the language that decides how they split text."""

from collections.abc import Iterable
from itertools import islice

import regex

from wfstmt.metrics.bleu import Bleu
from wfstmt.metrics.chrf import Chrf
from wfstmt.metrics.metric import Metric
from wfstmt.metrics.ter import Ter, TerBleu
from wfstmt.options import check_choice

METRICS = ("bleu", "chrf", "chrf++", "ter", "ter-bleu")


def metric_named(name: str, language: str | None = None, lowercase: bool = False) -> Metric:
    """TER ignores case, as sacrebleu's does, whatever `lowercase` says."""
    check_choice("the metric", name, METRICS)
    if name.startswith("chrf"):
        return Chrf(lowercase, name.count("+"))
    if name == "bleu":
        return Bleu(language, lowercase)
    return Ter(language) if name == "ter" else TerBleu(Ter(language), Bleu(language, lowercase))


def detect_language(lines: Iterable[str]) -> str | None:
    """`zh` or `ja`, if the first lines are mostly in those scripts."""
    sample = " ".join(line[:500] for line in islice(filter(None, lines), 20))
    han = len(regex.findall(r"\p{Han}", sample))
    kana = len(regex.findall(r"[\p{Hiragana}\p{Katakana}]", sample))
    if han + kana <= len(regex.findall(r"[\p{L}--\p{Han}--\p{Hiragana}--\p{Katakana}]+", sample, regex.V1)):
        return None
    return "ja" if 10 * kana > han else "zh"
