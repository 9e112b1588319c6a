"""The folder of lattices that one stage hands to the next, written so that a run can resume.

manifest.json   the format version, the weights, the segments' positions, and whether the run finished
words.txt       the word map
N.fst           segment N as a stock OpenFst acceptor, with the total cost
N.features      its feature columns and surface forms: a line of JSON, then the columns' bytes
journal.jsonl   what the run has produced for each finished segment
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from operator import index
from pathlib import Path
from typing import Any

import numpy as np

from wfstmt.errors import DataError, UsageError, check_version, located, log, malformed
from wfstmt.files import PathLike, open_binary, whole_file
from wfstmt.formats.wordmap import read_word_map
from wfstmt.indexing import group_by
from wfstmt.lattice.binary import Cursor, read_table, table_bytes
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, as_lattice
from wfstmt.lattice.symbols import RESERVED, escape
from wfstmt.text.tokenizer import Tokenizer

FORMAT_VERSION = 1
MANIFEST, _WORDS, _JOURNAL = "manifest.json", "words.txt", "journal.jsonl"
_FORM = "form of the arc"


def read_manifest(folder: Path) -> dict[str, Any]:
    with located(folder / MANIFEST), malformed("not a manifest that wfstmt wrote"):
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["kind"] != "lattices":
            raise DataError(f"this folder holds a model ({manifest['kind']}), not lattices")
        check_version(manifest["version"], FORMAT_VERSION)
        if not 1 <= index(manifest["first"]) <= index(manifest["last"]) + 1 <= 2**31:
            raise ValueError
        return {key: manifest[key] for key in ("first", "last", "complete", "fingerprint", "weights")}


def read_segment(folder: Path, number: int) -> Segment:
    with open_binary(folder / f"{number}.features") as stream:
        head, body = stream.readline(), stream.read()
    with malformed(f"{number}.features is damaged; run the stage that wrote it again"):
        described = json.loads(head)
        matrix = np.frombuffer(body, np.float64).reshape(len(described["features"]) + 1, -1).copy()
        cost = matrix[0]
        features = dict(zip(described["features"], matrix[1:], strict=True))
        rest = {"weights": dict(described["weights"]), "scored": described["scored"]}
        if "texts" in described:
            listed = NBest.of(described["texts"], -cost)
            return replace(listed, features=features, sparse=frozenset(described["sparse"]), **rest)
        rest["forms"] = list(described["forms"])
    with open_binary(folder / f"{number}.fst") as stream:
        table = read_table(Cursor(stream.read()))
    if len(cost) != len(table.label):
        raise DataError(f"{number}.fst no longer fits {number}.features; read edited machines as {folder}/%d.fst")
    lattice = Lattice(replace(table, cost=cost, features=features), read_word_map(folder / _WORDS))
    features = dict(lattice.features)
    # Forms are stored from 1, so that 0 is none.
    form = (features.pop(_FORM) - 1).astype(np.int32) if _FORM in features else None
    return lattice.replace(features=features, form=form, **rest)


class FolderWriter:
    """Writes segments in order. It keeps those of an earlier run with the same `fingerprint`."""

    def __init__(self, path: PathLike, positions: range, fingerprint: str, weights: Mapping[str, float]) -> None:
        self.folder, self.next_number = Path(path), positions.start + 1
        self.manifest: dict[str, Any] = {"kind": "lattices", "version": FORMAT_VERSION, "weights": weights}
        self.manifest |= {"first": positions.start + 1, "last": positions.stop, "fingerprint": fingerprint}
        if (self.folder / MANIFEST).is_file():
            if read_manifest(self.folder)["fingerprint"] != fingerprint:
                log.info(f"{path} was made from other inputs or settings; starting again")
                self._clear()
        elif self.folder.exists() and (self.folder.is_file() or any(self.folder.iterdir())):
            raise UsageError(f"{path} exists and holds something else; choose another name")
        self.folder.mkdir(parents=True, exist_ok=True)
        self.finish(complete=False)
        for name in (_WORDS, _JOURNAL):
            _drop_unfinished_line(self.folder / name)
        self.symbols = dict(read_word_map(self.folder / _WORDS))
        self.labels = {symbol: label for label, symbol in self.symbols.items()}
        self._number(list(RESERVED), None)

    def journal(self) -> Iterator[dict[str, Any]]:
        """The entries of the segments that are already written."""
        with (self.folder / _JOURNAL).open("rb") as lines:
            for line in lines:
                self.next_number += 1
                yield json.loads(line)

    def add(self, segment: Segment, entry: Mapping[str, Any], tokenizer: Tokenizer) -> None:
        lattice = as_lattice(segment, tokenizer)
        ids = self._number([*RESERVED, *map(escape, lattice.words[3:])], lattice.ids)
        machine = table_bytes(replace(lattice.table(ids), symbols=None))
        (self.folder / f"{self.next_number}.fst").write_bytes(machine)
        features = dict(segment.features)
        described: dict[str, Any] = {"weights": segment.weights, "scored": segment.scored}
        if isinstance(segment, NBest):
            described |= {"texts": segment.texts, "sparse": sorted(segment.sparse)}
            matrix = np.stack([segment.cost, *features.values()])
        else:
            described["forms"] = segment.forms
            features |= {} if segment.form is None else {_FORM: segment.form.astype(np.float64) + 1}
            # The rows follow the machine's: by source, then the final weight.
            order = group_by(segment.source, segment.states)[0]
            matrix = np.zeros((len(features) + 1, segment.arcs + 1))
            for row, column in zip(matrix, [segment.cost, *features.values()], strict=True):
                column.take(order, out=row[:-1], mode="clip")
        with (self.folder / f"{self.next_number}.features").open("wb") as stream:
            stream.write(json.dumps(described | {"features": list(features)}).encode() + b"\n")
            stream.write(matrix.data)
        self._append(_JOURNAL, json.dumps(entry) + "\n")
        self.next_number += 1

    def finish(self, complete: bool = True) -> None:
        with whole_file(self.folder / MANIFEST) as stream:
            stream.write(json.dumps(self.manifest | {"complete": complete}, indent=1).encode())

    def _number(self, symbols: list[str], preferred: Any) -> list[int]:
        """The symbols' labels. A new one keeps the label that it came with, if that is free."""
        added = []
        for place, symbol in enumerate(symbols):
            if symbol not in self.labels:
                label = preferred[place] if preferred else len(self.symbols)
                while label in self.symbols:
                    label = max(label + 1, len(self.symbols))
                self.symbols[label], self.labels[symbol] = symbol, label
                added.append(f"{symbol}\t{label}\n")
        self._append(_WORDS, "".join(added))
        return [self.labels[symbol] for symbol in symbols]

    def _append(self, name: str, text: str) -> None:
        with (self.folder / name).open("ab") as stream:
            stream.write(text.encode())

    def _clear(self) -> None:
        for file in [self.folder / _JOURNAL, self.folder / _WORDS, *self.folder.iterdir()]:
            if file.name in (_JOURNAL, _WORDS) or (file.stem.isdecimal() and file.suffix in (".fst", ".features")):
                file.unlink(missing_ok=True)


def _drop_unfinished_line(path: Path) -> None:
    with path.open("a+b") as stream:
        stream.seek(0)
        stream.truncate(sum(len(line) for line in stream if line.endswith(b"\n")))
