"""Named weights, their files, and how they turn features into costs."""

import math
import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
import tomli_w

from wfstmt import __version__
from wfstmt.errors import DataError, UsageError, check_version, located
from wfstmt.files import PathLike, read_lines, whole_file
from wfstmt.lattice.lattice import Lattice
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment
from wfstmt.lattice.table import TOTAL
from wfstmt.options import Options

FORMAT_VERSION = 1
AnySegment = TypeVar("AnySegment", bound=Segment)


@dataclass(frozen=True)
class Weights:
    """What tuning found, or a decoder's own weights.

    Attributes:
        features: The weights of a file, which must fit the input's features.
        typed: Single weights, which override those.
        settings: What `tune mbr` or `tune combine` chose, under the command's name.
        signature: How the weights were made, with the scores `before` and `after`.
    """

    features: Mapping[str, float] = field(default_factory=dict)
    typed: Mapping[str, float] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    signature: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name, value in self.given.items():
            if not isinstance(value, int | float) or not math.isfinite(value):
                raise DataError(f"the weight of {name} is {value!r}; it must be a finite number")

    @classmethod
    def from_options(cls, options: Options) -> "Weights":
        stored = options.weights or cls()
        return replace(stored if isinstance(stored, Weights) else cls.read(stored), typed=dict(options.weight))

    @classmethod
    def read(cls, path: PathLike) -> "Weights":
        """Read wfstmt's TOML, a Moses or cdec weights file, a `moses.ini`, or a HiFST parameter list."""
        lines = list(read_lines(path))
        with located(path):
            if not any(re.match(r"version\s*=\s*\d+$|\[weights\]$", line) for line in lines):
                return cls(_decoder_weights(lines))
            try:
                content = tomllib.loads("\n".join(lines))
            except tomllib.TOMLDecodeError as error:
                number = re.search(r"line (\d+)", str(error))
                raise DataError(f"{error}: {lines[int(number[1]) - 1 if number else -1][:60]}") from None
            check_version(content.pop("version", FORMAT_VERSION), FORMAT_VERSION)
            if not all(isinstance(table, dict) for table in content.values()):
                raise DataError("weights belong under a line that reads [weights]")
            features = _flattened(content.pop("weights", {}))
            signature = content.pop("signature", {})
            return cls(features, {}, content, signature)

    def write(self, path: PathLike) -> None:
        signature = {"wfstmt": __version__, **self.signature}
        content = {"version": FORMAT_VERSION, "signature": signature, "weights": self.given, **self.settings}
        with whole_file(path) as stream:
            tomli_w.dump(content, stream)

    def write_moses(self, path: PathLike) -> None:
        """Write the lines of a `moses.ini`'s weight section."""
        if self.given.get(TOTAL):
            raise DataError("these weights use the list's own total, which Moses has no weight for")
        lines: dict[str, list[str]] = {}
        for name, value in self.given.items():
            if name != TOTAL:
                lines.setdefault(_group(name).removeprefix("in."), []).append(repr(value))
        with whole_file(path) as stream:
            stream.write("".join(f"{name}= {' '.join(values)}\n" for name, values in lines.items()).encode())

    @property
    def given(self) -> dict[str, float]:
        return {**self.features, **self.typed}

    def resolve(self, segment: Segment, defaults: Mapping[str, float] | None = None) -> dict[str, float]:
        """A weight for each feature: as given, else from `defaults`, else what it had when it was last weighed."""
        given, fallback = self.given, {**segment.weights, **(defaults or {})}
        replaces_total = any(map(_is_own, self.features))
        if not segment.scored and not any(map(_is_own, given)):
            raise DataError("the input has features but no total score; give their weights with --weights")
        resolved = {}
        for name in segment.columns:
            if name in given:
                resolved[name] = given[name]
            elif name == TOTAL:
                resolved[name] = 0.0 if replaces_total and segment.scored else fallback.get(name, 1.0)
            elif isinstance(segment, NBest) and name in segment.sparse:
                resolved[name] = 0.0 if replaces_total else fallback.get(name, 0.0)
            elif replaces_total if _is_own(name) else self.signature.get("tuned") == "rescore":
                if _is_own(name) or name not in segment.weights:
                    raise self._misfit(name, segment.columns)
                resolved[name] = segment.weights[name]
            else:
                resolved[name] = fallback.get(name, 0.0)
        return resolved

    def weigh(self, segment: AnySegment, defaults: Mapping[str, float] | None = None) -> AnySegment:
        """The segment with costs made from its features."""
        if not self.given and not defaults and segment.scored:
            return segment
        weights = self.resolve(segment, defaults)
        columns = segment.columns
        cost = np.zeros(len(segment.cost))
        for name, weight in weights.items():
            if weight:
                cost -= weight * columns[name]
        changes: dict[str, Any] = {"cost": cost, "features": columns, "weights": weights, "scored": True}
        weighed: Any = segment.replace(**changes) if isinstance(segment, Lattice) else replace(segment, **changes)
        return weighed

    def check_names(self, segments: Iterable[Segment], added: Collection[str] = ()) -> None:
        """Refuse a weight that no feature has. Reads only as many segments as it takes to meet them all."""
        unmet, seen = set(self.given) - set(added), dict.fromkeys(added)
        for segment in segments if unmet else ():
            self.resolve(segment)
            seen.update(dict.fromkeys(segment.columns))
            unmet -= set(segment.columns)
            if segment.sparse if isinstance(segment, NBest) else not segment.scored:
                unmet -= {name for name in self.features if _is_own(name) and _group(name) not in seen}
            if not unmet:
                return
        for name in sorted(unmet):
            raise self._misfit(name, seen)

    def _misfit(self, name: str, features: Collection[str]) -> DataError | UsageError:
        group = _group(name)
        values, weights = (sum(_group(one) == group for one in names) for names in (features, self.given))
        if values and weights and values != weights:
            return DataError(f"{group} has {values} values and {weights} weights; give one for each value")
        if name in features:
            return DataError(f"the weights file has no weight for {name}; add one, or tune with this feature")
        kind = UsageError if name in self.typed else DataError
        return kind(f"there is a weight for {name}, but the features are {', '.join(list(features)[:40])}")


