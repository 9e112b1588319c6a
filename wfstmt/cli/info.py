"""`wfstmt info`."""

from typing import Any

import click
from click import argument

import wfstmt
from wfstmt.cli import options
from wfstmt.cli.options import given


@click.command("info")
@argument("input")
@options.reading
@click.pass_context
def command(context: click.Context, /, **values: Any) -> None:
    """Describe an input, with its faults, or a model."""
    described = wfstmt.describe(**given(values))
    for name, value in described.items():
        separator = "\n  " if name == "faults" else " "
        click.echo(
            f"{name}:{separator}{separator.join(map(str, value))}" if isinstance(value, list) else f"{name}: {value}"
        )
    context.exit("faults" in described)
