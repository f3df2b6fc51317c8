"""Measurements, each in a new process, and their comparison with a baseline or a target."""

import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from math import ceil
from statistics import median
from time import perf_counter

import psutil

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Measurement:
    name: str
    ms: Sequence[float]
    peak_mb: float
    """Resident memory of the process and its workers together."""

    @property
    def median(self) -> float:
        return median(self.ms)

    @property
    def p95(self) -> float:
        return sorted(self.ms)[ceil(0.95 * len(self.ms)) - 1]


@dataclass(frozen=True)
class Comparison:
    ours: Measurement
    baseline: Measurement | None
    result: str
    target: str
    met: bool


def compare_speedup(
    ours: Measurement, baseline: Measurement, min_ratio: float, under_ms: float | None = None
) -> Comparison:
    ratio = baseline.median / ours.median
    target = f"{min_ratio:g}× faster" + (f", under {under_ms:g} ms" if under_ms else "")
    met = ratio >= min_ratio and (under_ms is None or ours.median < under_ms)
    return Comparison(ours, baseline, f"{ratio:.1f}× faster", target, met)


def compare_slowdown(ours: Measurement, baseline: Measurement, max_ratio: float) -> Comparison:
    ratio = ours.median / baseline.median
    return Comparison(ours, baseline, f"{ratio:.1f}× as long", f"at most {max_ratio:g}×", ratio <= max_ratio)


def compare_latency(ours: Measurement, max_ms: float) -> Comparison:
    return Comparison(ours, None, f"{ours.median:,.1f} ms", f"under {max_ms:,g} ms", ours.median <= max_ms)


def measure_job(name: str, job: Callable[[], Sequence[float]]) -> Measurement:
    return Measurement(name, *run_in_new_process(job))


def run_in_new_process[Result](job: Callable[[], Result]) -> tuple[Result, float]:
    """Return the job's result and its peak memory in MB. The process has no warm caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        future = pool.submit(job)
        (process,) = multiprocessing.active_children()
        peak = 0.0
        while not future.done():
            peak = max(peak, get_memory_mb(process.pid))
            wait([future], POLL_SECONDS)
        return future.result(), max(peak, get_memory_mb(process.pid))


def get_memory_mb(pid: int | None) -> float:
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_info().rss
    return total / 10**6


def time_calls[Item](run: Callable[[Item], object], items: Iterable[Item]) -> list[float]:
    """Return the milliseconds of `run` on each item but the first, which is the warm-up."""
    ms = []
    for item in items:
        start = perf_counter()
        run(item)
        ms.append(1000 * (perf_counter() - start))
    return ms[1:]
