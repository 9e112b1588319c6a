"""Turning the arguments that several functions share into inputs and models."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from wfstmt import limits
from wfstmt.errors import DataError, UsageError, log
from wfstmt.formats.input import Input
from wfstmt.formats.opening import Source, open_inputs, open_texts
from wfstmt.job import Job
from wfstmt.lattice.segment import best_text
from wfstmt.options import Options

Kind = TypeVar("Kind")
Systems = Sequence[Source] | Mapping[str, Source] | os.PathLike[str] | str


def split_arguments(kind: type[Kind], arguments: dict[str, Any]) -> tuple[Kind, dict[str, Any]]:
    """Those of `kind`, and the rest."""
    own = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    rest = {name: value for name, value in arguments.items() if name not in own}
    return kind(**{name: value for name, value in arguments.items() if name in own}), rest


def take_arguments(kind: type[Kind], arguments: dict[str, Any]) -> tuple[Kind, Options]:
    """Those of `kind`, and the options."""
    own, rest = split_arguments(kind, arguments)
    return own, Options(**rest)


def as_sequence(value: Any) -> list[Any]:
    """One path, none, or several."""
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def as_sources(value: Any) -> list[Source]:
    """One source or several. A list of strings is one text's lines, unless all are the names of files."""
    values = as_sequence(value)
    are_strings = isinstance(value, list | tuple) and values and all(isinstance(one, str) for one in values)
    return [values] if are_strings and not all(map(_names_a_file, values)) else values


def _names_a_file(text: str) -> bool:
    """A name that only looks like one counts, so that a mistyped file is an error and not a sentence."""
    return bool(re.fullmatch(r"-|\S*/\S+|\S+\.[a-z]{2,5}", text)) or (len(text) > 2 and os.path.lexists(text))


def open_systems(systems: Systems, options: Options) -> list[Input]:
    """Each system under its own name: as given, else its file's stem or the part of its path that differs."""
    pairs = systems.items() if isinstance(systems, Mapping) else map(_split_name, as_sequence(systems))
    named = list(pairs)
    limits.check_limit(len(named), limits.SYSTEMS, "systems", "choose the best of them")
    if not named:
        raise UsageError("give at least one system")
    inputs = []
    for number, (name, source) in enumerate(named, 1):
        for one in (opened := open_inputs(source, options, name=name)):
            own = name if name and len(opened) == 1 else one.name or f"system{number}"
            inputs.append(replace(one, name=own, place=own if one.path is None else one.place))
    for name in options.word_maps.keys() - {"", *(one.name for one in inputs)}:
        raise UsageError(f"there is a word map for {name}, but no such system; name each as NAME=PATH")
    uses = Counter(one.name for one in inputs)
    alike = [Path(one.path).absolute().parts for one in inputs if uses[one.name] > 1 and one.path]
    shared = set.intersection(*map(set, alike)) if alike else set()
    for index, one in enumerate(inputs):
        if uses[one.name] > 1 and one.path:
            inputs[index] = replace(one, name="/".join(p for p in Path(one.path).absolute().parts if p not in shared))
    if len({one.name for one in inputs} - {""}) < len(inputs):
        raise UsageError("two systems have the same name; give each its own, as NAME=PATH")
    return inputs


def in_stored_order(systems: list[Input], names: Sequence[str]) -> list[Input]:
    """The systems in the order of the names that a model has for them. A single one may have any name."""
    by_name = {one.name: one for one in systems}
    if len(systems) == len(names) == 1:
        return [replace(systems[0], name=names[0])]
    if set(by_name) != set(names):
        both = f"the systems are {', '.join(by_name)}, but those in training were {', '.join(names)}"
        raise DataError(f"{both}; name each as NAME=PATH")
    return [by_name[name] for name in names]


def _split_name(system: Source) -> tuple[str, Source]:
    if isinstance(system, str) and "=" in system and not os.path.lexists(system):
        name, _, path = system.partition("=")
        return name, path
    return "", system


def open_references(references: Any, options: Options) -> list[Input]:
    if not (opened := open_texts(as_sources(references), options, "ref")):
        raise UsageError("give at least one reference")
    return opened


def open_source(source: Source | None, model1: object, options: Options) -> list[Input]:
    """The source text, as one more input or none."""
    if model1 and source is None:
        raise UsageError("Model 1 needs the source text; give it with --source")
    return open_texts([] if source is None else [source], options, "src")[:1]


def language_of(job: Job, index: int = 0) -> str | None:
    from wfstmt.metrics.choice import detect_language

    return job.options.language or detect_language(map(best_text, islice(job.readable(index), 20)))


def require_segments(job: Job) -> None:
    if not job.positions:
        raise DataError(f"{job.inputs[0].place} is empty")


def report_unknown_words(job: Job) -> None:
    for key, words in job.tallies.items():
        if key.endswith(" words") and words:
            name = key.removesuffix(" words")
            share = job.tallies[f"{name} unknown"] / words
            advice = "; do its tokenisation, casing and word map fit the input?" if share > 0.3 else ""
            (log.warning if advice else log.info)(f"{name}: {share:.1%} of the words are unknown to the model{advice}")
