"""`wfstmt draw`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import given


@click.command("draw")
@argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@option("--segment", type=int, metavar="N", help="By position from 1. [default: 1]")
@option("--scale", type=float, metavar="A", help="For the scores. [default: to suit the segment]")
@options.prune
@option("-o", "--output", default="-", metavar="FILE", help="SVG if it ends in .svg, which needs Graphviz; else DOT.")
@options.reading
def command(**values: Any) -> None:
    """Picture a lattice, or several systems' confusion network, with posteriors."""
    wfstmt.draw(**given(values))
