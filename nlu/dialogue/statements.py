"""Statements about the cart, its total, and requests that could not be met."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from nlu.acorn.terms import Term, Utterance, coordinate_terms, make_term
from nlu.cart import Cart, Line, compute_total, format_money
from nlu.cart.apply import RejectedEdit
from nlu.cart.revision import accepts_choices
from nlu.cart.targeting import RejectionReason
from nlu.dialogue.clauses import (
    HEARER,
    ORDER,
    SHOP,
    SPEAKER,
    THAT,
    make_inability_statement,
    make_statement,
    quote_text,
)
from nlu.dialogue.descriptions import LineDescriber
from nlu.labels import Act
from nlu.menu import Menu

MAX_QUOTE_LENGTH = 60


def describe_cart(cart: Cart, describer: LineDescriber, **roles: Hashable) -> Utterance:
    if not cart:
        return make_statement("be", theme=ORDER, state=make_term("empty"), **roles)
    return make_statement("have", agent=HEARER, theme=describer.summarize_lines(cart), **roles)


def describe_total(cart: Cart, menu: Menu) -> Utterance:
    if (total := compute_total(cart, menu)) is None:
        return report_no_prices()
    amount = quote_text(format_money(total, menu), "<price>")
    return make_statement("amount", theme=make_term("total", possessor="hearer"), value=amount)


def report_no_prices() -> Utterance:
    prices = make_term("price", number=2)
    return make_statement("list", agent=make_term("menu", indicator="the"), negated="yes", theme=prices)


def report_unavailable(names: Sequence[str], **roles: Hashable) -> Utterance:
    normalized = (" ".join(name.split()) for name in names)
    terms = dict.fromkeys(
        quote_text(name) if 0 < len(name) <= MAX_QUOTE_LENGTH else THAT for name in normalized
    )
    theme = coordinate_terms(list(terms), "or")
    return make_statement("have", marker="apology", agent=SHOP, negated="yes", theme=theme, **roles)


def report_not_understood() -> Utterance:
    return make_statement(
        "understand", marker="apology", agent=SPEAKER, tense="past", negated="yes", theme=THAT
    )


def report_unknown_answer() -> Utterance:
    return make_statement("know", marker="apology", agent=SPEAKER, negated="yes")


def report_no_change() -> Utterance:
    return make_statement("have", agent=HEARER, degree="already", theme=THAT)


def report_rejection(rejected: RejectedEdit | Act, menu: Menu, describer: LineDescriber) -> Utterance:
    if isinstance(rejected, Act):
        return make_inability_statement(rejected.lower(), theme=make_term("anything"))
    if rejected.reason is RejectionReason.NO_SUCH_LINE:
        return make_inability_statement(
            "find", theme=_describe_target(rejected, menu, describer), inside=ORDER
        )
    if terms := [describer.describe_choice(each) for each in rejected.edit.choices if not each.negated]:
        return make_inability_statement("put", theme=coordinate_terms(terms), surface=THAT)
    return make_inability_statement("change", theme=THAT)


def _describe_target(rejected: RejectedEdit, menu: Menu, describer: LineDescriber) -> Term:
    target = rejected.edit.target
    kinds = (
        [target.kind] if target.kind else menu.find_kinds_with_slots({each.slot for each in target.choices})
    )
    is_described = (target.kind or target.choices) and not target.which
    if not (is_described and kinds and accepts_choices(kinds[0], target.choices, menu)):
        return THAT
    return describer.describe_line(Line(kinds[0], 1, tuple(replace(each, half=0) for each in target.choices)))
