"""`wfstmt score`."""

from itertools import groupby
from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import choice, given
from wfstmt.cli.tables import print_table


@click.command("score")
@argument("systems", nargs=-1, required=True, metavar="HYP...")
@options.references
@option(
    "--metric",
    "metrics",
    multiple=True,
    type=choice("bleu", "chrf", "chrf++", "ter"),
    help="[default: bleu, chrf, ter]",
)
@options.lowercase
@option("--oracle", is_flag=True, help="Add the best score within each list or lattice.")
@options.reading
def command(references: tuple[Any, ...], **values: Any) -> None:
    """BLEU, chrF and TER, with each difference from the first output tested."""
    scores = wfstmt.score(references=references, **given(values))
    signatures, rows = {one.metric: one.signature for one in scores}, []
    is_compared = len(scores) > len(signatures)
    for system, own in groupby(scores, lambda one: one.system):
        rows.append(row := [system])
        for one in own:
            row.append(f"{one.value:.2f}")
            if is_compared:
                row.append("" if one.p_value is None else f"{one.p_value:.3f}")
            if one.oracle is not None:
                row.append(f"{one.oracle:.2f}")
    extras = [title for title, is_shown in (("p", is_compared), ("oracle", values["oracle"])) if is_shown]
    print_table(["system", *(title for metric in signatures for title in (metric, *extras))], rows)
    click.echo("\n" + "\n".join(f"{metric}|{signature}" for metric, signature in signatures.items()))
