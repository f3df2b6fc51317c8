"""`orderly say`: prints the wording of EXR orders."""

from collections.abc import Iterator
from pathlib import Path

from app.cli.loading import load_selected_menu
from app.cli.terminal import print_json, sanitize_text
from app.storage.order_files import read_orders
from nlu.dialogue import Dialogue, Reply
from nlu.errors import InputError
from nlu.trees import read_order


def say(exr: str | None, file: Path | None, as_json: bool, menu: Path | None) -> None:
    dialogue = Dialogue(load_selected_menu(menu))
    for reply in _generate_file_replies(file, dialogue) if file else [dialogue.say(read_order(exr or ""))]:
        if as_json:
            print_json({"text": reply.text, "ms": round(reply.ms, 3)})
        else:
            print(sanitize_text(reply.text))


def _generate_file_replies(file: Path, dialogue: Dialogue) -> Iterator[Reply]:
    for row, order in read_orders(file):
        try:
            yield dialogue.say(order)
        except InputError as error:
            raise row.create_error(error) from None
