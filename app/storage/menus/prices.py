"""Parsing prices as people type them and spreadsheets format them."""

import re
import unicodedata
from decimal import Decimal

from nlu.errors import InputError
from nlu.menu.price_list import load_import_words

_SIGN = r"(?:[$€£¥₹]|(?i:\b(?:{codes})\b\.?|(?<=\d)(?:{codes})\b|\b(?:{codes})(?=\d)))".format(
    codes="|".join(load_import_words()["currency_codes"])
)
_AMOUNT = r"(?:\d{1,3}(?:[,.'’\u00a0\u202f]\d{3})+(?:[.,]\d\d?)?|\d+(?:[.,]\d+|[.,][-–])?|\.\d\d?)"
PRICE_PATTERN = rf"(?:\+\s?)?(?:{_SIGN}\s?)?{_AMOUNT}(?:\s?{_SIGN}(?!\s?\d)|[¢p]\b|¢|/-)?"


def parse_price(text: str) -> Decimal | None:
    """Return the price in `text`, or None for a blank or a marker such as "n/a"."""
    text, words = unicodedata.normalize("NFKC", text).strip(), load_import_words()
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", text)
    if re.fullmatch(r"\d\.\d+[eE][+-]?0?\d", text):  # a spreadsheet's scientific format
        return Decimal(text)
    if text.lower() in words["missing_prices"]:
        return None
    if text.lower() in words["free_prices"]:
        return Decimal()
    if not (re.fullmatch(PRICE_PATTERN, text) and (amount := re.search(_AMOUNT, re.sub(_SIGN, "", text)))):
        raise InputError(f'"{text}" is not a price; write it as a number such as 4.50')
    digits = re.sub(r"['’\u00a0\u202f]|[.,][-–]", "", amount[0])
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", digits):
        raise InputError(f'the price "{text}" is ambiguous; write {digits.replace(".", "")} or {digits[:-1]}')
    if re.fullmatch(r"[1-9]\d{0,2}(?:,\d{3})+|\d{1,3}(?:\.\d{3}){2,}", digits):
        digits = re.sub(r"[.,]", "", digits)
    *groups, fraction = re.split(r"[.,]", digits)
    price = Decimal(f"{''.join(groups) or 0}.{fraction}" if groups else fraction)
    return price / 100 if text.endswith(("¢", "p")) and not find_currency(text) else price


def find_currency(text: str) -> str | None:
    """Return the symbol of the first currency sign or code in `text`."""
    sign = re.search(_SIGN, text)
    return (
        str(load_import_words()["currency_codes"].get(sign[0].lower().rstrip("."), sign[0])) if sign else None
    )
