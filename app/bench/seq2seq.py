"""Timing of BART EXR and of its baseline, the same weights in CTranslate2."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, islice

from app.bench.inputs import ORDER_COUNT, BenchmarkInputs
from app.bench.measurement import Comparison, compare_latency, compare_speedup, measure_job, time_calls
from app.bench.parsers import time_bart_large
from nlu.context import NO_CONTEXT
from nlu.errors import InputError
from nlu.matching.lattice import Lattice
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.neural.runtime import Precision
from nlu.neural.words import MAX_WORDS, select_words
from nlu.parsing import Reading
from nlu.pcfg import PcfgParser
from nlu.seq2seq import BartExrParser

BATCH_ORDER_COUNT = 4_096
BATCH_REPETITIONS = 4
MIN_RATE = 10_000


def compare_seq2seq(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """BART EXR on the CPU, beside its weights in CTranslate2 and `generate` on a BART-large."""
    arguments = inputs.menu, inputs.load_orders(ORDER_COUNT)
    ours = measure_job("BART EXR, one order", partial(time_orders, *arguments, "cpu"))
    yield compare_latency(ours, 15)
    yield compare_speedup(
        ours, measure_job("no draft", partial(time_orders, *arguments, "cpu", "fast", False)), 1
    )
    yield compare_speedup(ours, measure_job("CTranslate2, greedy", partial(time_ctranslate2, *arguments)), 2)
    yield compare_speedup(ours, measure_job("BART-large", partial(time_bart_large, *arguments)), 100)


def compare_seq2seq_on_cuda(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """BART EXR on CUDA: one order beside eager float32 without a draft, and orders a second in batches."""
    arguments = inputs.menu, inputs.load_orders(ORDER_COUNT), "cuda"
    ours = measure_job("BART EXR on CUDA", partial(time_orders, *arguments))
    baseline = measure_job("eager float32, no draft", partial(time_orders, *arguments, "float32", False))
    yield compare_speedup(ours, baseline, 1, under_ms=2)
    for name, builds_readings in (("batches, to token ids", False), ("batches, to readings", True)):
        batches = measure_job(name, partial(time_batches, *arguments, builds_readings))
        rate = 1000 / batches.median
        yield Comparison(batches, None, f"{rate:,.0f} orders/s", f"{MIN_RATE:,} orders/s", rate >= MIN_RATE)


def time_orders(
    menu: Menu, texts: Sequence[str], device: str, precision: Precision = "fast", use_drafts: bool = True
) -> list[float]:
    """From tokens to a reading. The PCFG's drafts are made beforehand, since the PCFG answers anyway."""
    parser = _load_parser(menu, device, precision)

    def parse(order: tuple[Lattice, Reading]) -> None:
        parser.parse([order[0]], NO_CONTEXT, [order[1]] if use_drafts else None)

    orders = _prepare_orders(menu, texts)
    if device == "cuda":  # captures the graphs; nothing else is cached
        time_calls(parse, orders)
    return time_calls(parse, orders)


def time_batches(menu: Menu, texts: Sequence[str], device: str, build_readings: bool) -> list[float]:
    """Return the time for each order of a large batch: to readings, or only from words to token ids."""
    parser = _load_parser(menu, device, "fast")
    lattices, drafts = zip(*islice(cycle(_prepare_orders(menu, texts)), BATCH_ORDER_COUNT), strict=True)
    utterances = [
        parser.create_utterance(select_words(lattice.tokens), NO_CONTEXT, draft)
        for lattice, draft in zip(lattices, drafts, strict=True)
    ]
    durations = time_calls(
        lambda _: parser.parse(lattices, NO_CONTEXT, drafts) if build_readings else parser.decode(utterances),
        range(BATCH_REPETITIONS),
    )
    return [duration / BATCH_ORDER_COUNT for duration in durations]


def time_ctranslate2(menu: Menu, texts: Sequence[str]) -> list[float]:
    """From words to token ids, with plain greedy decoding in int8 on as many threads as our runtime uses."""
    from app.bench.ctranslate2_baseline import create_ctranslate2_decoder

    parser = _load_parser(menu, "cpu", "fast")
    sentences = [
        [word.key for word in select_words(lattice.tokens)] for lattice, _ in _prepare_orders(menu, texts)
    ]
    return time_calls(create_ctranslate2_decoder(parser, sentences), sentences)


def _load_parser(menu: Menu, device: str, precision: Precision) -> BartExrParser:
    parser = BartExrParser(menu, device, precision=precision)
    if parser.runtime.device.name != device:
        raise InputError(f"There is no working CUDA device: {parser.runtime.device.reason}")
    (parse,) = parser.parse([Matcher(menu).match(next(iter(menu.items.values())).name)])
    if not parse.readings:
        raise InputError(f"BART EXR gives no answer: {parse.reason}")
    return parser


def _prepare_orders(menu: Menu, texts: Sequence[str]) -> list[tuple[Lattice, Reading]]:
    matcher = Matcher(menu)
    lattices = [lattice for text in texts if len((lattice := matcher.match(text)).tokens) <= MAX_WORDS]
    return [
        (lattice, parse.best)
        for lattice, parse in zip(lattices, PcfgParser(menu).parse(lattices), strict=True)
    ]
