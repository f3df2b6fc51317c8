"""Converts corrected flags to PIZZA training pairs whose EXR follows from SRC alone."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from app.feedback.flag import Flag, TurnComponent
from nlu.cart import merge_lines, read_cart, write_cart
from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import Menu
from nlu.semantics.resolution import resolve
from nlu.trees import Tree, is_exact_match, read_order
from nlu.trees.top import decouple_top


def build_pizza_rows(flags: Iterable[Flag], menu: Menu) -> Iterator[dict[str, str]]:
    """Yield a row with the keys of `PIZZA_train.json` for each flag on `menu` that gives a valid pair."""
    matcher = Matcher(menu)
    for flag in flags:
        if flag.menu != menu.name or (TurnComponent.TRANSCRIPT in flag.wrong and not flag.corrected_text):
            continue
        if exr := _derive_utterance_exr(flag, menu, matcher):
            row = {"SRC": flag.corrected_text or flag.text, "EXR": exr}
            if top := _find_top(flag, exr, matcher):
                row |= {"TOP": top, "TOP-DECOUPLED": decouple_top(top)}
            yield {f"train.{key}": str(value) for key, value in row.items()}


def _derive_utterance_exr(flag: Flag, menu: Menu, matcher: Matcher) -> Tree | None:
    """Return the items that the utterance orders by itself, or None if they depend on earlier turns."""
    if not flag.correction:
        return None
    try:
        before, after = (
            merge_lines(read_cart(read_order(exr), menu)) for exr in (flag.cart_before, flag.correction)
        )
    except InputError:
        return None
    if not (before or flag.earlier):
        return read_order(flag.correction) if after else None
    counts = Counter({line.item_key: line.number for line in after})
    counts.subtract({line.item_key: line.number for line in before})
    if min(counts.values(), default=0) < 0:
        return None
    added = write_cart(replace(line, number=counts[line.item_key]) for line in after if counts[line.item_key])
    # "Another one" also adds an item. A TOP that resolves to the items shows that the words name them.
    return added if added.children and _find_top(flag, added, matcher) else None


def _find_top(flag: Flag, exr: Tree, matcher: Matcher) -> Tree | None:
    """Return a recorded TOP of the utterance whose entity resolution gives `exr`."""
    for parse in () if flag.corrected_text else flag.parsers.values():
        with suppress(InputError):
            top = read_order(parse.top)
            if is_exact_match(resolve(top, matcher), exr):
                return top
    return None
