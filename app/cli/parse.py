"""`orderly parse`."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

from app.cli.loading import load_selected_menu
from app.cli.results import RenderedResult, ResultRenderer
from app.cli.terminal import open_progress_bar, print_warning
from app.core.pool import count_cores, map_in_workers
from app.core.worker import Progress
from app.storage.files import StorageError
from app.storage.order_files import read_examples
from app.storage.phrases import load_phrases
from app.storage.settings import load_settings
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.registry import resolve_parser_names

MAX_WORKERS = 4
MIN_ORDERS_PER_WORKER = 1000
"""With fewer orders, loading the parsers in another process costs more than it saves."""


def parse_orders(
    text: str | None,
    file: Path | None,
    audio: list[Path] | None,
    batch: int,
    as_json: bool,
    menu: Path | None,
    device: str,
    parsers: list[str] | None = None,
) -> int:
    selected_menu = load_selected_menu(menu)
    create_renderer = partial(ResultRenderer, selected_menu, device, resolve_parser_names(parsers), as_json)
    if file:
        return _print_results(_parse_file(file, batch, create_renderer))
    if audio:
        return _print_results(_parse_audio(audio, selected_menu, device, create_renderer))
    Matcher(selected_menu).match(text or "")  # refuses an input over a limit before the parsers load
    (result,) = create_renderer().render_batch([text or ""])
    if result.error:
        raise InputError(result.error)
    return _print_results([result])


def _print_results(results: Iterable[RenderedResult]) -> int:
    status = 0
    for number, result in enumerate(results, 1):
        print(result.output, flush=True)
        if result.error:
            print_warning(f"order {number}: {result.error}")
            status = 1
    return status


def _parse_file(
    path: Path, batch_size: int, create_renderer: Callable[[], ResultRenderer]
) -> Iterator[RenderedResult]:
    # A first pass finds any bad line before anything is printed. A pipe can be read only once.
    order_count = None if path.exists() and not path.is_file() else sum(1 for _ in read_examples(path))
    if order_count == 0:
        return
    texts, done_count = (each.text for each in read_examples(path)), 0
    batches = iter(lambda: list(islice(texts, batch_size)), [])
    worker_count = min(count_cores(), MAX_WORKERS, (order_count or 0) // MIN_ORDERS_PER_WORKER)
    if batch_size > 1 and worker_count > 1:
        parsed = map_in_workers(create_renderer, ResultRenderer.render_batch, batches, worker_count)
    else:
        parsed = map(create_renderer().render_batch, batches)
    with open_progress_bar(enabled=not sys.stdout.isatty()) as show_progress:
        for results in parsed:
            yield from results
            done_count += len(results)
            show_progress(Progress("Parsing", order_count and done_count / order_count))


def _parse_audio(
    paths: Sequence[Path], menu: Menu, device: str, create_renderer: Callable[[], ResultRenderer]
) -> Iterator[RenderedResult]:
    from app.speech.audio import read_audio
    from app.speech.transcriber import Transcriber

    for path in paths:
        if path.is_file() or not path.exists():
            read_audio(path)  # a bad file is refused before any model is fetched or loaded
    with (
        open_progress_bar() as show_progress,
        ThreadPoolExecutor(1) as thread,
        Transcriber(menu, load_settings().speech_model, device, show_progress) as transcriber,
    ):
        with suppress(StorageError):  # opening the menu has reported it
            transcriber.set_menu(menu, [each.phrase for each in load_phrases(menu)])
        loading = thread.submit(transcriber.load_model)  # in parallel with the parsers
        renderer = create_renderer()
        loading.result()
        for index, path in enumerate(paths):
            show_progress(Progress("Transcribing", index / len(paths)))
            text, uncertain_words = transcriber.transcribe(read_audio(path))
            yield from renderer.render_batch([text], True, uncertain_words)
