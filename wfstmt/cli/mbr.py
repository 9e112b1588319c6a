"""`wfstmt mbr`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import Greedy, given, group

arguments = group(
    argument("input"),
    option(
        "--evidence",
        multiple=True,
        type=options.FILE,
        metavar="INPUT...",
        help="Take the posteriors from these, not from INPUT.",
    ),
    option("--scale", type=float, metavar="A", help="For the scores. [default: to suit each segment]"),
    options.linear_bleu,
)


@click.command("mbr", cls=Greedy)
@arguments
@option("--posteriors", metavar="FILE", help="Write the n-gram posteriors.")
@option("--ranking", metavar="FILE", help="Write the hypotheses by expected gain, as an N-best list.")
@options.stage
@options.reading
def command(**values: Any) -> None:
    """Choose by minimum Bayes risk, among paths, N best or samples.

    Lattices get lattice MBR, and lists exact N-best MBR with BLEU, unless --utility says otherwise.
    """
    wfstmt.decode_mbr(**given(values))
