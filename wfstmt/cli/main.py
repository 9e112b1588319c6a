"""The `wfstmt` command: messages, errors and exit status. Nothing slow is imported until a command runs."""

import gc
import logging
import os
import signal
import sys

import click

from wfstmt import __version__
from wfstmt.cli import (
    combine,
    confidence,
    convert,
    demo,
    draw,
    evaluate,
    info,
    mbr,
    rescore,
    score,
    train,
    translate,
    tune,
)
from wfstmt.errors import UsageError, WfstmtError, log


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="wfstmt")
def cli() -> None:
    """The second pass of machine translation: a better translation, with a confidence for every word.

    Try `wfstmt demo`, or `wfstmt combine a.txt b.txt c.txt`.
    """


for module in (combine, rescore, mbr, confidence, evaluate, translate, tune, train, score, convert, info, draw, demo):
    cli.add_command(module.command)


def run(arguments: list[str] | None = None) -> int:
    """Run a command, and return its exit status: 0, 1 for bad data, or 2 for bad usage."""
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("wfstmt: %(message)s"))
    log.handlers, log.propagate = [handler], False
    log.setLevel(logging.INFO)
    try:
        return cli.main(arguments, "wfstmt", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except click.Abort:
        log.error("interrupted")
        return 128 + signal.SIGINT
    except WfstmtError as error:
        log.error(" ".join(str(error).splitlines()))
        return 2 if isinstance(error, UsageError) else 1
    except OSError as error:
        log.error(f"{error.filename or 'cannot write'}: {error.strerror or error}")
        return 1
    except MemoryError:
        log.error("out of memory; try fewer --jobs, or prune the input")
        return 1


def main() -> None:
    # The parallelism is our own, and results must not depend on the number of threads.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    # Loading numba makes many objects that last, which the collector would go through again and again.
    gc.set_threshold(200_000, 20, 20)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    status = run()
    gc.freeze()
    sys.exit(status)
