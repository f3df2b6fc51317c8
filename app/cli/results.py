"""The output of `orderly parse` for a batch of orders."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from app.cli.loading import load_engine
from app.cli.rendering import render_cart, render_understanding
from app.cli.terminal import sanitize_text
from nlu.cart import merge_lines, read_cart
from nlu.errors import InputError
from nlu.labels import ORDER
from nlu.menu import Menu
from nlu.registry import get_parser_title
from nlu.transcript import UncertainWord
from nlu.trees import Tree
from nlu.understanding import Understanding


class RenderedResult(NamedTuple):
    output: str
    error: str = ""
    """Why the order was refused. It still has an output, so that output and input rows correspond."""


class ResultRenderer:
    def __init__(self, menu: Menu, device: str, parsers: Sequence[str] | None, as_json: bool) -> None:
        self._engine, self._as_json = load_engine(menu, device, parsers), as_json

    def render_batch(
        self, texts: list[str], spoken: bool = False, uncertain_words: Sequence[UncertainWord] = ()
    ) -> list[RenderedResult]:
        try:
            understandings = self._engine.understand(texts, spoken=spoken, uncertain_words=uncertain_words)
            return [RenderedResult(self._render(each)) for each in understandings]
        except InputError as error:
            if len(texts) > 1:
                return [result for text in texts for result in self.render_batch([text], spoken)]
            record = {
                "text": texts[0],
                "exr": str(Tree(ORDER)),
                "unknown": [],
                "parsers": {},
                "error": str(error),
            }
            return [
                RenderedResult(
                    json.dumps(record) if self._as_json else sanitize_text(texts[0]) + "\n", str(error)
                )
            ]

    def _render(self, understanding: Understanding) -> str:
        if self._as_json:
            return json.dumps(_build_record(understanding))
        menu, chosen = self._engine.menu, understanding.chosen
        cart = merge_lines(
            replace(line, unsure=understanding.unsure) for line in read_cart(chosen.best.order, menu)
        )
        heading = f"\nCart, from {get_parser_title(chosen.parser)}"
        return "\n".join([*render_understanding(understanding), heading, *render_cart(cart, menu), ""])


def _build_record(understanding: Understanding) -> dict[str, object]:
    return {
        "text": understanding.text,
        "exr": str(understanding.chosen.best.order),
        "unknown": understanding.unknown,
        "chosen": understanding.chosen.parser,
        "unsure": understanding.unsure,
        "notes": [note.text for note in understanding.annotation.notes],
        "details": {detail.key: detail.value for detail in understanding.annotation.details},
        "parsers": {
            parse.parser: {
                "exr": str(parse.best.order),
                "top": str(parse.best.top),
                "ms": round(parse.ms, 3),
                "confidence": round(parse.confidence, 4),
                "lossy": parse.best.lossy,
                "notation": parse.notation,
            }
            for parse in understanding.parses
        },
        "unanswered": {
            parse.parser: {"status": parse.status, "reason": parse.reason, "raw_output": parse.raw_output}
            for parse in understanding.unanswered
        },
    }
