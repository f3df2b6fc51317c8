"""Timing `orderly parse --file` itself, from the lines that it prints."""

import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from app.bench.inputs import BenchmarkInputs
from app.bench.measurement import Comparison, Measurement, compare_speedup, get_memory_mb, run_in_new_process
from app.cli import main
from app.cli.arguments import BATCH_SIZE
from app.cli.parse import MAX_WORKERS
from nlu.errors import InputError

FILE_ORDER_COUNT = 10_000
MAX_GROWTH_MB = 50


def compare_parse_file(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """`orderly parse --file` on 10,000 orders, beside 1,024 one at a time; per order, once loaded."""
    texts = inputs.load_orders(FILE_ORDER_COUNT, repeat=True)
    (ms, growth), peak = run_in_new_process(partial(time_parse_file, texts, BATCH_SIZE, inputs.device))
    (single_ms, _), single_peak = run_in_new_process(partial(time_parse_file, texts[:1024], 1, inputs.device))
    ours = Measurement("parse --file", ms, peak)
    yield compare_speedup(ours, Measurement("one at a time", single_ms, single_peak), 2)
    yield Comparison(
        ours, None, f"memory {growth:+.0f} MB", f"within {MAX_GROWTH_MB} MB", growth < MAX_GROWTH_MB
    )


class _Stopwatch(io.StringIO):
    """Replaces standard output, and records time and memory after every `lap` lines."""

    def __init__(self, lap: int) -> None:
        super().__init__()
        self.lap, self.lines = lap, 0
        self.laps: list[tuple[float, float]] = []

    def write(self, text: str) -> int:
        if text.endswith("\n"):
            self.lines += 1
            if self.lines % self.lap == 0:
                self.laps.append((perf_counter(), get_memory_mb(os.getpid())))
        return len(text)


def time_parse_file(texts: Sequence[str], batch: int, device: str) -> tuple[list[float], float]:
    """Return the milliseconds per order in each lap, and the memory growth in MB after the first quarter."""
    lap = max(batch * MAX_WORKERS, 128)  # workers finish their batches together
    stopwatch, messages = _Stopwatch(lap), io.StringIO()
    with TemporaryDirectory() as directory, redirect_stdout(stopwatch), redirect_stderr(messages):
        path = Path(directory, "orders.jsonl")
        path.write_text("".join(json.dumps({"SRC": text}) + "\n" for text in texts), encoding="utf-8")
        if main(["parse", "--json", "--device", device, "--batch", str(batch), "--file", str(path)]):
            raise InputError(messages.getvalue())
    laps = stopwatch.laps
    ms = [1000 * (end - start) / lap for (start, _), (end, _) in pairwise(laps)]
    return ms, laps[-1][1] - laps[len(laps) // 4][1]
