"""Tables on standard output."""

from collections.abc import Iterable, Sequence

import click


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column is to the left and the others to the right. Nothing is cut, so that scripts can read it."""
    from rich.cells import cell_len

    lines = [header, *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for first, *cells in lines:
        padded = (" " * (width - cell_len(cell)) + cell for cell, width in zip(cells, widths[1:], strict=True))
        click.echo("  ".join([first + " " * (widths[0] - cell_len(first)), *padded]).rstrip())
