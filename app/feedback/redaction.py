"""Removes a deleted flag's utterance from the conversation history of other flags, reversibly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from app.feedback.flag import Flag


class Redaction(NamedTuple):
    """An entry of one flag's `earlier` and `earlier_replies` that repeats a deleted flag's turn."""

    source_id: str
    flag_id: str
    turn_index: int
    text: str
    reply: str


def find_redactions(deleted: Iterable[Flag], flags: Iterable[Flag]) -> Iterator[Redaction]:
    """Yield the entries of `flags` that hold the utterance of a flag in `deleted`."""
    # Without an `order_id`, the preceding utterance tells one order's "yes" from another's.
    sources: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for flag in deleted:
        preceding = flag.earlier[-1] if flag.earlier and not flag.order_id else ""
        for text in filter(None, (flag.text, flag.corrected_text)):
            sources[flag.order_id, text][preceding] = flag.id
    for flag in flags:
        for index, text in enumerate(flag.earlier):
            if candidates := sources.get((flag.order_id, text)):
                preceding = flag.earlier[index - 1] if index else ""
                source_id = candidates.get(preceding) or candidates.get("")
                if source_id or not preceding:
                    reply = "".join(flag.earlier_replies[index : index + 1])
                    yield Redaction(source_id or next(iter(candidates.values())), flag.id, index, text, reply)


def apply_redaction(flag: Flag, redaction: Redaction) -> Flag:
    return _replace_turn(flag, redaction.turn_index, "", "")


def revert_redaction(flag: Flag, redaction: Redaction) -> Flag:
    return _replace_turn(flag, redaction.turn_index, redaction.text, redaction.reply)


def _replace_turn(flag: Flag, index: int, text: str, reply: str) -> Flag:
    def replace_entry(entries: tuple[str, ...], entry: str) -> tuple[str, ...]:
        return (*entries[:index], entry, *entries[index + 1 :]) if index < len(entries) else entries

    changes = {
        "earlier": replace_entry(flag.earlier, text),
        "earlier_replies": replace_entry(flag.earlier_replies, reply),
    }
    return flag.model_copy(update=changes)
