"""`wfstmt convert`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import choice, given


@click.command("convert")
@argument("input")
@option(
    "--to",
    required=True,
    type=choice("fst", "fst-text", "nbest", "jsonl", "htk", "plf", "ctm", "text"),
    help="`fst` writes a folder.",
)
@option("--nbest", type=int, metavar="N", help="Hypotheses to keep. [default: all of a list, 100 of a lattice]")
@options.output
@options.keep_going
@options.reading
def command(**values: Any) -> None:
    """Write any input in another format."""
    wfstmt.convert(**given(values))
