"""From labels back to text that a person would sign, and the faults that a combination must not add."""

import re
from functools import cached_property
from itertools import pairwise

import numpy as np
import regex

from wfstmt.arrays import Ints
from wfstmt.combination.ballot import Ballot
from wfstmt.lattice.symbols import BEGIN

_PAIRS = dict(zip("([{（【《「『“«", ")]}）】》」』”»", strict=True))
_MARKS = re.compile("[" + re.escape("".join([*_PAIRS, *_PAIRS.values(), '"'])) + "]")
_SINGLE_QUOTE = re.compile(r"(?<!\w)['‘’]|(?<![\ws])['’](?!\w)|(?<=[^\Ws])['’](?!\w)")
_PILED_MARKS = re.compile(r"[,;:!?，。；：！？、] ?[.,;:!?，。；：！？、]")
_LONG_WORD = regex.compile(r"[\p{L}--\p{Han}--\p{Hiragana}--\p{Katakana}]{4,}", regex.V1)
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|[[\w]--[\p{Han}\p{Hiragana}\p{Katakana}]]+", regex.V1)
_NO_SPACE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uffef]")


class Writer:
    """Spaces each word as the weightiest system that has it after the same words did."""

    def __init__(self, ballot: Ballot, preference: Ints) -> None:
        self.ballot, self.preference = ballot, preference

    @cached_property
    def _forms(self) -> dict[tuple[int, ...], str]:
        forms: dict[tuple[int, ...], str] = {}
        for row in self.preference[::-1].tolist():
            labels = self.ballot.sentences[row].tolist()
            written = self.ballot.forms[row]
            before = [BEGIN, BEGIN, *labels]
            forms.update(zip(zip(labels[1:]), written[1:], strict=True))
            forms.update(zip(zip(before[1:], labels, strict=False), written, strict=True))
            forms.update(zip(zip(before, before[1:], labels, strict=False), written, strict=True))
        return forms

    @cached_property
    def _whole(self) -> dict[bytes, str]:
        return {self.ballot.sentences[row].tobytes(): self.ballot.texts[row] for row in self.preference[::-1].tolist()}

    def text(self, labels: Ints) -> str:
        if (whole := self._whole.get(labels.tobytes())) is not None:
            return whole
        padded, forms = [BEGIN, BEGIN, *labels.tolist()], self._forms
        contexts = zip(padded, padded[1:], padded[2:], strict=False)
        written = [forms.get(key) or forms.get(key[1:]) or self._new_neighbour(*key[1:]) for key in contexts]
        return "".join(written).strip()

    def _new_neighbour(self, before: int, label: int) -> str:
        previous, word = self.ballot.words[before], self.ballot.words[label]
        if _NO_SPACE.match(word) or _NO_SPACE.match(previous) or previous in _PAIRS:
            return word
        return self._forms.get((label,), " " + word) if not word[0].isalnum() else " " + word


def is_unpaired(text: str) -> bool:
    """Whether a bracket or a double quotation mark lacks its partner."""
    waiting: list[str] = []
    for mark in _MARKS.findall(text):
        if waiting and waiting[-1] == mark:
            waiting.pop()
        else:
            waiting.append('"' if mark == '"' else _PAIRS.get(mark, ""))
    return bool(waiting)


def repeats(text: str) -> tuple[bool, bool, bool]:
    """Whether a word or two is said twice in a row, and whether a phrase of three words, or of four, is said twice."""
    words = _WORD.findall(text.lower())
    pairs = list(pairwise(words))
    stutters = any(a == b for a, b in pairs) or any(a == b for a, b in zip(pairs, pairs[2:], strict=False))
    phrases = (list(zip(pairs, later, strict=False)) for later in (words[2:], pairs[2:]))
    three, four = (len(set(some)) < len(some) for some in phrases)
    return stutters, three, four


def faults(text: str) -> Ints:
    """The kinds of damage in a line, as flags."""

    mixes_quotes = bool(re.search("[\"']", text) and re.search("[“”‘’]", text))
    return np.array(
        [
            is_unpaired(text),
            len(_SINGLE_QUOTE.findall(text)) % 2,
            mixes_quotes,
            bool(_PILED_MARKS.search(text)),
            text[:1].islower(),
            *repeats(text),
        ],
        np.int32,
    )


def long_words(text: str) -> int:
    return len(_LONG_WORD.findall(text))
