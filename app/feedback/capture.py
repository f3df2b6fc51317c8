"""Creates flags from a session's turns and from evaluation errors."""

from app.core.session import Exchange
from app.feedback.flag import EMPTY_ORDER, Flag, FlaggedParse, UnansweredParse
from nlu.cart import write_cart
from nlu.evaluation import CART, Outcome
from nlu.menu import Menu
from nlu.understanding import Understanding


def create_flag(exchange: Exchange, **fields: object) -> Flag:
    """Return a flag for `exchange`. `fields` may set `note`, `wrong`, `correction` and `speech_model`."""
    turn = exchange.turn
    is_new_customer = turn.starts_new_order and turn.before.checked_out
    return _create_base_flag(turn.understanding, exchange.menu).with_changes(
        spoken=exchange.spoken,
        order_id=exchange.order_id,
        earlier=exchange.earlier,
        earlier_replies=exchange.earlier_replies,
        cart_before=EMPTY_ORDER if is_new_customer else str(write_cart(turn.before.cart)),
        taken=exchange.parser,
        cart_after=str(write_cart(turn.state.cart)),
        reply=turn.reply.text,
        **fields,
    )


def create_outcome_flag(outcome: Outcome, menu: Menu, cart_before: str = EMPTY_ORDER) -> Flag:
    """Return a flag for an evaluation error, with the example's label as its correction."""
    example = outcome.example
    return _create_base_flag(outcome.understanding, menu).with_changes(
        spoken=example.spoken,
        earlier=example.earlier,
        cart_before=cart_before,
        taken=outcome.understanding.chosen.parser,
        cart_after=str(outcome.answers[CART]),
        wrong=[name for name, is_correct in outcome.correct.items() if not is_correct],
        correction=example.exr and str(example.exr),
    )


def _create_base_flag(understanding: Understanding | None, menu: Menu) -> Flag:
    if understanding is None:
        return Flag(text="", menu=menu.name, menu_version=menu.version)
    return Flag(
        text=understanding.text,
        menu=menu.name,
        menu_version=menu.version,
        parsers={
            parse.parser: FlaggedParse(
                exr=str(parse.best.exr),
                top=str(parse.best.top),
                confidence=round(parse.confidence, 4),
                ms=round(parse.ms, 2),
                version=parse.version,
                device=parse.device,
            )
            for parse in understanding.parses
        },
        unanswered={
            parse.parser: UnansweredParse(
                status=parse.status, reason=parse.reason, raw_output=parse.raw_output, version=parse.version
            )
            for parse in understanding.unanswered
        },
    )
