"""`wfstmt evaluate`."""

from typing import Any

import click
from click import option

import wfstmt
from wfstmt.cli import confidence, options
from wfstmt.cli.options import Greedy, given
from wfstmt.cli.tables import print_table


@click.command("evaluate", cls=Greedy)
@confidence.arguments
@confidence.labels
@confidence.model
@option("--table", is_flag=True, help="Add each feature alone, and the best combinations.")
@option("--roc", metavar="FILE", help="Plot the ROC curves, as PNG, SVG or PDF.")
@options.reading
def command(**values: Any) -> None:
    """Measure word confidence: of --model, or by cross-validation."""
    rows = wfstmt.evaluate_confidence(**given(values))
    print_table(
        ["", "AROC", "CER", "baseline", "reduction", "MCC", "calibration"],
        (
            [
                name,
                f"{e.aroc:.3f}",
                f"{e.cer:.1%}",
                f"{e.baseline:.1%}",
                f"{e.reduction:.1%}",
                f"{e.mcc:.3f}",
                f"{e.calibration_error:.3f}",
            ]
            for name, e in rows.items()
        ),
    )
