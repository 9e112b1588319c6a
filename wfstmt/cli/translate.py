"""`wfstmt translate`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import choice, given, group

arguments = group(
    argument("source"),
    option("--model", required=True, metavar="MODEL", help="From `train translator`."),
    option("--system", type=choice("phrase", "hiero"), help="[default: phrase]"),
    option("--beam", type=float, help="Keep paths this close to the best, in nats of the language model."),
)


@click.command("translate")
@arguments
@options.output
@option("--lattices", metavar="DIR", help="Write lattices with features. Run again to resume.")
@options.keep_going
@options.reading
def command(**values: Any) -> None:
    """Translate text or lattices with the small first pass."""
    wfstmt.translate(**given(values))
