"""The one function that opens any input."""

import hashlib
import os
import pickle
import re
import shutil
import tempfile
import weakref
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, Protocol, runtime_checkable

import numpy as np

from wfstmt.arrays import Longs
from wfstmt.errors import DataError, UsageError, located
from wfstmt.files import PathLike, decoded_lines, open_binary, stamp
from wfstmt.formats import archive, folder, parsing, wmt
from wfstmt.formats.input import Input, Pending
from wfstmt.formats.reading import Key, Reading
from wfstmt.lattice.binary import MAGIC
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.options import Options, check_choice


@runtime_checkable
class Machine(Protocol):
    """A `pynini.Fst`, named without the cost of importing pynini."""

    def write_to_string(self) -> bytes: ...


# A path or a pattern; or the segments themselves, each a line, a list of lines, a list, a lattice or a machine.
Source = PathLike | Segment | Machine | Iterable[str | Sequence[str] | Segment | Machine]
FORMATS = (*parsing.TEXT_FORMATS, "fst", "wmt")
_PLACEHOLDER = re.compile(r"%\d*d|\?")


def open_inputs(source: Source, options: Options, kind: str = "hyp") -> list[Input]:
    """The inputs in `source`: one, but for a WMT file, which has any number of the `kind` `src`, `ref` or `hyp`."""
    check_choice("format", options.format, (None, *FORMATS))
    reading = Reading(options.format, options.symbols, options.encoding, options.subwords)
    if not isinstance(source, str | os.PathLike):
        return [_in_memory(source, reading, options.candidates)]
    return [replace(one, path=source) for one in _open_path(source, reading, options, kind)]


def _open_path(source: PathLike, reading: Reading, options: Options, kind: str) -> list[Input]:
    path = Path(source)
    if (path / folder.MANIFEST).is_file():
        return [_stage_folder(path, reading)]
    if path.is_dir() or (_PLACEHOLDER.search(path.name) and not path.exists()):
        return [_numbered_files(path, reading)]
    copy = _scratch()
    with open_binary(source) as stream:
        first = stream.read(4)
        copy.write(first)
        shutil.copyfileobj(stream, copy)
    if first == MAGIC or first in archive.MAGICS or options.format == "fst":
        with located(source):
            return [_machines(str(source), copy, first in archive.MAGICS, reading)]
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
    return [_text_file(str(source), lines, replace(reading, format=name), options.candidates or 1)]


def open_input(source: Source, options: Options, kind: str = "hyp") -> Input:
    inputs = open_inputs(source, options, kind)
    if len(inputs) > 1:
        raise UsageError(f"{source} holds {len(inputs)} texts, and this takes one; `combine` and `score` take all")
    return inputs[0]


def open_texts(sources: Iterable[Source], options: Options, kind: str) -> list[Input]:
    """Open sources or references, to which the options that describe the main input do not apply."""
    plain = replace(options, format=None, candidates=None, subwords=None)
    return [one for source in sources for one in open_inputs(source, plain, kind)]


def stem(path: PathLike) -> str:
    name = re.sub(r"\.(gz|bz2|xz|zst)$", "", Path(path).name)
    return Path(path).resolve().parent.name if _PLACEHOLDER.search(name) else Path(name).stem


def _in_memory(source: Any, reading: Reading, candidates: int | None) -> Input:
    items = [source] if isinstance(source, Segment | Machine) else list(source)
    if candidates:
        _check_multiple("the list", len(items), candidates)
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


def _stage_folder(path: Path, reading: Reading) -> Input:
    manifest = folder.read_manifest(path)
    if not manifest["complete"]:
        raise DataError(f"{path} is unfinished; run the command that writes it again, and it will resume")
    numbers = np.arange(manifest["first"], manifest["last"] + 1)

    def fetch(position: int) -> Pending:
        return Pending(str(path), partial(folder.read_segment, path.resolve(), position + 1), reading.subwords)

    return _with_gaps(
        Input(stem(path), str(path), "lattices", 0, fetch, partial(stamp, path)), numbers - 1, "{}.fst", 1
    )


def _numbered_files(path: Path, reading: Reading) -> Input:
    directory = path if path.is_dir() else path.parent
    pattern = r"([^.\d].*?|)(\d{1,9})(\D*|\.\D*\d)"
    if not path.is_dir():
        before, after = _PLACEHOLDER.split(path.name, maxsplit=1)
        pattern = rf"({re.escape(before)})(\d{{1,9}})({re.escape(after)})"
    files = sorted(file.name for file in os.scandir(directory) if file.is_file()) if directory.is_dir() else []
    found = [match for name in files if (match := re.fullmatch(pattern, name))]
    kinds = sorted({f"{match[1]}%d{match[3]}" for match in found})
    names = {int(match[2]): match[0] for match in found}
    if not found:
        raise DataError(f"{path}: there are no numbered files, such as 1.fst, 2.fst")
    if len(kinds) > 1 or len(names) < len(found):
        raise DataError(f"{path} has several series of numbered files; name one, such as {directory / kinds[0]}")
    base, absolute = min(1, *names), directory.resolve()

    def fetch(position: int) -> Pending:
        name = names[position + base]
        return Pending(str(directory / name), partial(parsing.parse_file, absolute / name, reading), reading.subwords)

    whole = Input(stem(path), str(path), "numbered files", 0, fetch, partial(stamp, directory))
    return _with_gaps(whole, np.array(sorted(names)) - base, "number {}", base)


