"""`wfstmt rescore`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import given, group, named

arguments = group(
    options.lm,
    option("--psm", metavar="MODEL", help="A phrasal segmentation model, from `train psm`."),
    options.model1,
    options.prune,
    option("--grammar", metavar="FST", help="Your own machine over words."),
    option(
        "--feature",
        "features",
        multiple=True,
        callback=named(str),
        metavar="NAME=FILE",
        help="Your own score for each hypothesis of a list.",
    ),
    option("--nbest", type=int, metavar="N", help="Rescore only the N best, as a list."),
    option("--interpolate", metavar="FEATURE", help="Share this first-pass feature's weight equally with --lm."),
)


@click.command("rescore")
@argument("input")
@arguments
@option("--segmentation", metavar="FILE", help="Write the output's phrases under --psm.")
@options.stage
@options.reading
def command(**values: Any) -> None:
    """Add models' scores to lattices or lists, and print the best paths."""
    wfstmt.rescore(**given(values))
