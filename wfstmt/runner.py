"""One function over many items: in order, in batches, in this process, in several, or on a Dask cluster."""

import logging
import os
import pickle
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from wfstmt.errors import WfstmtError, import_extra, log
from wfstmt.options import Options

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
Submit = Callable[[list[Any]], "Future[list[Any]]"]

# Work starts in this process, so that a short job pays for no workers, and they inherit compiled kernels.
_SECONDS_ALONE = 0.25
_SECONDS_A_BATCH = 0.1
_LARGEST_BATCH = 500
_inherited: list[Callable[[Any], Any]] = []


def run(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    options: Options,
    total: int | None = None,
    heavy: bool = False,
) -> Iterator[Outcome]:
    """`map`, with a few batches in flight at a time. Items and outcomes must pickle.

    `heavy` items are each worth a process of their own from the start.
    """
    if heavy and worker_count(options) > 1 and not options.scheduler:
        return _in_parallel(function, iter(items), 1, options)
    outcomes = _outcomes(function, iter(items), options)
    if not (options.progress and total and sys.stderr.isatty()):
        return outcomes
    return _with_progress(outcomes, total)


def worker_count(options: Options) -> int:
    return options.jobs or (len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)


def _outcomes(function: Callable[[Item], Outcome], items: Iterator[Item], options: Options) -> Iterator[Outcome]:
    spent = 0.0
    for done, item in enumerate(items):
        if done > 1 and (options.scheduler or (spent > _SECONDS_ALONE and worker_count(options) > 1)):
            batch = int(min(_LARGEST_BATCH, 1 + _SECONDS_A_BATCH * (done - 1) / max(spent, 1e-9)))
            yield from _in_parallel(function, chain([item], items), batch, options)
            return
        began = time.perf_counter()
        outcome = function(item)
        spent += (time.perf_counter() - began) * (done > 0)  # The first item also loads the kernels.
        yield outcome


def _in_parallel(
    function: Callable[[Item], Outcome], items: Iterator[Item], batch: int, options: Options
) -> Iterator[Outcome]:
    with (_cluster if options.scheduler else _processes)(function, options) as (submit, workers):
        pending: deque[Future[list[Outcome]]] = deque()
        while True:
            while len(pending) < 2 * workers and (chunk := list(islice(items, batch))):
                pending.append(submit(chunk))
            if not pending:
                return
            yield from pending.popleft().result()


@contextmanager
def _processes(function: Callable[[Any], Any], options: Options) -> Iterator[tuple[Submit, int]]:
    import multiprocessing
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    workers = worker_count(options)
    context = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(workers, context, initializer=_start_worker, initargs=(function,))
    try:
        yield lambda batch: pool.submit(_run_inherited, batch), workers
    except BrokenProcessPool:
        raise WfstmtError("a worker process died, perhaps for lack of memory; try fewer --jobs") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[Any], Any]) -> None:
    import multiprocessing.connection

    from threadpoolctl import threadpool_limits

    def leave_with_parent() -> None:
        parent = multiprocessing.parent_process()
        multiprocessing.connection.wait([parent.sentinel] if parent else [])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    # Each worker has one core, on which the idle threads of linear algebra would spin.
    threadpool_limits(1)
    _inherited[:] = [function]


def _run_inherited(batch: list[Any]) -> list[Any]:
    return list(map(_inherited[0], batch))


@contextmanager
def _cluster(function: Callable[[Any], Any], options: Options) -> Iterator[tuple[Submit, int]]:
    distributed = import_extra("distributed", "cluster")
    # The function goes with every batch, so that a worker that replaces a dead one has it too.
    pickled = import_extra("cloudpickle", "cluster").dumps(function)
    try:
        client = distributed.Client(options.scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise WfstmtError(f"no Dask scheduler answers at {options.scheduler}: {error}") from None
    with client:
        try:
            yield (
                lambda batch: client.submit(_run_pickled, pickled, pickle.dumps(batch), pure=False),
                max(1, sum(client.nthreads().values())),
            )
        except (distributed.KilledWorker, distributed.CancelledError) as error:
            raise WfstmtError(f"the cluster could not finish a batch: {error}") from None


_unpickled = lru_cache(maxsize=2)(pickle.loads)


def _run_pickled(function: bytes, batch: bytes) -> list[Any]:
    return list(map(_unpickled(function), pickle.loads(batch)))


def _with_progress(outcomes: Iterator[Outcome], total: int) -> Iterator[Outcome]:
    with ExitStack() as stack:
        bar, shown = None, time.monotonic()
        for done, outcome in enumerate(outcomes, 1):
            if time.monotonic() - shown > _SECONDS_ALONE:
                if bar is None:
                    from rich.console import Console
                    from rich.progress import Progress

                    console = Console(stderr=True)
                    bar = stack.enter_context(Progress(console=console, transient=True, auto_refresh=False))
                    task = bar.add_task("", total=total)
                bar.update(task, completed=done, refresh=True)
                shown = time.monotonic()
            yield outcome


@contextmanager
def collected_warnings() -> Iterator[list[str]]:
    """Hold back this thread's warnings in the block, for the caller to give with the segment's number."""

    warnings: list[str] = []
    thread = threading.get_ident()

    def hold_back(record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING or record.thread != thread:
            return True
        warnings.append(record.getMessage())
        return False

    log.addFilter(hold_back)
    try:
        yield warnings
    finally:
        log.removeFilter(hold_back)
