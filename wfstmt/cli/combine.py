"""`wfstmt combine`."""

from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import choice, given, group, named

arguments = group(
    argument("systems", nargs=-1, required=True, metavar="SYSTEM..."),
    option(
        "--method",
        type=choice("network", "rover", "conmbr", "nbest", "lmbr"),
        help="[default: network; for lattices and lists, lmbr]",
    ),
    option("--ranked", is_flag=True, help="The systems are given best first."),
    option(
        "--scale",
        multiple=True,
        callback=named(float, bare=True),
        metavar="[NAME=]A",
        help="For the scores of one system, or of all.",
    ),
    option("--skeleton", type=choice("mbr", "cost", "several", "all"), help="Whose word order the networks follow."),
    options.lm,
    options.model1,
    options.linear_bleu,
)


@click.command("combine")
@arguments
@option("--explain", metavar="FILE", help="Write a page that shows which system gave each word.")
@options.stage
@options.reading
def command(**values: Any) -> None:
    """Make one translation from several systems' outputs, lists or lattices.

    A system is named after its file, or given as NAME=PATH. `--weight NAME=2` doubles its vote.
    """
    wfstmt.combine(**given(values))
