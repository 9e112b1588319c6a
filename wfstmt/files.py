"""Reading files, compressed or not, and writing them whole or not at all."""

import io
import lzma
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from xopen import xopen

from wfstmt.errors import DataError, UsageError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"


@contextmanager
def open_binary(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file, a pipe or `-` for its uncompressed bytes. A failure to read becomes a `DataError`."""
    try:
        with xopen(os.fspath(path), "rb", threads=0) as stream:
            yield stream
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise DataError(f"{path}: cannot be read: {getattr(error, 'strerror', None) or error}") from None


def read_lines(path: PathLike, encoding: str = "utf-8") -> Iterator[str]:
    """The `decoded_lines` of a text file."""
    with open_binary(path) as stream:
        yield from decoded_lines(stream, path, encoding)


def decoded_lines(stream: IO[bytes], name: object, encoding: str) -> Iterator[str]:
    """Lines without their ends, trailing spaces or a byte-order mark.

    Only LF ends a line: a lone CR or U+2028 is part of one.
    """
    number = 0
    try:
        for number, line in enumerate(io.TextIOWrapper(stream, encoding, newline="\n"), 1):
            if "\0" in line:  # As in UTF-16 without its mark, or a binary file.
                raise UnicodeError
            if number == 1 and line.endswith("\r") and "\r" in line[:-1]:
                raise DataError(f"{name}: its lines end in CR alone; save it with LF or CRLF")
            yield (line.removeprefix("\ufeff") if number == 1 else line).rstrip(" \t\r\n")
    except UnicodeError as error:
        number += 1 + error.object.count(b"\n", 0, error.start) if isinstance(error, UnicodeDecodeError) else 0
        raise DataError(
            f"{name}, line {max(number, 1)}: not {encoding} text; name its encoding with --encoding"
        ) from None


@contextmanager
def whole_file(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose bytes reach `path`, a pipe or `-` only if the block succeeds."""
    target = Path(path)
    if target.is_dir():
        raise UsageError(f"{path} is a folder, and this output is a file; choose another name")
    if path == STANDARD_STREAM or (target.exists() and not target.is_file()):
        with tempfile.TemporaryFile() as draft:
            yield draft
            draft.seek(0)
            if path == STANDARD_STREAM:
                shutil.copyfileobj(draft, sys.stdout.buffer)
                sys.stdout.buffer.flush()
            else:
                with target.open("wb") as stream:
                    shutil.copyfileobj(draft, stream)
        return
    with _draft_of(target) as draft_path, xopen(draft_path, "wb", threads=0) as stream:
        yield stream


@contextmanager
def whole_folder(path: PathLike, marker: str) -> Iterator[Path]:
    """An empty folder that becomes `path` only if the block succeeds.

    It replaces an existing folder only if that is empty or holds `marker`, the file that shows it to be an
    earlier output of the same kind.
    """
    target = Path(path)
    if target.exists() and not (target / marker).is_file() and (target.is_file() or any(target.iterdir())):
        raise UsageError(f"{path} exists and holds something else; choose another name")
    with _draft_of(target) as draft:
        draft.mkdir()
        yield draft
        if target.exists():
            target.resolve().rename(draft.with_name(f"{draft.name}.replaced"))


@contextmanager
def _draft_of(target: Path) -> Iterator[Path]:
    """A path of the same name on the same disk, renamed to `target` after the block."""
    if not target.parent.is_dir():
        raise UsageError(f"cannot write {target}: there is no folder {target.parent}")
    target = target.resolve()
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.is_file():
            shutil.copymode(target, draft)
        draft.replace(target)


def refuse_overwriting(outputs: list[PathLike | None], inputs: list[object]) -> None:
    """Raise if an output is, holds or would replace one of the inputs. Inputs that are not paths pass."""
    written = [Path(path).resolve() for path in outputs if path not in (None, STANDARD_STREAM) and path]
    written = [path for path in written if path.is_file() or path.is_dir() or not path.exists()]
    if len(set(written)) < len(written):
        raise UsageError("two outputs have the same name; give each its own")
    for source in (one for one in inputs if isinstance(one, str | os.PathLike) and os.fspath(one) != STANDARD_STREAM):
        for path in written:
            if Path(source).resolve().is_relative_to(path) or _is_part_of(path, Path(source).resolve()):
                raise UsageError(f"writing {path} would replace the input {source}; choose another name")


def _is_part_of(file: Path, source: Path) -> bool:
    """Whether a file is one of a folder's numbered files, or of a pattern's, or belongs to a model or a stage."""
    if not file.is_file() or file.parent not in (source, source.parent):
        return False
    if file.parent == source:
        return any(map(str.isdecimal, file.name)) or any(source.glob("*.json"))
    return re.fullmatch(re.sub(r"%\d*d|\\\?", r"\\d+", re.escape(source.name)), file.name) is not None


def stamp(path: PathLike) -> str:
    """Text that changes when a file, or any file in a folder, does."""
    whole = Path(path)
    files = sorted(whole.iterdir()) if whole.is_dir() else [whole]
    return " ".join(f"{one.name}:{one.stat().st_size}:{one.stat().st_mtime_ns}" for one in files if one.is_file())
