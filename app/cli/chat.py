"""`orderly chat`: a conversation on standard input, or conversations replayed from a file."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from app.cli.loading import start_session
from app.cli.rendering import render_cart
from app.cli.terminal import print_json, sanitize_text
from app.core.session import Session
from app.storage.order_files import read_conversations
from nlu.cart import format_money, write_cart
from nlu.dialogue import Conversation, Receipt, Turn
from nlu.errors import InputError
from nlu.menu import Menu


def chat(
    replay: Path | None, as_json: bool, menu: Path | None, device: str, parsers: list[str] | None = None
) -> None:
    conversations = list(read_conversations(replay)) if replay else None
    with start_session(menu, device, parsers) as session:
        if conversations is None:
            _run_interactive(session, as_json)
        for utterances in conversations or ():
            _replay_conversation(session, utterances, as_json)


def _run_interactive(session: Session, as_json: bool) -> None:
    for text in _read_input_lines(session.engine.menu):
        session.engine.wait_until_ready()
        reply, turn = _submit_turn(session, text)
        if as_json:
            print_json({"reply": reply, **_serialize_order(session.state)})
        else:
            _print_answer(reply, turn, session.engine.menu)
        sys.stdout.flush()


def _read_input_lines(menu: Menu) -> Iterator[str]:
    is_interactive = sys.stdin.isatty()
    if is_interactive:
        with suppress(ImportError):
            import readline  # noqa: F401  (gives `input` editing and history)
        print(
            f"{sanitize_text(menu.name)} menu. Type an order; an end of file (Ctrl+D) leaves.",
            file=sys.stderr,
        )
    with suppress(EOFError):
        while True:
            if text := input("> " if is_interactive else "").strip():
                yield text


def _replay_conversation(session: Session, utterances: tuple[str, ...], as_json: bool) -> None:
    session.engine.wait_until_ready()
    session.start_order().result()
    answers = [_submit_turn(session, text) for text in utterances]
    if as_json:
        print_json({"replies": [reply for reply, _ in answers], **_serialize_order(session.state)})
        return
    for text, answer in zip(utterances, answers, strict=True):
        print(f"> {sanitize_text(text)}")
        _print_answer(*answer, session.engine.menu)
    print()


def _submit_turn(session: Session, text: str) -> tuple[str, Turn | None]:
    """Return the reply and the turn. If the turn exceeds a limit, return the error message and None."""
    try:
        turn = session.submit_utterance(text).result().turn
    except InputError as error:
        return f"Sorry, {error}.", None
    return turn.reply.text, turn


def _serialize_order(state: Conversation) -> dict[str, object]:
    """Return the JSON keys of the order. A note's `line` is an index into the items of `exr`, or None."""
    # EXR has no notes, so lines that differ only in their notes are one item there.
    keys = [replace(line, notes=()).item_key for line in state.cart]
    indices = {key: index for index, key in enumerate(dict.fromkeys(keys))}
    notes: list[dict[str, object]] = [
        {"line": indices[key], "number": line.number, "text": text}
        for key, line in zip(keys, state.cart, strict=True)
        for text in line.notes
    ]
    return {
        "exr": str(write_cart(state.cart)),
        "unsure": state.unsure,
        "notes": [*notes, *({"line": None, "text": text} for text in state.notes)],
        "allergies": list(state.allergies),
        "details": state.details.to_dict(),
    }


def _format_receipt(receipt: Receipt, menu: Menu) -> Iterator[str]:
    for row in receipt.rows:
        yield f"{row.number} × {row.text}  {format_money(row.price, menu)}"
        yield from (f"    {note}" for note in row.notes)
    if receipt.total is not None:
        yield f"Total  {format_money(receipt.total, menu)}"
    if receipt.allergies:
        yield f"ALLERGY: {', '.join(receipt.allergies)}"
    yield from (f"Note: {note}" for note in receipt.notes)
    yield from (f"{caption}: {value}" for caption, value in receipt.details.rows())


def _print_answer(reply: str, turn: Turn | None, menu: Menu) -> None:
    print(sanitize_text(reply))
    if turn is None:
        return
    if turn.receipt:
        print("Receipt")
        for line in _format_receipt(turn.receipt, menu):
            print(sanitize_text(f"  {line}").rstrip())
    elif turn.state.cart != turn.before.cart:
        print(*render_cart(turn.state.cart, menu), sep="\n")
