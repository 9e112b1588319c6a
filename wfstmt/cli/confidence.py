"""`wfstmt confidence`."""

import os
import sys
from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import Greedy, choice, given, group

arguments = group(
    argument("hypothesis", metavar="HYP"),
    option(
        "--evidence",
        multiple=True,
        required=True,
        metavar="INPUT...",
        help="Lattices, lists, samples or other systems' outputs.",
    ),
    option("--scale", type=float, metavar="A", help="For the evidence's scores. [default: to suit each segment]"),
    option("--nbest", type=int, metavar="N", help="Use only the N best of each input."),
    option("--lm", metavar="MODEL", help="A language model, for two more features."),
    options.model1,
)
labels = group(
    options.references,
    option(
        "--tagging", type=choice("wer", "per", "perr"), help="When a reference makes a word correct. [default: per]"
    ),
    option("--tags", metavar="FILE", help="Lines of OK and BAD, instead of references."),
)
model = option("--model", metavar="MODEL", help="From `train confidence`.")


@click.command("confidence", cls=Greedy)
@arguments
@model
@option("--style", type=choice("json", "tags", "colour"), help="[default: json; in a terminal, colour]")
@option("--html", metavar="FILE", help="Write a page with the words shaded.")
@options.output
@options.keep_going
@options.reading
def command(style: str | None, **values: Any) -> None:
    """Give each word of a translation its probability of being correct."""
    in_terminal = values["output"] == "-" and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    wfstmt.estimate_confidence(style=style or ("colour" if in_terminal else "json"), **given(values))
