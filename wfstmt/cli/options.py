"""The options that commands share, in groups. Each passes its value on under the API's name for it."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

from wfstmt.errors import log

Decorator = Callable[[Any], Any]
# Where the API also takes lines of text, this keeps a name from being read as one.
FILE = click.Path(path_type=Path, readable=False)


def group(*decorators: Decorator) -> Decorator:
    def apply(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def given(arguments: dict[str, Any]) -> dict[str, Any]:
    """Without those that the user left out, so that each default stands once, in the API."""
    return {name: value for name, value in arguments.items() if value is not None and value != () and value != {}}


def named(convert: Callable[[str], Any], bare: bool = False) -> Callable[[Any, Any, tuple[str, ...]], dict[str, Any]]:
    """Parses NAME=VALUE options. A `bare` value goes under the empty name."""

    def parse(_context: Any, _parameter: Any, pairs: tuple[str, ...]) -> dict[str, Any]:
        parsed = {}
        for pair in pairs:
            name, _, value = ("", "", pair) if bare and Path(pair).exists() else pair.rpartition("=")
            try:
                if name in parsed or not (name or bare):
                    raise ValueError
                parsed[name] = convert(value)
            except ValueError:
                raise click.BadParameter(f"{pair!r} is not NAME=VALUE, with a name used once") from None
        return parsed

    return parse


def _range(_context: Any, _parameter: Any, text: str | None) -> tuple[int, int] | None:
    first, _, last = (text or "1:1").partition(":")
    if not (first.isdecimal() and last.isdecimal()):
        raise click.BadParameter("write it as FIRST:LAST, such as 1:500")
    return (int(first), int(last)) if text else None


def _progress(_context: Any, _parameter: Any, quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return not quiet


class Greedy(click.Command):
    """`--evidence` takes every value up to the next option, so that a shell pattern works."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in args:
            continues = spread[-2:-1] == ["--evidence"] and not argument.startswith("-")
            spread += ["--evidence", argument] if continues else [argument]
        return super().parse_args(ctx, spread)


def choice(*values: str) -> click.Choice[str]:
    return click.Choice(values)


tokenized = option("--tokenized", is_flag=True, help="Split text on spaces alone.")
lowercase = option("--lowercase", is_flag=True, help="Ignore case.")
encoding = option("--encoding", metavar="NAME", help="Of the text inputs. [default: utf-8]")
references = option(
    "--ref", "references", multiple=True, type=FILE, metavar="FILE", help="A reference; repeat for several."
)
output = option("-o", "--output", default="-", metavar="FILE", help="Write here, not to standard output.")
model_output = option("-o", "--output", "model", required=True, metavar="MODEL", help="The model to write.")
keep_going = option("--keep-going", is_flag=True, help="Give a bad segment its first-pass output or none, and list it.")
own_confidence = option("--confidence", metavar="FILE", help="Write the output's word confidences as JSON Lines.")
prune = option("--prune", type=float, metavar="BEAM", help="A beam on the input's unscaled costs.")
lm = option("--lm", multiple=True, metavar="MODEL", help="From `train lm`, ARPA or KenLM; repeat for several.")
model1 = group(
    option("--model1", metavar="MODEL", help="From `train model1`. It needs --source."),
    option("--source", metavar="FILE", help="The source text, a line for each segment."),
)
running = group(
    option("--jobs", type=int, metavar="N", help="Processes to use. [default: the cores available]"),
    option("--scheduler", metavar="ADDRESS", help="Run on this Dask scheduler's workers."),
    option("--seed", type=int, help="For whatever is random. [default: 0]"),
    option("-q", "--quiet", "progress", is_flag=True, callback=_progress, help="Show only warnings and errors."),
)
reading = group(
    option("--format", metavar="NAME", help="The input's format, such as text or nbest, if its content misleads."),
    option("--candidates", type=int, metavar="N", help="Read plain text as N consecutive lines a segment."),
    option(
        "--symbols",
        multiple=True,
        callback=named(str, bare=True),
        metavar="[NAME=]FILE",
        help="The word map of one system's lattices, or of all.",
    ),
    option("--subwords", type=choice("bpe", "sentencepiece"), help="Join the pieces marked with @@ or ▁."),
    option("--range", callback=_range, metavar="A:B", help="Only these segments, by position from 1."),
    option("--language", metavar="CODE", help="Of the output, such as zh, where the text does not tell."),
    option("--weights", metavar="FILE", help="From `tune`, Moses or HiFST."),
    option("--weight", multiple=True, callback=named(float), metavar="NAME=VALUE", help="Set one weight."),
    tokenized,
    encoding,
    running,
)
stage = group(
    output,
    option("--lattices", metavar="DIR", help="Write lattices for the next stage. Run again to resume."),
    option("--engine", type=choice("fast", "fst"), help="`fst` composes the machines literally. [default: fast]"),
    option("--save-fsts", metavar="DIR", help="Write each segment's machines."),
    own_confidence,
    keep_going,
)
tuning = group(
    references,
    option("-o", "--output", required=True, metavar="WEIGHTS", help="The weights file to write."),
    option("--metric", type=choice("bleu", "chrf", "chrf++", "ter", "ter-bleu"), help="[default: bleu]"),
    lowercase,
)
linear_bleu = group(
    option("--utility", type=choice("linear", "bleu", "chrf", "chrf++", "ter"), help="`linear` is lattice MBR."),
    option("--precision", type=float, metavar="P", help="Linear BLEU's unigram precision. [default: 0.8]"),
    option("--ratio", type=float, metavar="R", help="Its decay from order to order. [default: 0.62]"),
    option("--word-penalty", type=float, metavar="W", help="A positive one shortens. [default: 0]"),
    prune,
    option("--nbest", type=int, metavar="N", help="Use only the N best hypotheses of each input."),
    option("--duplicates", type=choice("sum", "max"), help="For paths with the same words. [default: sum]"),
)