def _machines(place: str, copy: IO[bytes], is_archive: bool, reading: Reading) -> Input:
    entries = list(archive.entries(copy)) if is_archive else [("", 0, copy.seek(0, 2))]
    entries.sort(key=lambda entry: _naturally(entry[0]))

    def fetch(position: int) -> Pending:
        name, start, stop = entries[position]
        parse = partial(parsing.parse_binary, _read(copy, start, stop), reading)
        return Pending(f"{place} ({name})" if name else place, parse, reading.subwords)

    return Input(stem(place), place, "far" if is_archive else "fst", len(entries), fetch, partial(_digest, copy))


def _text_file(place: str, lines: Iterator[str], reading: Reading, candidates: int) -> Input:
    """Copy the lines, and note each run that belongs to one segment: its key, first line, start and stop."""
    assert reading.format is not None
    keyed = _located_errors(place, parsing.TEXT_FORMATS[reading.format].key(lines))
    copy, spans, previous, size = _scratch(), array("q"), None, 0
    labels: dict[str, int] = {}
    for number, (key, line) in enumerate(keyed, 1):
        if key is not None:
            key = labels.setdefault(key, len(labels)) if isinstance(key, str) else key // candidates
            if key != previous:
                spans.extend((key, number, size, size))
            size += copy.write(line.encode() + b"\n")
            spans[-1] = size
        previous = key
    table, in_order = np.array(spans).reshape(-1, 4), sorted(labels, key=_naturally)
    if labels:
        table[:, 0] = np.argsort([labels[label] for label in in_order])[table[:, 0]]
    if candidates > 1 and len(table):
        _check_multiple(place, number, candidates)
    table = table[np.argsort(table[:, 0], kind="stable")]
    keys = table[:, 0].copy()

    def fetch(position: int) -> Pending:
        rows = table[keys.searchsorted(position) : keys.searchsorted(position, "right")].tolist()
        runs = [(first, _read(copy, start, stop)) for _, first, start, stop in rows]
        return Pending(place, partial(parsing.parse_spans, runs, reading), reading.subwords)

    whole = Input(stem(place), place, reading.format, 0, fetch, partial(_digest, copy), labels=in_order)
    numbered = reading.format in ("nbest", "fairseq")
    return replace(_with_gaps(whole, np.unique(keys), "id {}", 0), numbered=numbered)


def _with_gaps(whole: Input, present: Longs, label: str, base: int) -> Input:
    """The input that has only the sorted positions `present`. `label` names one as its file does, from `base`."""

    def has(position: int) -> bool:
        index = present.searchsorted(position)
        return bool(index < len(present) and present[index] == position)

    def missing(positions: range) -> list[str]:
        count = len(positions) - int(np.diff(present.searchsorted([positions.start, positions.stop]))[0])
        named = [label.format(p + base) for p in islice((p for p in positions if not has(p)), min(count, 5))]
        return named + [f"and {count - 5:,} more"] * (count > 5)

    def fetch(position: int) -> Pending:
        if has(position):
            return whole.fetch(position)
        return Pending(whole.place, partial(_refuse, f"{label.format(position + base)} is missing"))

    return replace(whole, size=int(present[-1]) + 1 if len(present) else 0, fetch=fetch, missing=missing, numbered=True)


def _refuse(message: str) -> Segment:
    raise DataError(message)


def _located_errors(place: str, keyed: Iterator[tuple[Key, str]]) -> Iterator[tuple[Key, str]]:
    try:
        yield from keyed
    except DataError as error:
        raise DataError(str(error) if str(error).startswith(place) else f"{place}: {error}") from None


def _check_multiple(place: str, lines: int, candidates: int) -> None:
    if lines % candidates:
        raise DataError(f"{place} has {lines:,} lines, which is no multiple of {candidates} candidates")


def _naturally(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d{0,18})", name)]


def _scratch() -> IO[bytes]:
    """A file that goes when the last input that reads it does."""
    descriptor, name = tempfile.mkstemp()
    Path(name).unlink()
    scratch = os.fdopen(descriptor, "w+b", closefd=False)
    weakref.finalize(scratch.raw, os.close, descriptor)
    return scratch


def _read(copy: IO[bytes], start: int, stop: int) -> bytes:
    copy.flush()
    return os.pread(copy.fileno(), stop - start, start)


def _digest(copy: IO[bytes]) -> str:
    copy.seek(0)
    return hashlib.file_digest(copy, "sha256").hexdigest()  # type: ignore[call-overload]
