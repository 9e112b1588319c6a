"""`wfstmt demo`."""

import contextlib
import shlex
import shutil
import tempfile
from pathlib import Path

import click

from wfstmt.errors import UsageError

_EXAMPLE = Path(__file__).parent.parent / "example"
_STEPS = {
    "Count n-grams": "train lm english.txt -o lm",
    "Rescore the lattices": "rescore lattices.plf --lm lm --lattices rescored -o rescored.txt",
    "Decode them by lattice MBR": "mbr rescored -o mbr.txt",
    "Combine three engines' plain outputs": "combine alder.txt birch.txt cedar.txt -o combined.txt",
    "Score everything": "score alder.txt birch.txt cedar.txt combined.txt first-pass=lattices.plf rescored.txt mbr.txt "
    "--ref reference.txt --metric bleu --metric chrf",
    "Mark one engine's doubtful words": "confidence alder.txt --evidence birch.txt cedar.txt --range 1:3 --style tags",
}


@click.command("demo")
@click.option("--keep", metavar="DIR", help="Leave the example and its results in this new folder.")
@click.pass_context
def command(context: click.Context, keep: str | None) -> None:
    """Run the whole pipeline on a small made-up example."""
    if keep and Path(keep).exists():
        raise UsageError(f"{keep} exists; choose another name")
    click.echo("The sentences, engines and scores of this example are made up.")
    cli = context.find_root().command
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(shutil.copytree(_EXAMPLE, keep or f"{scratch}/demo")),
    ):
        for title, line in _STEPS.items():
            click.echo(f"\n# {title}\n$ wfstmt {line}")
            cli.main(shlex.split(line), "wfstmt", standalone_mode=False)
