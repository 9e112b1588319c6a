"""A stage over all the segments of some inputs, and the delivery of everything that it produces."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from wfstmt import __version__, runner
from wfstmt.errors import DataError, SegmentsFailed, located, log
from wfstmt.files import PathLike, refuse_overwriting, stamp, whole_file, whole_folder
from wfstmt.formats.folder import FolderWriter
from wfstmt.formats.input import Input, Pending, shared_positions
from wfstmt.lattice.nbest import NBest
from wfstmt.lattice.segment import Segment, best_text
from wfstmt.options import Options
from wfstmt.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    import pynini

Outcome = TypeVar("Outcome")
Task = tuple[int, list[Pending]]
_MACHINES_MARKER = "wfstmt-machines.txt"


@dataclass
class Result:
    """What a stage makes of one segment: its line, and what goes to the other outputs.

    `records` has the text for each `Side`, by name. `tallies` are added up over the segments.
    """

    text: str
    segment: Segment | None = None
    machines: Mapping[str, "pynini.Fst"] = field(default_factory=dict)
    records: dict[str, str] = field(default_factory=dict)
    tallies: Mapping[str, float] = field(default_factory=dict)
    failed: bool = False


@dataclass(frozen=True)
class Side:
    """A further output file: the segments' records, between a head and a foot."""

    path: PathLike | None
    head: str = ""
    foot: str = ""


# A stage gets a segment's position from 0, and that segment of each input.
Stage = Callable[[int, list[Segment]], Result]


class Job:
    """Inputs that line up, and the options under which to go through them.

    `files` are what else the stage reads, such as models, and `settings` whatever else decides its result. No
    output may replace a file, and a change in either stops a run from resuming.
    """

    def __init__(
        self, inputs: Sequence[Input], options: Options, files: Sequence[object] = (), settings: Sequence[object] = ()
    ) -> None:
        self.inputs, self.options, self.settings = inputs, options, [*files, *settings]
        self.files = [
            one for one in (*files, *options.word_maps.values(), options.weights) if isinstance(one, str | os.PathLike)
        ]
        self.positions = shared_positions(inputs, options)
        self.tallies: Counter[str] = Counter()

    def __getstate__(self) -> dict[str, Any]:
        """A stage may refer to its job, but a worker on a cluster gets only the options, and no open input."""
        return {"options": self.options}

    def protect_inputs(self, *outputs: PathLike | None) -> None:
        written = [*outputs, self.options.output, self.options.lattices, self.options.save_fsts]
        refuse_overwriting(written, [*self.files, *(one.path for one in self.inputs)])

    def readable(self, index: int = 0) -> Iterator[Segment]:
        """One input's segments, without the bad ones if the job is to keep going."""
        for position in self.positions:
            with suppress(DataError) if self.options.keep_going else nullcontext():
                yield self.inputs[index].fetch(position).load()

    def map(self, function: Callable[[int, list[Segment]], Outcome]) -> Iterator[Outcome]:
        """`function` of each position and its segments, in order."""
        return self._run(partial(_apply, function), self.positions)

    def run(
        self, stage: Stage, sides: Mapping[str, Side] | None = None, weights: Any = None, instead: str | None = None
    ) -> list[str]:
        """Run the stage and write its outputs, each whole or not at all. Returns the lines, unless written.

        `weights` go in the manifest of the lattices. `instead` is the line for a bad segment, if not a translation.
        """
        options = self.options
        wanted = {name: side for name, side in (sides or {}).items() if side.path}
        self.protect_inputs(*(side.path for side in wanted.values()))
        lines, failed = [], []
        with ExitStack() as stack:
            output = stack.enter_context(whole_file(options.output)) if options.output else None
            streams = {name: stack.enter_context(whole_file(side.path or "")) for name, side in wanted.items()}
            machines = (
                stack.enter_context(whole_folder(options.save_fsts, _MACHINES_MARKER)) if options.save_fsts else None
            )
            for name, stream in streams.items():
                stream.write(wanted[name].head.encode())
            for number, result in enumerate(self._results(stage, list(wanted), weights), self.positions.start + 1):
                if result.failed and instead is not None:
                    result.text = instead
                if output:
                    output.write(result.text.replace("\n", " ").encode() + b"\n")
                else:
                    lines.append(result.text)
                for name, stream in streams.items():
                    stream.write(result.records.get(name, "\n").encode())
                if machines:
                    with (machines / _MACHINES_MARKER).open("a") as listing:
                        for name, machine in result.machines.items():
                            (machines / f"{number}.{name}.fst").write_bytes(machine.write_to_string())
                            listing.write(f"{number}.{name}.fst\n")
                self.tallies.update(result.tallies)
                if result.failed:
                    failed.append(number)
            for name, stream in streams.items():
                stream.write(wanted[name].foot.encode())
        if failed:
            raise SegmentsFailed(failed, lines)
        return lines

    def _results(self, stage: Stage, sides: list[str], weights: Any) -> Iterator[Result]:
        options = self.options
        attempt = partial(_attempt, stage, options.keep_going, bool(options.lattices))
        if not options.lattices:
            yield from self._run(attempt, self.positions)
            return
        writer = FolderWriter(options.lattices, self.positions, self._fingerprint(sides), weights or {})
        yield from (Result(**entry) for entry in writer.journal())
        if done := writer.next_number - 1 - self.positions.start:
            log.info(f"resuming: {done:,} of {len(self.positions):,} segments are already in {options.lattices}")
        for result in self._run(attempt, self.positions[done:]):
            entry = {name: getattr(result, name) for name in ("text", "records", "tallies", "failed")}
            writer.add(result.segment or NBest.of([result.text]), entry, Tokenizer(options.tokenized))
            yield result
        writer.finish()

    def _run(self, function: Callable[[Task], Outcome], positions: range) -> Iterator[Outcome]:
        tasks = ((position, [one.fetch(position) for one in self.inputs]) for position in positions)
        outcomes = runner.run(partial(_noting_warnings, function), tasks, self.options, len(positions))
        for position, (outcome, warnings) in zip(positions, outcomes, strict=True):
            for warning in warnings:
                log.warning(f"segment {position + 1}: {warning}")
            yield outcome

    def _fingerprint(self, sides: list[str]) -> str:
        relevant = replace(self.options, output=None, lattices=None, jobs=None, scheduler=None, progress=False)
        files = list(map(stamp, self.files))
        # Machines are not kept in the journal, and a function may have changed unseen.
        fresh = os.urandom(8) if relevant.save_fsts or any(map(callable, self.settings)) else None
        described = [__version__, relevant, sides, self.settings, files, fresh, [one.stamp() for one in self.inputs]]
        return hashlib.sha256(repr(described).encode()).hexdigest()


def _noting_warnings(function: Callable[[Task], Outcome], task: Task) -> tuple[Outcome, list[str]]:
    with runner.collected_warnings() as warnings:
        return function(task), warnings


def _apply(function: Callable[[int, list[Segment]], Outcome], task: Task) -> Outcome:
    position, pending = task
    with located(f"segment {position + 1}"):
        return function(position, [one.load() for one in pending])


def _attempt(stage: Stage, keep_going: bool, keep_segment: bool, task: Task) -> Result:
    try:
        result = _apply(stage, task)
    except DataError as error:
        if not keep_going:
            raise
        log.warning(str(error).partition(": ")[2])
        with suppress(DataError):
            return Result(best_text(task[1][0].load()), failed=True)
        return Result("", failed=True)
    return result if keep_segment else replace(result, segment=None)
