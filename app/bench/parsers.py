"""The latency of single parsers, from text to trees with menu matching included."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from pkgutil import resolve_name
from statistics import mean

from app.bench.inputs import ORDER_COUNT, BenchmarkInputs, enlarge_menu
from app.bench.measurement import (
    Comparison,
    Measurement,
    compare_slowdown,
    compare_speedup,
    measure_job,
    time_calls,
)
from app.engine import Engine
from nlu import limits
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.registry import DEFAULT_PARSERS, PARSERS

BART_LARGE_ORDER_COUNT = 7


def compare_pointer(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """The BART pointer on the CPU, beside its weights in eager float32 and `generate` on a BART-large."""
    texts = inputs.load_orders(ORDER_COUNT)
    job = partial(time_parser, "bart", inputs.menu, texts, "cpu")
    ours = measure_job("BART pointer, one order", job)
    yield compare_speedup(ours, measure_job("eager float32", partial(job, "float32")), 2)
    yield compare_speedup(ours, measure_job("BART-large", partial(time_bart_large, inputs.menu, texts)), 150)


def compare_pointer_on_cuda(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """The BART pointer on CUDA, beside its weights in eager float32 on that GPU."""
    job = partial(time_parser, "bart", inputs.menu, inputs.load_orders(ORDER_COUNT), "cuda")
    ours = measure_job("BART pointer on CUDA", job)
    yield compare_speedup(ours, measure_job("eager float32 on CUDA", partial(job, "float32")), 4, under_ms=3)


def compare_scaling(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """The parsers that serve any menu, on orders ten times as long and on a menu of 10,000 entries."""
    texts = inputs.load_orders(ORDER_COUNT)
    long_texts = [" and ".join(group)[: limits.MAX_ORDER_CHARACTERS] for group in batched(texts, 10)]
    large_menu = enlarge_menu(inputs.menu, 10_000)
    for spec in (PARSERS[name] for name in DEFAULT_PARSERS if not PARSERS[name].is_menu_specific):
        job = partial(time_parser, spec.name, device=inputs.device)
        single = measure_job(f"{spec.title}, one order", partial(job, inputs.menu, texts))
        # Times are skewed, so ten orders in one are compared with the mean of the same ten.
        means = Measurement(
            "one of the same ten", list(map(mean, batched(single.ms[9:], 10))), single.peak_mb
        )
        yield compare_slowdown(
            measure_job(f"{spec.title}, ten in one", partial(job, inputs.menu, long_texts)), means, 10
        )
        yield compare_slowdown(
            measure_job(f"{spec.title}, 10,000 entries", partial(job, large_menu, texts)), single, 2
        )


def time_parser(
    name: str, menu: Menu, texts: Sequence[str], device: str = "cpu", precision: str = "fast"
) -> list[float]:
    spec, matcher = PARSERS[name], Matcher(menu)
    parser = resolve_name(spec.factory)(
        menu, *((device, spec.checkpoint, precision) if spec.checkpoint else ())
    )
    ms = time_calls(lambda text: parser.parse([matcher.match(text)]), texts)
    if spec.checkpoint and device == "cuda" and parser.runtime.device.name != device:
        raise InputError(f"There is no working CUDA device: {parser.runtime.device.reason}")
    return ms


def time_bart_large(menu: Menu, texts: Sequence[str]) -> list[float]:
    """Time greedy `generate`, with random weights, on orders at evenly spaced length quantiles.

    It takes one token for each word of the order and of the EXR, which is fewer than BART's tokenizer makes.
    """
    import torch
    from transformers import BartConfig, BartForConditionalGeneration

    understandings = Engine(menu).understand(texts)
    lengths = sorted(
        (len(str(each.chosen.best.exr).split()), len(each.text.split())) for each in understandings
    )
    count = BART_LARGE_ORDER_COUNT
    model = BartForConditionalGeneration(BartConfig())  # the default configuration is BART-large's
    model.train(False)

    def generate_tokens(length: tuple[int, int]) -> None:
        step_count, word_count = length
        tokens = torch.randint(4, 1000, (1, word_count + 2))
        model.generate(
            tokens, num_beams=1, do_sample=False, min_new_tokens=step_count, max_new_tokens=step_count
        )

    quantiles = (lengths[(2 * index + 1) * len(lengths) // (2 * count)] for index in range(count))
    return time_calls(generate_tokens, [(2, 2), *quantiles])
