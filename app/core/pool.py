"""An ordered, bounded map over a process pool."""

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import Any

from pebble import ProcessExpired, ProcessPool

from app.core.worker import initialize_child_process

_hosted: list[Any] = []


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_workers[Hosted, Job, Result](
    factory: Callable[[], Hosted],
    function: Callable[[Hosted, Job], Result],
    jobs: Iterable[Job],
    worker_count: int,
) -> Iterator[Result]:
    """Yield `function(factory(), job)` in job order, calling `factory` once in each process.

    At most two jobs per worker are pending, so memory is constant. A job whose process dies is retried once.
    """
    thread_count = max(count_cores() // worker_count, 1)
    pool = ProcessPool(
        worker_count, 0, _initialize_worker, (thread_count,), multiprocessing.get_context("spawn")
    )
    pending: deque[tuple[Job, Future[Result]]] = deque()

    def submit_job(job: Job) -> Future[Result]:
        return pool.submit(_run_job, None, factory, function, job)

    def collect_result() -> Result:
        job, future = pending.popleft()
        try:
            return future.result()
        except ProcessExpired:
            return submit_job(job).result()

    try:
        for job in jobs:
            pending.append((job, submit_job(job)))
            if len(pending) >= 2 * worker_count:
                yield collect_result()
        while pending:
            yield collect_result()
    finally:
        pool.stop()  # type: ignore[no-untyped-call]
        pool.join()


def _initialize_worker(thread_count: int) -> None:
    """Divide the cores among the workers: each would otherwise start a thread for every core."""
    os.environ["OMP_NUM_THREADS"] = str(thread_count)
    initialize_child_process()


def _run_job(factory: Callable[[], Any], function: Callable[[Any, Any], Any], job: object) -> Any:
    if not _hosted:
        _hosted.append(factory())
    return function(_hosted[0], job)
