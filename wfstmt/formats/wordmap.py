"""Word maps: a word and its label on each line, in either order."""

import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from wfstmt.errors import DataError
from wfstmt.files import PathLike, read_lines, stamp

_FIELD = re.compile(r"[^ \t]+")


def read_word_map(path: PathLike, encoding: str = "utf-8") -> Mapping[int, str]:
    """The symbol of each label. Where both columns are numbers, the label is second, as in OpenFst."""
    return _read(Path(path), stamp(path), encoding)


@lru_cache(maxsize=8)
def _read(path: Path, _stamp: str, encoding: str) -> dict[int, str]:
    rows = [(n, _FIELD.findall(line)) for n, line in enumerate(read_lines(path, encoding), 1) if line]
    side = int(sum(row[-1].isdecimal() for _, row in rows) >= sum(row[0].isdecimal() for _, row in rows))
    symbols: dict[int, str] = {}
    for number, row in rows:
        if len(row) != 2 or not row[side].isdecimal() or len(row[side]) > 18:
            raise DataError(f"{path}, line {number}: a word map has a word and its number on each line")
        if symbols.setdefault(int(row[side]), row[1 - side]) != row[1 - side]:
            raise DataError(f"{path}, line {number}: label {row[side]} has two words; give it one")
    return symbols