def column_names(name: str, count: int) -> list[str]:
    """Our names for the values of a decoder's feature."""
    return [f"in.{name}"] if count == 1 else [f"in.{name}.{index}" for index in range(1, count + 1)]


def _is_own(name: str) -> bool:
    return name.startswith("in.") and name != TOTAL


def _group(name: str) -> str:
    return re.sub(r"(?<!^in)\.\d+$", "", name)


def _flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """TOML reads an unquoted `in.LM0` as a table within a table."""
    flat: dict[str, float] = {}
    for key, value in table.items():
        flat.update(_flattened(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value})
    return flat


def _decoder_weights(lines: list[str]) -> dict[str, float]:
    groups: dict[str, list[float]] = {}
    previous = ""
    first = lines.index("[weight]") + 1 if "[weight]" in lines else 0
    for number, line in enumerate(lines[first:], first + 1):
        if first and line.startswith("["):
            break
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        named = re.match(r"\s*([^\s\d,.+-]\S*)(?:\s*=\s*|\s+)", line)
        name, rest = (named[1].rstrip("=:"), line[named.end() :]) if named else ("", line)
        if name in groups and name != previous:
            raise DataError(f"line {number} repeats {name or 'the list'}; give each weight once")
        try:
            groups.setdefault(name, []).extend(map(float, rest.replace(",", " ").split()))
        except ValueError:
            raise DataError(f"line {number} is not a name and its weights, nor a list of numbers") from None
        previous = name
    if not groups:
        raise DataError("there are no weights in it")
    # Moses never tunes this one, and leaves it out of its lists.
    groups.pop("UnknownWordPenalty0", None)
    weights = {f"in.{index}": value for index, value in enumerate(groups.pop("", []), 1)}
    for name, values in groups.items():
        weights.update(zip(column_names(name, len(values)), values, strict=True))
    return weights
