"""The latency of whole typed turns."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from app.bench.inputs import ORDER_COUNT, SEED, BenchmarkInputs
from app.bench.measurement import Comparison, compare_latency, compare_slowdown, measure_job, time_calls
from app.core.session import Session
from app.engine import Engine
from app.storage.order_files import read_examples
from nlu.cart import Line, merge_lines, read_cart
from nlu.dialogue import Conversation
from nlu.generator import generate_samples
from nlu.menu import Menu

BULK_EDIT = "make them all small"
BULK_EDIT_COUNT = 6


def compare_replies(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """Updating the cart and generating the reply."""
    yield compare_latency(
        measure_job("reply", partial(time_replies, inputs.menu, inputs.load_orders(ORDER_COUNT))), 5
    )


def compare_turns(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """A typed turn with the default parsers, reply included; and one edit of all of 50 and of 500 lines."""
    if inputs.file:
        conversations = [
            (*each.earlier, each.text) for each in islice(read_examples(inputs.file), ORDER_COUNT)
        ]
    else:
        conversations = [(text,) for text in inputs.load_orders(ORDER_COUNT)]
    yield compare_latency(measure_job("typed turn", partial(time_turns, inputs, conversations)), 20)
    small, large = (
        measure_job(f"edit of {count} lines", partial(time_bulk_edit, inputs.menu, count))
        for count in (50, 500)
    )
    yield compare_slowdown(large, small, 12)


def time_replies(menu: Menu, texts: Sequence[str]) -> list[float]:
    engine = Engine(menu)
    return time_calls(partial(engine.dialogue.step, Conversation()), engine.understand(texts))


def time_turns(inputs: BenchmarkInputs, conversations: Sequence[Sequence[str]]) -> list[float]:
    """Time the session's path, which includes the round trips to the parser process."""
    ms = []
    with Session(inputs.menu_path, inputs.device, recover=False) as session:
        session.engine.wait_until_ready()
        for texts in conversations:
            # `time_calls` does not time its first item, which here starts the order.
            ms += time_calls(
                lambda text: (session.submit_utterance(text) if text else session.start_order()).result(),
                ["", *texts],
            )
    return ms


def time_bulk_edit(menu: Menu, line_count: int) -> list[float]:
    engine, samples = Engine(menu), generate_samples(menu, SEED)
    cart: tuple[Line, ...] = ()
    while len(cart) < line_count:
        cart = merge_lines((*cart, *read_cart(next(samples).reading.order, menu)))
    state = engine.dialogue.restore(cart[:line_count])
    return time_calls(
        lambda text: engine.dialogue.step(state, engine.understand([text], state.context)[0]),
        [BULK_EDIT] * BULK_EDIT_COUNT,
    )
