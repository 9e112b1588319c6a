"""One segment's confidences as JSON, as tags, in a terminal's colours, or on a page."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from itertools import accumulate

import numpy as np

from wfstmt import page
from wfstmt.arrays import Floats
from wfstmt.confidence.features import WordFeatures

_STYLE = """
button { font: inherit; padding: .1rem .7rem; }
.word { position: relative; border-radius: 3px; background: hsl(8 95% 60% / var(--doubt)); }
.BAD { text-decoration: underline wavy #a3200c 1px; text-underline-offset: 5px; }
.word:is(:hover, :focus)::after { content: attr(data-tip); position: absolute; top: 1.7em; inset-inline-start: 0;
  z-index: 1; white-space: pre; font-size: .85rem; padding: .3rem .6rem; border-radius: 4px; color: #fff;
  background: #1d2430; unicode-bidi: plaintext; }
"""
_SCRIPT = """
function sortBy(key) {
  const main = document.querySelector("main");
  for (const one of [...main.children].sort((a, b) => a.dataset[key] - b.dataset[key])) main.append(one);
}
"""
PAGE_HEAD = page.head(
    "Word confidence",
    "The redder a word, the likelier that it is wrong. Point at one to see the alternatives.<br>"
    """<button onclick="sortBy('number')">In order</button> """
    """<button onclick="sortBy('score')">Least confident first</button>""",
    _STYLE,
    _SCRIPT,
)


@dataclass(frozen=True)
class WordConfidences:
    """One segment's words. `confidence` is each one's probability of being correct, and `score` their mean.

    `spans` are the words' starts and ends in `text`, in characters.
    """

    text: str
    words: list[str]
    confidence: list[float]
    tags: list[str]
    spans: list[list[int]]
    score: float
    alternatives: list[dict[str, float]] = field(default_factory=list, repr=False)

    @classmethod
    def of(
        cls, features: WordFeatures, confidence: Floats, threshold: float, rivals: bool = False
    ) -> "WordConfidences":
        ends = accumulate(map(len, features.forms))
        starts = (
            end - len(form) + form.index(w) for end, form, w in zip(ends, features.forms, features.words, strict=True)
        )
        spans = [[start, start + len(word)] for start, word in zip(starts, features.words, strict=True)]
        tags = ["OK" if value >= threshold else "BAD" for value in confidence.tolist()]
        score = round(float(confidence.mean()), 4) if len(confidence) else 0.0
        others = [_alternatives(features, slot) for slot in range(len(spans) * rivals)]
        return cls(features.text, features.words, confidence.round(4).tolist(), tags, spans, score, others)

    def as_json(self) -> str:
        return json.dumps(
            {name: value for name, value in vars(self).items() if name != "alternatives"}, ensure_ascii=False
        )

    def as_tags(self) -> str:
        return " ".join(self.tags)

    def in_colour(self) -> str:
        def visible(text: str) -> str:
            """Control characters must not reach the terminal."""
            return re.sub(r"[\x00-\x08\x0a-\x1f\x7f-\x9f]", "\ufffd", text)

        def coloured(index: int, word: str) -> str:
            code = "31;4" if self.tags[index] == "BAD" else "33" if self.confidence[index] < 0.7 else ""
            return f"\x1b[{code}m{word}\x1b[0m" if code else word

        return self._decorated(visible, coloured)

    def as_html(self, number: int) -> str:
        def shaded(index: int, word: str) -> str:
            rivals = (f"\n{other or '(nothing)'}  {share:.0%}" for other, share in self.alternatives[index].items())
            tip = escape(f"confidence {self.confidence[index]:.0%}" + "".join(rivals)).replace("\n", "&#10;")
            doubt = 0.8 * (1 - self.confidence[index]) ** 2
            return f'<span class="word {self.tags[index]}" style="--doubt:{doubt:.2f}" data-tip="{tip}">{word}</span>'

        label = f"<small>{number} · {self.score:.0%}</small>"
        line = f'<p class="line" dir="auto">{self._decorated(escape, shaded)}</p>'
        return f'<section data-number="{number}" data-score="{self.score}">{label}{line}</section>'

    def _decorated(self, safe: Callable[[str], str], decorate: Callable[[int, str], str]) -> str:
        pieces, done = [], 0
        for index, (start, end) in enumerate(self.spans):
            pieces += [safe(self.text[done:start]), decorate(index, safe(self.text[start:end]))]
            done = end
        return "".join(pieces) + safe(self.text[done:])


def _alternatives(features: WordFeatures, slot: int) -> dict[str, float]:
    """The likeliest other words in a slot. The empty string is no word."""
    words = ["", *features.vocabulary]
    shares = np.bincount(features.rivals[:, slot] + 1, features.shares)
    best = (label for label in np.argsort(-shares, kind="stable")[:5] if shares[label] >= 0.005)
    return {words[label]: float(shares[label]) for label in best if words[label] != features.words[slot]}
