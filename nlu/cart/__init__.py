"""The cart: its lines, their EXR and prices, and the operations that change them."""

from nlu.cart.exr import read_cart, write_cart
from nlu.cart.lines import Cart, Choice, Line, LineState, find_missing_slots, is_announced, merge_lines
from nlu.cart.prices import compute_line_price, compute_total, format_money

__all__ = [
    "Cart",
    "Choice",
    "Line",
    "LineState",
    "compute_line_price",
    "compute_total",
    "find_missing_slots",
    "format_money",
    "is_announced",
    "merge_lines",
    "read_cart",
    "write_cart",
]
