"""Inputs with a file for each segment."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np

from wfstmt.errors import DataError
from wfstmt.files import PathLike, stamp
from wfstmt.formats import folder, parsing
from wfstmt.formats.input import Input, Pending, with_gaps
from wfstmt.formats.reading import Reading

PLACEHOLDER = re.compile(r"%\d*d|\?")


def stem(path: PathLike) -> str:
    name = re.sub(r"\.(gz|bz2|xz|zst)$", "", Path(path).name)
    return Path(path).resolve().parent.name if PLACEHOLDER.search(name) else Path(name).stem


def stage_folder(path: Path, reading: Reading) -> Input:
    manifest = folder.read_manifest(path)
    if not manifest["complete"]:
        raise DataError(f"{path} is unfinished; run the command that writes it again, and it will resume")
    numbers = np.arange(manifest["first"], manifest["last"] + 1)

    def fetch(position: int) -> Pending:
        return Pending(str(path), partial(folder.read_segment, path.resolve(), position + 1), reading.subwords)

    return with_gaps(Input(stem(path), str(path), "lattices", 0, fetch, partial(stamp, path)), numbers - 1, "{}.fst", 1)


def numbered_files(path: Path, reading: Reading) -> Input:
    directory = path if path.is_dir() else path.parent
    pattern = r"([^.\d].*?|)(\d{1,9})(\D*|\.\D*\d)"
    if not path.is_dir():
        before, after = PLACEHOLDER.split(path.name, maxsplit=1)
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
    return with_gaps(whole, np.array(sorted(names)) - base, "number {}", base)
