"""`wfstmt tune`."""

from pathlib import Path
from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import combine, mbr, options, rescore, translate
from wfstmt.cli.options import Greedy, choice, given
from wfstmt.cli.tables import print_table


@click.group("tune")
def command() -> None:
    """Find a command's weights from references. It takes that command's arguments."""


@command.command("rescore")
@argument("inputs", nargs=-1, type=options.FILE, required=True, metavar="INPUT...")
@rescore.arguments
@options.tuning
@option("--optimizer", type=choice("mert", "expected"), help="`expected` suits many features. [default: mert]")
@option("--restarts", type=int, metavar="N", help="Of MERT, from random points. [default: 0]")
@option("--moses", metavar="FILE", help="Also write the weights in Moses's format.")
@options.reading
def tune_rescore(inputs: tuple[Path, ...], **values: Any) -> None:
    """Feature weights, by MERT on whole lattices or on lists. Several lists are merged."""
    _report(wfstmt.tune_rescore(inputs[-1], merge=inputs[:-1], **_given(values)))


@command.command("mbr", cls=Greedy)
@mbr.arguments
@options.tuning
@options.reading
def tune_mbr(**values: Any) -> None:
    """The scale, the word penalty, and linear BLEU's p and r."""
    _report(wfstmt.tune_mbr(**_given(values)))


@command.command("combine")
@combine.arguments
@options.tuning
@options.reading
def tune_combine(**values: Any) -> None:
    """The method and the systems' weights, by cross-validation."""
    weights = wfstmt.tune_combine(**_given(values))
    signature, chosen = weights.signature, weights.settings["combine"]
    systems = zip(chosen["systems"], signature["scores"], chosen["weights"], strict=True)
    print_table(["system", signature["metric"], "weight"], ([n, f"{s:.2f}", f"{w:.3f}"] for n, s, w in systems))
    gains = ([method, f"{gain:+.2f}"] for method, gain in signature["held_out_gains"].items())
    print_table(["method", "held-out gain"], gains)
    click.echo(f"chosen: {signature['chosen']}")
    _report(weights)


@command.command("translate")
@translate.arguments
@options.tuning
@option("--rounds", type=int, metavar="N", help="Of decoding and MERT. [default: 6]")
@options.reading
def tune_translate(**values: Any) -> None:
    """The first pass's weights, by MERT with decoding in between."""
    _report(wfstmt.tune_translate(**_given(values)))


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return given(values) | {"references": values["references"]}


def _report(weights: "wfstmt.Weights") -> None:
    click.echo("{metric} on the tuning set: {before:.2f} before, {after:.2f} after".format_map(weights.signature))
