"""`wfstmt train`."""

from pathlib import Path
from typing import Any

import click
from click import argument, option

import wfstmt
from wfstmt.cli import confidence, options
from wfstmt.cli.options import Greedy, choice, given, group

_texts = argument("text", nargs=-1, type=options.FILE, metavar="TEXT...")
_memory = option("--memory", metavar="SIZE", help="The most to use, such as 1G. [default: 2G]")
_shared = group(options.model_output, options.lowercase, options.tokenized, options.encoding, options.running)
_parallel = group(
    option("--source", multiple=True, type=options.FILE, metavar="FILE", help="Source text; repeat for several files."),
    option("--target", multiple=True, type=options.FILE, metavar="FILE", help="Its translation, line by line."),
)


@click.group("train")
def command() -> None:
    """Make a model."""


@command.command("lm")
@_texts
@option("--order", type=int, metavar="N", help="[default: 5]")
@option("--counts", multiple=True, metavar="FILE", help="Add an SRILM or Google count file.")
@_memory
@_shared
def train_lm(text: tuple[Path, ...], **values: Any) -> None:
    """N-gram counts for stupid backoff. A TEXT may be `-`, or a model to merge in."""
    wfstmt.train_lm(text, **given(values))


@command.command("psm")
@_texts
@option("--phrase-table", metavar="FILE", help="Take the phrases from its target side.")
@option("--max-length", type=int, metavar="N", help="Words in a phrase. [default: 3]")
@option("--min-count", type=int, metavar="N", help="For an n-gram to be a phrase. [default: 10]")
@_memory
@_shared
def train_psm(text: tuple[Path, ...], **values: Any) -> None:
    """A phrasal segmentation model."""
    wfstmt.train_psm(text, **given(values))


@command.command("model1")
@_parallel
@option("--iterations", type=int, metavar="N", help="[default: 5]")
@option("--table", metavar="FILE", help="Instead of text, p(target|source) from Moses or GIZA.")
@option("--inverse-table", metavar="FILE", help="And p(source|target).")
@option("--vocabularies", nargs=2, metavar="SOURCE TARGET", help="GIZA's .vcb files, for tables of numbers.")
@_shared
def train_model1(source: tuple[Path, ...], target: tuple[Path, ...], **values: Any) -> None:
    """IBM Model 1, in both directions."""
    wfstmt.train_model1(source, target, **given(values))


@command.command("confidence", cls=Greedy)
@confidence.arguments
@confidence.labels
@option("--classifier", type=choice("network", "logistic", "bayes"), help="[default: network]")
@option("--feature", "features", multiple=True, metavar="NAME", help="Use only these, such as ProbLev.")
@options.model_output
@options.reading
def train_confidence(**values: Any) -> None:
    """A word confidence classifier."""
    wfstmt.train_confidence(**given(values))


@command.command("translator")
@_parallel
@option("--alignment", metavar="FILE", help="Your own `i-j` word links. It implies --tokenized.")
@option("--phrase-table", metavar="FILE", help="Instead of --source, a Moses phrase table.")
@_shared
def train_translator(source: tuple[Path, ...], target: tuple[Path, ...], **values: Any) -> None:
    """Phrase pairs, hierarchical rules and a 4-gram model, for `translate`."""
    wfstmt.train_translator(source, target, **given(values))
