"""Creation of training batches in worker processes, ahead of the training loop."""

from __future__ import annotations

import multiprocessing
import os
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import ProcessPoolExecutor
from itertools import count

_worker_function: Callable[[int], object]


def get_worker_count(device: str) -> int:
    """Return 0 where training occupies all cores, or in a daemonic process, which cannot have children."""
    if device == "cpu" or multiprocessing.current_process().daemon:
        return 0
    return int(os.environ.get("ORDERLY_DATA_WORKERS") or min((os.cpu_count() or 1) - 1, 16))


def prefetch_chunks[Chunk](
    create_chunk: Callable[[int], Chunk], first_index: int, worker_count: int
) -> Generator[Chunk]:
    """Yield `create_chunk(index)` for every index from `first_index` on, in order."""
    indices = count(first_index)
    if not worker_count:
        yield from map(create_chunk, indices)
    context = multiprocessing.get_context("spawn")  # CUDA does not survive a fork
    pool = ProcessPoolExecutor(worker_count, context, _initialize_worker, (create_chunk,))
    try:
        futures = deque(pool.submit(_create_in_worker, next(indices)) for _ in range(2 * worker_count))
        for index in indices:
            futures.append(pool.submit(_create_in_worker, index))
            yield futures.popleft().result()  # type: ignore[misc]
    finally:
        pool.shutdown(cancel_futures=True)


def _initialize_worker(create_chunk: Callable[[int], object]) -> None:
    global _worker_function
    _worker_function = create_chunk


def _create_in_worker(index: int) -> object:
    return _worker_function(index)
