"""Models on disk: a folder of raw arrays that are mapped into memory, and a manifest that describes them."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from operator import index
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wfstmt.errors import DataError, check_version, located, malformed
from wfstmt.files import PathLike, whole_folder
from wfstmt.text.tokenizer import Tokenizer

FORMAT_VERSION = 1
MANIFEST = "wfstmt-model.json"
_DAMAGED = f"{MANIFEST} is damaged; train the model again"


def is_model(path: object) -> bool:
    return isinstance(path, str | Path) and (Path(path) / MANIFEST).is_file()


class StoredModel:
    """An opened model folder. It and its subclasses pickle as the path, so workers map the same files."""

    kind: str | None = None

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).resolve()
        with located(path):
            if not is_model(self.path):
                problem = "is not a model of this kind" if self.path.exists() else "does not exist"
                raise DataError(f"this {problem}; make one with `wfstmt train {self.kind or ''}`")
            with malformed(_DAMAGED):
                self.manifest: dict[str, Any] = json.loads((self.path / MANIFEST).read_bytes())
                found, version = self.manifest["kind"], self.manifest["version"]
            if self.kind not in (None, found):
                raise DataError(f"this is a model from `train {found}`, and one from `train {self.kind}` is needed")
            check_version(version, FORMAT_VERSION)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.path,)

    @contextmanager
    def described(self) -> Iterator[dict[str, Any]]:
        """The manifest, for a block that takes things from it."""
        with located(self.path), malformed(_DAMAGED):
            yield self.manifest

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The one that made the model's words."""
        with self.described() as manifest:
            return Tokenizer(**manifest["tokenizer"])

    def array(self, name: str) -> NDArray[Any]:
        with self.described() as manifest:
            dtype, size = manifest["arrays"][name]
            length = index(size) * np.dtype(dtype).itemsize
        file = self.path / name
        if not file.is_file() or file.stat().st_size != length:
            raise DataError(f"{file} is missing or cut short; copy or train the model again")
        return np.memmap(file, dtype, "r").view(np.ndarray) if size else np.frombuffer(b"", dtype)


class ModelDraft:
    """A model being written."""

    def __init__(self, folder: Path, kind: str) -> None:
        self.folder = folder
        self.manifest: dict[str, Any] = {"kind": kind, "version": FORMAT_VERSION, "arrays": {}}

    def reopened(self) -> StoredModel:
        """What has been written so far, to read."""
        model = object.__new__(StoredModel)
        model.path, model.manifest = self.folder, self.manifest
        return model

    def add(self, name: str, values: NDArray[Any]) -> None:
        """Append to an array."""
        with (self.folder / name).open("ab") as stream:
            stream.write(np.ascontiguousarray(values).data)
        self.manifest["arrays"].setdefault(name, [values.dtype.str, 0])[1] += values.size

    def narrow(self, name: str, largest: int) -> None:
        """Rewrite an array of 64-bit numbers in the smallest type that holds `largest`."""
        wide = (self.folder / name).rename(self.folder / f"{name}.wide")
        _, size = self.manifest["arrays"].pop(name)
        dtype = np.min_scalar_type(largest) if largest < 2**32 else np.int64
        with wide.open("rb") as stream:
            for _ in range(0, size + 1, 1 << 20):
                self.add(name, np.fromfile(stream, np.int64, 1 << 20).astype(dtype))
        wide.unlink()


@contextmanager
def new_model(path: PathLike, kind: str) -> Iterator[ModelDraft]:
    """A draft that becomes the model at `path` only if the block succeeds."""
    with whole_folder(path, MANIFEST) as folder:
        yield (draft := ModelDraft(folder, kind))
        (folder / MANIFEST).write_text(json.dumps(draft.manifest, indent=1))
