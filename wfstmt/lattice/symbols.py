"""The reserved labels, and how any word is written as one OpenFst symbol."""

import re
from collections.abc import Sequence
from urllib.parse import quote, unquote

EPSILON, BEGIN, END = range(3)
RESERVED = ("<eps>", "<s>", "</s>")
# HiFST's marks for a deleted source word, an unknown word and a separator.
HIFST_EPSILONS = frozenset({999999999, 999999998, 999999992})

_ESCAPE = "␛"
_UNSAFE = re.compile(rf"[\x00-\x20]|^{_ESCAPE}|^$")


def escape(word: str, reserved: Sequence[str] = RESERVED) -> str:
    """A symbol for `word` that has no space in it and is not a reserved one."""
    return _ESCAPE + quote(word, safe="<>/*@") if word in reserved or _UNSAFE.search(word) else word


def unescape(symbol: str) -> str:
    return unquote(symbol[1:]) if symbol.startswith(_ESCAPE) and len(symbol) > 1 else symbol


def symbol_table(words: Sequence[str], ids: Sequence[int] | None = None) -> dict[int, str]:
    """The symbols of a lattice's words, under their `ids` or else their indices."""
    return dict(zip(ids or range(len(words)), [*RESERVED, *map(escape, words[3:])], strict=True))
