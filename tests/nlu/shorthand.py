"""A short notation for carts: "2 LARGE HAM -ONIONS +CHEESE; COKE" has extra cheese and no onions.

The other prefixes are ~ for light, and < and > for the two halves. An item kind can stand for a blank item.
"""

from nlu.cart import Choice, Line, write_cart


def build_cart(text, menu):
    return tuple(_build_line(part.split(), menu) for part in text.split(";") if part.strip())


def build_order(text, menu):
    return write_cart(build_cart(text, menu))


def _build_line(words, menu):
    number = int(words.pop(0)) if words[0].isdecimal() else 1
    if words[0] in menu.items:
        return Line(words[0], number)
    choices = tuple(_build_choice(word, menu) for word in words)
    return Line(menu.find_kinds_with_slots({choice.slot for choice in choices})[0], number, choices)


def _build_choice(word, menu):
    value = word.lstrip("-+~<>").replace(".", " ")
    prefix = word[: len(word) - len(value)]
    slot = next(label for label, slot in menu.slots.items() if value in slot.entries)
    quantity = "EXTRA" if "+" in prefix else "LIGHT" if "~" in prefix else None
    return Choice(slot, value, "-" in prefix, quantity, ("<" in prefix) + 2 * (">" in prefix))


cart, order = build_cart, build_order
