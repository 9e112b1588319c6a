"""The reversible tokeniser.

A *form* is a token as it was written, with the white space before it. A *word* is the token alone.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import regex

SPACES = " \t\n\r\f\v"

# Scripts written without spaces between words split into characters.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{N}}_\u200c\u200d]--[{_UNSPACED}]]"
_IN_URL = rf"[{_LETTER}\-.~:/?#@!$&*+,;=%]"
# Every repetition that can fail late is bounded, so that time is linear in the line.
_TOKEN = "|".join(
    [
        r"[A-Za-z]++(?=[ ]|$)",  # Most words: tried first, for speed alone.
        rf"(?:(?:https?|ftp)://|www\.)(?:{_IN_URL}|\({_IN_URL}{{0,200}}+\))+(?<![.,;:!?])",
        rf"{_LETTER}++(?:[\-'’.@]{_LETTER}++|(?<=\d)[,:/\u066b\u066c](?=\d){_LETTER}++"
        rf"|\+(?=[\w.+]{{1,64}}@){_LETTER}++)*+",
        r"</?[A-Za-z0-9][\w:\-]{0,40}+(?:[ ]+[\w:\-]+=(?:\"[^\"]{0,500}\"|'[^']{0,500}'|[^\s<>]{1,500}+))*+[ ]?/?>",
        r"\{\{[^{}]{1,60}\}\}|\$?\{[\w.:!\-]{0,60}\}",
        r"(?<!\d)%(?:\d+\$|\(\w{1,60}\))?(?:\.?\d{1,3})?[sdif@](?!\w)",
        r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
        r"\.{2,}|…+|—+|-{2,}",
        r"(?:\p{RI}\p{RI}|\S)(?:[\p{M}\p{Emoji_Modifier}]|\u200d\p{Extended_Pictographic})*+",
    ]
)
_WORDS = regex.compile(_TOKEN, regex.V1)
_FORMS = regex.compile(rf"\s*+(?:{_TOKEN})(?:\s++\Z)?|\s++", regex.V1)
_words_of_piece = lru_cache(maxsize=1 << 15)(_WORDS.findall)
_SPLIT_WORDS = re.compile(rf"[^{SPACES}]+")
_SPLIT_FORMS = re.compile(rf"[{SPACES}]*+[^{SPACES}]+(?:[{SPACES}]++\Z)?|[{SPACES}]+")
_WHITE_SPACE = "".join(regex.findall(r"\s", "".join(map(chr, range(0x3001)))))


@dataclass(frozen=True)
class Tokenizer:
    """How lines become words.

    By default punctuation is split off, Chinese and Japanese split into characters, and URLs, numbers, tags
    and placeholders stay whole. With `tokenized`, only ASCII white space splits.
    """

    tokenized: bool = False
    lowercase: bool = False

    def forms(self, line: str) -> list[str]:
        """The tokens with their spacing and case: joined, they are `line`.

        The last one also has the line's trailing space. A blank line is one form, whose word is empty.
        """
        return (_SPLIT_FORMS if self.tokenized else _FORMS).findall(line)

    def word(self, form: str) -> str:
        """The word that one of `forms` stands for."""
        word = form.strip(SPACES if self.tokenized else _WHITE_SPACE)
        return word.lower() if self.lowercase else word

    def words(self, line: str) -> list[str]:
        """The words of `line`, without their spacing."""
        if self.tokenized:
            words = list(filter(None, line.split(" "))) if line.isprintable() else _SPLIT_WORDS.findall(line)
        elif "<" in line or "{" in line:
            words = _WORDS.findall(line)
        else:  # Only tags and placeholders span spaces, so each piece's tokens can be remembered.
            words = list(chain.from_iterable(map(_words_of_piece, line.split(" "))))
        return [word.lower() for word in words] if self.lowercase else words
