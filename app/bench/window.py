"""Benchmarks of the real window. Each runs in a new process, which imports Qt."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import combinations, cycle, islice, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from app.bench.inputs import BenchmarkInputs
from app.bench.measurement import Comparison, Measurement, compare_latency, run_in_new_process
from nlu.cart import Choice, Line
from nlu.dialogue import Dialogue
from nlu.errors import InputError

if TYPE_CHECKING:
    from app.ui.window import MainWindow

TIMEOUT_SECONDS, TICK_MS, IDLE_SECONDS = 120, 2, 0.05
LAUNCH_COUNT, TURNS_PER_ORDER = 3, 4
DEMO_TURN_COUNT, LONG_TURN_COUNT, LARGE_CART_LINES, FLAG_COUNT = 40, 300, 500, 10_000
MAX_LAUNCH_MS, MAX_PARSER_LOAD_MS, MAX_STALL_MS, MAX_MEMORY_MB = 1000, 5000, 50, 1500

type Scenario = Callable[[MainWindow, Sequence[str]], None]


def compare_window(inputs: BenchmarkInputs) -> Iterator[Comparison]:
    """The time to a usable window, and its longest stall in a demo and at ten times the usual sizes."""
    from app.speech.audio import list_sample_files
    from app.speech.models import ModelStore

    launches = [
        run_in_new_process(partial(time_launch, time.time(), inputs.menu_path, inputs.device))
        for _ in range(LAUNCH_COUNT)
    ]
    peak_mb = max(peak for _, peak in launches)
    for index, (name, max_ms) in enumerate(
        (("window usable", MAX_LAUNCH_MS), ("parsers ready", MAX_PARSER_LOAD_MS))
    ):
        yield compare_latency(Measurement(name, [times[index] for times, _ in launches], peak_mb), max_ms)
    clip = (inputs.audio or list_sample_files())[0] if ModelStore().has_model(None) else None
    scenarios: dict[str, Scenario] = {
        "demo": partial(run_demo, clip=clip),
        f"{LONG_TURN_COUNT} turns": run_long_conversation,
        f"cart of {LARGE_CART_LINES} lines": run_large_cart,
        f"{FLAG_COUNT:,} flags": run_flag_review,
    }
    texts = inputs.load_orders(DEMO_TURN_COUNT)
    for name, scenario in scenarios.items():
        with_speech = bool(clip) and name == "demo"
        job = partial(time_stalls, inputs.menu_path, inputs.device, scenario, texts, with_speech)
        (gaps_ms, cpu_ms), peak_mb = run_in_new_process(job)
        gaps = Measurement(f"event loop, {name}", gaps_ms, peak_mb)
        result = f"longest {max(gaps_ms):.0f} ms ({max(cpu_ms):.0f} ms of CPU)"
        yield Comparison(gaps, None, result, f"under {MAX_STALL_MS} ms", max(gaps_ms) <= MAX_STALL_MS)
        if name == "demo":
            result = f"{peak_mb:,.0f} MB in all" + ("" if clip else ", but without a speech model")
            yield Comparison(
                gaps, None, result, f"under {MAX_MEMORY_MB:,} MB", with_speech and peak_mb < MAX_MEMORY_MB
            )


def time_launch(start_time: float, menu: Path | None, device: str) -> tuple[float, float]:
    """Return the milliseconds from `start_time` until the window is usable, and until its parsers are."""
    with open_window(menu, device, with_speech=False) as window:
        run_until(lambda: window.tasks.menu)
        window.repaint()
        usable_time = time.time()
        wait_for_parsers(window)
        return 1000 * (usable_time - start_time), 1000 * (time.time() - start_time)


def time_stalls(
    menu: Path | None, device: str, scenario: Scenario, texts: Sequence[str], with_speech: bool
) -> tuple[list[float], list[float]]:
    """Return the milliseconds between the ticks of a timer: elapsed, and of the UI thread's CPU time."""
    with open_window(menu, device, with_speech) as window:
        from PySide6.QtCore import Qt, QTimer

        window.resize(1920, 1080)
        window.appearance.apply_theme()
        run_until(lambda: window.tasks.menu)
        window.repaint()
        ticks = [(time.perf_counter(), time.thread_time())]
        timer = QTimer(window, interval=TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(lambda: ticks.append((time.perf_counter(), time.thread_time())))
        timer.start()
        wait_for_parsers(window)
        scenario(window, texts)
    elapsed, cpu = (
        [1000 * (end - start) for start, end in pairwise(clock)] for clock in zip(*ticks, strict=True)
    )
    return elapsed, cpu


def run_demo(window: MainWindow, texts: Sequence[str], clip: Path | None = None) -> None:
    """Submit typed orders in every view but the overview, which loads all parsers, and then `clip`."""
    views = cycle(list(window.commands.views.values())[:-1])
    for index, text in enumerate(texts):
        if index % TURNS_PER_ORDER == 0:
            _trigger(next(views).trigger)
            _trigger(window.commands.new_order.trigger)
        _submit_text(window, text)
    if clip:
        run_until(lambda: window.speech_input)
        assert window.speech_input
        take_turn(window, partial(window.speech_input.submit, clip))


def run_long_conversation(window: MainWindow, texts: Sequence[str]) -> None:
    _trigger(window.commands.history.trigger)
    for text in islice(cycle(texts), LONG_TURN_COUNT):
        _submit_text(window, text)
    _trigger(window.commands.previous_turn.trigger)


def run_large_cart(window: MainWindow, texts: Sequence[str]) -> None:
    session = window.tasks.session
    menu = session.engine.menu
    kind, slot = max(
        ((kind, slot) for kind, item in menu.items.items() for slot in item.slots),
        key=lambda pair: len(menu.slots[pair[1]].entries) * menu.slots[pair[1]].many,
    )
    pairs = islice(combinations(menu.slots[slot].entries, 2), LARGE_CART_LINES)
    cart = tuple(Line(kind, 1, tuple(Choice(slot, value) for value in pair)) for pair in pairs)
    take_turn(window, lambda: session.run_action(Dialogue.set_cart, cart))
    for text in texts[:TURNS_PER_ORDER]:
        _submit_text(window, text)
    for action in (window.commands.undo, window.commands.checkout):
        take_turn(window, action.trigger)
        _trigger(window.order_page.cart.lines.scrollToTop)


def run_flag_review(window: MainWindow, texts: Sequence[str]) -> None:
    from app.feedback.capture import create_flag
    from app.feedback.store import DeletedFlag

    _submit_text(window, texts[0])
    exchange, flags = window.order_controller.latest_turn, window.flag_controller
    assert exchange
    entries = (
        DeletedFlag(create_flag(exchange, text=text), None) for text in islice(cycle(texts), FLAG_COUNT)
    )
    window.tasks.run_io(lambda: flags.store.restore(list(entries)))
    _trigger(window.commands.pages["Flags"].trigger)
    run_until(lambda: flags.flags)
    page = window.review_page
    for action in (partial(page.search.setText, texts[0]), page.search.clear, page.table.selectAll):
        _trigger(action)
    flags.delete(flags.flags[:1])
    run_until(lambda: len(flags.flags) < FLAG_COUNT)


@contextmanager
def open_window(menu: Path | None, device: str, with_speech: bool) -> Iterator[MainWindow]:
    """Open the window on a temporary data directory, which leaves the user's settings and cart unchanged."""
    from app.cli.window import has_display
    from app.storage.files import get_data_directory
    from app.storage.settings import update_settings

    if not has_display():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    model_directory = get_data_directory() / "models"
    with TemporaryDirectory() as data_directory:
        os.environ["ORDERLY_HOME"] = data_directory
        if model_directory.is_dir():
            (get_data_directory() / "models").symlink_to(model_directory, target_is_directory=True)
        if not with_speech:
            update_settings(speech_model=data_directory)  # contains no model, so the window loads none
        import app.ui

        window = app.ui.open_window(menu, device)
        try:
            yield window
        finally:
            window.shut_down()


def wait_for_parsers(window: MainWindow) -> None:
    """Raise `InputError` if one of the session's parsers fails to load."""
    session = window.tasks.session
    missing: list[list[str]] = []

    def find_missing_parsers() -> list[str]:
        session.engine.wait_until_ready()
        (understanding,) = session.engine.understand([""])
        return [name for name in session.parser_names if not understanding.get_parse(name)]

    window.tasks.run_in_background(find_missing_parsers, missing.append)
    run_until(lambda: missing)
    if missing[0]:
        raise InputError(f"{', '.join(missing[0])} did not load; see `orderly doctor`")


def take_turn(window: MainWindow, start_turn: Callable[[], object]) -> None:
    exchanges: list[object] = []

    def record_exchange(exchange: object) -> None:
        exchanges.append(exchange)

    window.tasks.turn_completed.connect(record_exchange)
    start_turn()
    run_until(lambda: exchanges)
    window.tasks.turn_completed.disconnect(record_exchange)


def run_until(condition: Callable[[], object]) -> None:
    """Run the event loop until `condition()` is true, for at most `TIMEOUT_SECONDS`."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop, deadline = QEventLoop(), time.monotonic() + TIMEOUT_SECONDS
    timer = QTimer(loop, interval=TICK_MS)
    timer.timeout.connect(lambda: loop.quit() if condition() or time.monotonic() > deadline else None)
    timer.start()
    loop.exec()
    timer.stop()
    timer.timeout.disconnect()  # breaks the reference cycle between the loop and the lambda
    if not condition():
        raise InputError(f"The window did not respond within {TIMEOUT_SECONDS} seconds")


def _trigger(action: Callable[[], object]) -> None:
    """Call `action`, and then run the event loop for long enough to lay out and paint its result."""
    action()
    end_time = time.monotonic() + IDLE_SECONDS
    run_until(lambda: time.monotonic() > end_time)


def _submit_text(window: MainWindow, text: str) -> None:
    bar = window.order_page.bar
    bar.input.setText(text)
    _trigger(partial(take_turn, window, bar.submit_button.click))
