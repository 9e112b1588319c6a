"""Arabic normalisation, and two clitic segmentations after Habash and Sadat (2006), as pynini rewrite rules."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

import pynini
from pynini.lib import pynutil

_ARABIC = re.compile("[\u0600-\u06ff]+")
_WORD = re.compile("[\u0621-\u064a]+")
# A split must pay this much, against the log of how much more frequent the stem is than the whole word.
_CONJUNCTIONS = {"و": -1.5, "ف": 2.0}
_PREPOSITIONS = {"ب": -0.5, "ل": -0.5, "ك": 3.0}
_ARTICLE_COST, _PRONOUN_COST = -4.0, -0.3
_PRONOUNS = ("ه", "ها", "هم", "هما", "هن", "ك", "كم", "نا", "ني")
_SHORTEST_STEM = 3
_SHORT_STEMS = ("في", "من", "ما", "لا", "لم", "لن", "هو", "هي", "قد", "عن", "مع", "ان", "هل", "كل")
SCHEMES = ("particles", "clitics")


def _rewritten(text: str, rule: pynini.Fst) -> str | None:
    best = pynini.shortestpath(pynini.accep(text, token_type="utf8") @ rule)
    return best.string("utf8") if best.num_states() else None


@cache
def normalizer() -> pynini.Fst:
    """Drops vowel marks and tatweel, and unifies alefs, final yeh, digits and punctuation."""
    changes = [(chr(code), "") for code in (*range(0x64B, 0x653), 0x640, 0x670)]
    changes += zip("أإآٱى،؛؟٪٠١٢٣٤٥٦٧٨٩", "ااااي,;?%0123456789", strict=True)
    with pynini.default_token_type("utf8"):
        letters = pynini.union(*map(chr, range(0x600, 0x700)), *",;?%0123456789").closure()
        return pynini.cdrewrite(pynini.string_map(changes), "", "", letters).optimize()


@cache
def _normalized_run(run: str) -> str:
    return _rewritten(run, normalizer()) or ""


def normalize(line: str) -> str:
    return _ARABIC.sub(lambda run: _normalized_run(run[0]), line)


class Segmenter:
    """Splits conjunctions and prepositions (`particles`), or those, the article and pronouns (`clitics`).

    A split stands only if what is left is a word of the normalised text that the segmenter was given.
    """

    def __init__(self, scheme: str, lines: Iterable[str]) -> None:
        counts = Counter(word for line in lines for word in _WORD.findall(line))
        with pynini.default_token_type("utf8"):
            self.rule = _analyser(scheme, counts).arcsort("ilabel")
        self._known: dict[str, str] = {}

    def word(self, word: str) -> str:
        if word not in self._known:
            analysed = _rewritten(word, self.rule)
            self._known[word] = word if analysed is None else analysed
        return self._known[word]

    def __call__(self, line: str) -> str:
        return _WORD.sub(lambda word: self.word(word[0]), line)


def _analyser(scheme: str, counts: Counter[str]) -> pynini.Fst:
    def words(chosen: Iterable[str]) -> pynini.Fst:
        return pynini.string_map([(word, word, str(20 - math.log(counts[word]))) for word in chosen])

    def prefixes(costs: dict[str, float]) -> pynini.Fst:
        return pynini.string_map([(letter, f"{letter}+ ", str(cost)) for letter, cost in costs.items()])

    long = [word for word in counts if len(word) >= _SHORTEST_STEM]
    stem, preposition = words(long), prefixes(_PREPOSITIONS).ques
    # After the preposition l, the article loses its alef.
    if scheme == "particles":
        definite = [
            (f"ل{word[1:]}", f"ل+ {word}", str(19.5 - math.log(counts[word]))) for word in long if word.startswith("ال")
        ]
        body = preposition + stem | pynini.string_map(definite)
    else:
        article = preposition + pynini.cross("ال", "ال+ ") | pynini.cross("لل", "ل+ ال+ ")
        pronoun = pynini.string_map([(suffix, f" +{suffix}", str(_PRONOUN_COST)) for suffix in _PRONOUNS])
        # Before a pronoun, teh marbuta is written as teh.
        feminine = pynini.string_map(
            [(f"{w[:-1]}ت", w, str(20 - math.log(counts[w]))) for w in long if w.endswith("ة")]
        )
        body = (
            preposition + (stem + pronoun.ques | feminine + pronoun) | pynutil.add_weight(article, _ARTICLE_COST) + stem
        )
    short = words(word for word in _SHORT_STEMS if word in counts)
    return (prefixes(_CONJUNCTIONS).ques + (body | short) | words(counts)).rmepsilon()
