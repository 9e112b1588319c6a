"""ARPA and KenLM binary models, through the kenlm package."""

import math
import os
import re
import tempfile
from collections.abc import Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np

from wfstmt.errors import DataError, import_extra
from wfstmt.files import PathLike, open_binary, read_lines, stamp
from wfstmt.indexing import number_keys
from wfstmt.lattice.expansion import Grams
from wfstmt.lattice.symbols import BEGIN, END, RESERVED
from wfstmt.rescoring.model import Context
from wfstmt.rescoring.ngram import GramScores, LanguageModel, StupidBackoff
from wfstmt.stored import is_model

_LN_10 = math.log(10)
# kenlm's own score for an unknown word in a model with no <unk>. It also stands for a probability of 0.
_FLOOR = -100.0


class KenLM(LanguageModel):
    """A word that the model has stays whole; any other goes through the run's tokeniser."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        self.kenlm = import_extra("kenlm", "kenlm")
        self.model = _load(self.path, stamp(path))
        self.order = self.model.order

    def __reduce__(self) -> tuple[Any, ...]:
        return KenLM, (self.path,)

    def split(self, text: str, context: Context) -> list[str]:
        words = re.findall(r"[^ \t\n\r\f\v]+", text)
        return [token for word in words for token in ([word] if word in self.model else context.tokenizer.words(word))]

    def score(self, grams: Grams, tokens: list[str]) -> GramScores:
        """Asks kenlm once for each distinct pair of its own state and a word."""
        words = [*RESERVED, *("<unk>" if token in RESERVED else token for token in tokens[END + 1 :])]
        new_state, query = self.kenlm.State, self.model.BaseFullScore
        self.model.NullContextWrite(empty := new_state())
        states, numbers = [empty], {empty: 0}
        answers: dict[int, tuple[float, int, int]] = {}
        table = np.zeros((len(grams), 3))
        for level in grams.levels:
            which, distinct = number_keys(table[grams.prefix[level], 1].astype(np.int64) << 32 | grams.word[level])
            keys = distinct.tolist()
            for key in keys:
                if key not in answers:
                    found = query(states[key >> 32], words[key & 0xFFFFFFFF], after := new_state())
                    if (number := numbers.setdefault(after, len(states))) == len(states):
                        states.append(after)
                    answers[key] = found.log_prob, number, 0 if found.oov else found.ngram_length
            table[level] = np.array([answers[key] for key in keys])[which]
        table[BEGIN, 0] = 0.0
        score = np.where(np.isfinite(table[:, 0]), table[:, 0], _FLOOR) * _LN_10
        return GramScores(score, table[:, 1].astype(np.int32), table[:, 2].astype(np.int32))


def open_language_model(path: PathLike) -> LanguageModel:
    return StupidBackoff(path) if is_model(path) or not Path(path).is_file() else KenLM(path)


@lru_cache(maxsize=4)
def _load(path: Path, _stamp: str) -> Any:
    kenlm = import_extra("kenlm", "kenlm")
    config = kenlm.Config()
    config.show_progress, config.arpa_complain = False, kenlm.ARPALoadComplain.NONE
    try:
        return kenlm.Model(os.fspath(path), config)
    except (OSError, UnicodeDecodeError) as error:
        with open_binary(path) as stream:
            if stream.read(4) == b"mmap":
                raise DataError(f"{path}: kenlm cannot read it: {_cause(error)}") from None
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".arpa") as tidy:
        tidy.writelines(f"{line}\n" for line in _tidied(path))
        tidy.flush()
        try:
            return kenlm.Model(tidy.name, config)
        except (OSError, UnicodeDecodeError) as error:
            raise DataError(f"{path}: kenlm cannot read it: {_cause(error)}") from None


def _tidied(path: Path) -> Iterator[str]:
    """An ARPA file in the layout that kenlm insists on. A real fault is refused with its line.

    A model that has no sentence boundaries gets them, at no cost.
    """
    unigrams = takewhile(lambda line: not line.startswith("\\2-grams:"), read_lines(path))
    absent = sorted({"<s>", "</s>"}.difference(word for line in unigrams for word in line.split()[1:2]))
    promised: dict[int, int] = {}
    order, left = -1, 0
    for number, line in enumerate(read_lines(path), 1):
        fields = re.findall(r"[^ \t]+", line)
        if order < 0 or not fields:
            if fields == ["\\data\\"]:
                order = 0
                yield fields[0]
        elif section := re.fullmatch(r"\\(?:(\d)-grams:|end\\)", fields[0]):
            if left:
                problem = f"has {promised[order] - left} {order}-grams, and its header says {promised[order]}"
                raise DataError(f"{path}, line {number}: the file {problem}; write it again")
            order = int(section[1] or 0)
            left = promised.get(order, 0)
            if left or not order:
                yield from ["", fields[0]]
            yield from (f"0\t{word}" for word in absent if order == 1)
            if not order:
                return
        elif not order and (size := re.fullmatch(r"ngram(\d)=(\d+)", "".join(fields))):
            length, count = map(int, size.groups())
            promised[length] = count
            if count:
                yield f"ngram {length}={count + len(absent) if length == 1 else count}"
        elif order and len(fields) - order in (1, 2) and re.fullmatch(r"[-+]?([\d.]+([eE][-+]?\d+)?|inf)", fields[0]):
            left -= 1
            # Rounding leaves some tools' log probabilities just above 0.
            probability = fields[0] if fields[0].startswith("-") else "0"
            yield "\t".join([probability, " ".join(fields[1 : order + 1]), *fields[order + 1 :]])
        else:
            raise DataError(f"{path}, line {number}: not a log probability, {order} words and perhaps a back-off")
    kind = "is cut short; write it again" if order >= 0 else "is not an ARPA or KenLM model; try `wfstmt train lm`"
    raise DataError(f"{path} {kind}")


def _cause(error: Exception) -> str:
    """kenlm's reason, without the C++ around it."""
    return re.sub(r"^.*threw \w+(?: because `.*?')?\.?\s*|\)$", "", " ".join(str(error).split()))
