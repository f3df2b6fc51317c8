"""Prices of lines and carts. A price is None if the menu defines none."""

from decimal import ROUND_HALF_UP, Decimal

from nlu.cart.lines import Cart, Line
from nlu.labels import EXTRA
from nlu.menu import Menu

CENT = Decimal("0.01")


def compute_line_price(line: Line, menu: Menu) -> Decimal | None:
    """Sum the item's price and its choices' prices: doubled for EXTRA, times a count, halved on a half."""
    prices = [menu.items[line.kind].price]
    values = [choice.value for choice in line.choices if not choice.negated]
    for choice in line.choices:
        if not choice.negated and (price := menu.get_price(line.kind, *choice.entity, values)) is not None:
            prices.append(
                price * (2 if choice.quantity == EXTRA else choice.count) / (2 if choice.half else 1)
            )
    defined = [price for price in prices if price is not None]
    return sum(defined, Decimal()).quantize(CENT, ROUND_HALF_UP) * line.number if defined else None


def compute_total(cart: Cart, menu: Menu) -> Decimal | None:
    prices = [price for line in cart if (price := compute_line_price(line, menu)) is not None]
    return sum(prices, Decimal()) if prices else None


def format_money(amount: Decimal | None, menu: Menu) -> str:
    return "" if amount is None else f"{menu.currency}{amount:,.2f}"
