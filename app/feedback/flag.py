"""A flagged turn, as one line of the feedback file stores it."""

from __future__ import annotations

from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property, lru_cache
from operator import not_
from typing import Annotated, Literal, Self
from uuid import uuid4

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from app import VERSION
from nlu.cart import read_cart, write_cart
from nlu.errors import InputError
from nlu.evaluation import Example
from nlu.menu import Menu
from nlu.trees import read_order

FORMAT_VERSION = 1
MAX_NOTE_CHARACTERS = 10_000
EMPTY_ORDER = "(ORDER )"
EDITABLE_FIELDS = ("correction", "corrected_text", "wrong", "note")


@lru_cache(maxsize=1024)  # a flag's three carts are often equal, or empty
def _normalize_exr(text: str) -> str:
    return str(read_order(text))


Exr = Annotated[str, AfterValidator(_normalize_exr)]


class TurnComponent(StrEnum):
    """The values of `Flag.wrong` other than parser names."""

    TRANSCRIPT = "transcript"
    CART = "cart"
    REPLY = "reply"


class StoredRecord(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")  # preserves the keys of later releases


class FlaggedParse(StoredRecord):
    exr: str
    top: str
    confidence: float
    ms: float
    version: str
    device: str


class UnansweredParse(StoredRecord):
    status: str
    """`abstained` or `failed`."""
    reason: str = ""
    raw_output: str = ""
    version: str = ""


class Flag(StoredRecord):
    """Fields with `exclude_if` are optional keys: a flag that lacks them is written back without them."""

    format: Literal[1] = 1
    id: str = Field(default_factory=lambda: "f" + uuid4().hex[:15], pattern=r"^[0-9a-z]{1,64}$")
    """Starts with a letter, so that no spreadsheet converts it to a number."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    text: str
    spoken: bool = False
    speech_model: str | None = None
    has_recording: bool = False
    menu: str
    menu_version: str
    app_version: str = VERSION
    order_id: str = Field(default="", exclude_if=not_)
    """Shared by the flags of one customer's order."""
    earlier: tuple[str, ...] = ()
    """The order's earlier utterances. That of a deleted flag is an empty string."""
    earlier_replies: tuple[str, ...] = Field(default=(), exclude_if=not_)
    cart_before: Exr = EMPTY_ORDER
    parsers: dict[str, FlaggedParse] = {}
    unanswered: dict[str, UnansweredParse] = Field(default={}, exclude_if=not_)
    taken: str = ""
    cart_after: Exr = EMPTY_ORDER
    reply: str = ""
    wrong: tuple[str, ...] = ()
    """Each a `TurnComponent` or a parser name."""
    note: str = ""
    correction: Exr | None = None
    """The expected cart after the turn."""
    corrected_text: str | None = None
    """The actual utterance, if the transcript was wrong."""

    @model_validator(mode="before")
    @classmethod
    def _convert_export_keys(cls, fields: object) -> object:
        """Accept a line of an export, which has `SRC` and `EXR` for `corrected_text` and `correction`."""
        if not (isinstance(fields, dict) and "SRC" in fields):
            return fields
        converted = {key: value for key, value in fields.items() if key not in ("SRC", "EXR", "audio")}
        converted["correction"] = fields.get("correction") or fields.get("EXR") or None
        if fields["SRC"] != fields.get("text"):
            converted["corrected_text"] = fields.get("corrected_text") or fields["SRC"] or None
        return converted

    def with_changes(self, **changes: object) -> Self:
        """Return a validated copy. Raises `InputError` for a `note` over the limit or an ill-formed EXR."""
        if len(str(changes.get("note", ""))) > MAX_NOTE_CHARACTERS:
            raise InputError(f"The note is longer than the limit of {MAX_NOTE_CHARACTERS:,} characters")
        if isinstance(correction := changes.get("correction"), str):
            read_order(correction)  # pydantic would wrap the message in its own
        return self.model_validate({**self.model_dump(), **changes})

    @cached_property
    def search_text(self) -> str:
        """The case-folded text that a search query is matched against."""
        fields = [self.id, self.text, self.corrected_text, self.note, self.correction]
        return " ".join(filter(None, fields)).casefold()

    @property
    def example(self) -> Example:
        """The turn as input for evaluation and training."""
        return Example(
            self.corrected_text or self.text,
            read_order(self.correction) if self.correction else None,
            earlier=tuple(filter(None, self.earlier)),
            cart_before=read_order(self.cart_before),
            spoken=self.spoken,
            menu=self.menu,
        )


def normalize_correction(exr: str, menu: Menu) -> str:
    """Return `exr` with the labels that `menu` uses. Raises `InputError` if it is invalid on `menu`."""
    return str(write_cart(read_cart(read_order(exr), menu)))
