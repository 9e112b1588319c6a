"""Finding the data, and timing functions and commands."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

DATA = Path(os.environ.get("WFSTMT_DATA") or sys.exit("set WFSTMT_DATA to the folder of public data"))
MONOLINGUAL = sorted(DATA.glob("monolingual/*"))
EXAMPLE = Path(str(resources.files("wfstmt") / "example"))
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)


class Usage(NamedTuple):
    cpu: float
    wall: float
    megabytes: float


def cpu_seconds(function: Callable[[], Any], repeats: int = 3) -> float:
    """The least of some runs, so that the first may load the kernels."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        function()
        times.append(time.process_time() - began)
    return min(times)


def command(*arguments: object, program: Sequence[str] = ("wfstmt",), **environment: str) -> Usage:
    """One run of a command, start-up included. The memory is that of its largest process."""
    # Linux hands a process's peak on to its children, so a small one stands between.
    watcher = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, time.perf_counter() - began, used.ru_maxrss * 1024 / 1e6)"
    )
    line = [sys.executable, "-c", watcher, *program, *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True, env=os.environ | environment, cwd=SCRATCH)
    if done.returncode:
        sys.exit(done.stderr)
    return Usage(*map(float, done.stdout.split()))


def systems(name: str, split: str) -> list[Path]:
    return sorted((DATA / "systems" / name / split / "systems").iterdir())


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
