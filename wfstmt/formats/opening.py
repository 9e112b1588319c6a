"""The one function that opens any input."""

import hashlib
import os
import pickle
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from wfstmt.errors import DataError, UsageError, located
from wfstmt.files import PathLike, decoded_lines, open_binary
from wfstmt.formats import archive, folder, parsing, wmt
from wfstmt.formats.copies import check_multiple, machines, scratch, text_file
from wfstmt.formats.input import Input, Pending
from wfstmt.formats.numbered import PLACEHOLDER, numbered_files, stage_folder, stem
from wfstmt.formats.reading import Reading
from wfstmt.lattice.binary import MAGIC
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.options import Options, check_choice
from wfstmt.stored import is_model


@runtime_checkable
class Machine(Protocol):
    """A `pynini.Fst`, named without the cost of importing pynini."""

    def write_to_string(self) -> bytes: ...


# A path or a pattern; or the segments themselves, each a line, a list of lines, a list, a lattice or a machine.
Source = PathLike | Segment | Machine | Iterable[str | Sequence[str] | Segment | Machine]
FORMATS = (*parsing.TEXT_FORMATS, "fst", "wmt")


def open_inputs(source: Source, options: Options, kind: str = "hyp", name: str = "") -> list[Input]:
    """The inputs in `source`: one, but for a WMT file, which has any number of the `kind` `src`, `ref` or `hyp`."""
    check_choice("format", options.format, (None, *FORMATS))
    name = name or (stem(source) if isinstance(source, str | os.PathLike) else "")
    symbols = options.word_maps.get(name, options.word_maps.get(""))
    reading = Reading(options.format, symbols, options.encoding, options.subwords)
    if not isinstance(source, str | os.PathLike):
        return [_in_memory(source, reading, options.candidates)]
    return [replace(one, path=source) for one in _open_path(source, reading, options, kind)]


def _open_path(source: PathLike, reading: Reading, options: Options, kind: str) -> list[Input]:
    path = Path(source)
    if is_model(path):
        raise DataError(f"{source} is a model, not translations; give it to an option such as --lm")
    if (path / folder.MANIFEST).is_file():
        return [stage_folder(path, reading)]
    if path.is_dir() or (PLACEHOLDER.search(path.name) and not path.exists()):
        return [numbered_files(path, reading)]
    copy = scratch()
    with open_binary(source) as stream:
        first = stream.read(4)
        copy.write(first)
        shutil.copyfileobj(stream, copy)
    if first == MAGIC or first in archive.MAGICS or options.format == "fst":
        with located(source):
            return [machines(str(source), copy, first in archive.MAGICS, reading)]
    copy.seek(0)
    lines = decoded_lines(copy, source, options.encoding)
    opening = list(islice(lines, 300))
    head, lines = parsing.head_of(opening), chain(opening, lines)
    name = options.format or ("text" if options.candidates else wmt.detect(head))
    if name == "wmt":
        text = list(lines)
        with located(source):
            texts = wmt.load(text)
        chosen = texts[kind] or next(filter(None, texts.values()), {})
        if not chosen or (not texts[kind] and sum(map(bool, texts.values())) > 1):
            raise DataError(f"{source} has no <{kind}> segments")
        return [
            replace(_in_memory(v, reading, None), name=k, place=f"{source} ({k})", format=name)
            for k, v in chosen.items()
        ]
    name = name or (parsing.detect(head) if kind != "ref" else "text")
    return [text_file(str(source), lines, replace(reading, format=name), options.candidates or 1)]


def open_input(source: Source, options: Options, kind: str = "hyp") -> Input:
    inputs = open_inputs(source, options, kind)
    if len(inputs) > 1:
        raise UsageError(f"{source} holds {len(inputs)} texts, and this takes one; `combine` and `score` take all")
    return inputs[0]


def open_texts(sources: Iterable[Source], options: Options, kind: str) -> list[Input]:
    """Open sources or references, to which the options that describe the main input do not apply."""
    plain = replace(options, format=None, candidates=None, subwords=None)
    return [one for source in sources for one in open_inputs(source, plain, kind)]


def _in_memory(source: Any, reading: Reading, candidates: int | None) -> Input:
    items = [source] if isinstance(source, Segment | Machine) else list(source)
    if candidates:
        check_multiple("the list", len(items), candidates)
        items = [items[first : first + candidates] for first in range(0, len(items), candidates)]

    def fetch(position: int) -> Pending:
        return Pending("the list", partial(_as_segment, items[position], reading), reading.subwords)

    return Input("", "the list", "memory", len(items), fetch, lambda: hashlib.sha256(pickle.dumps(items)).hexdigest())


def _as_segment(item: Any, reading: Reading) -> Segment:
    if isinstance(item, Segment):
        return item
    if not isinstance(item, str) and isinstance(item, Machine):
        return Lattice(item, reading.word_map)
    texts = [item.rstrip("\r\n")] if isinstance(item, str) else item
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise DataError(f"a segment is a string, a list of strings, an NBest, a Lattice or an Fst, not {item!r:.40}")
    return NBest.of(texts)
