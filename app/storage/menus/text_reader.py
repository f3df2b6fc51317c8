"""Reading a price list from plain text, as it is typed or pasted from a document or a web page."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

from app.storage.menus.prices import PRICE_PATTERN, find_currency, parse_price
from nlu.errors import InputError
from nlu.inflection import singularize
from nlu.menu.price_list import (
    PriceRow,
    get_size_pattern,
    is_modifier_category,
    load_import_words,
    normalize_size,
)
from nlu.menu.problems import MenuProblem

MAX_LINE_CHARACTERS = 1_500

_SEPARATORS = " \t\u00a0.…·_,;:|/=@–—-"
_BULLET = re.compile(r"[-*•·–]\s+|[•·]")
_NUMERAL = re.compile(r"#(\d{1,3})[.:)]?\s+|\(?(\d{1,3})[.)]\s+")
_LAST_PRICE = re.compile(
    rf"(?:^|(?<=[\s,;:|/=@(…–—_-])|(?<=\.\.)|(?=[$€£¥₹+]))\(?({PRICE_PATTERN}|(?i:free))\)?(?:\s(?:each|ea\.?))?$"
)
_INNER_PRICE = re.compile(
    rf"(\D.*(?:[$€£¥₹]\s?\d[\d.,]*+|\d[.,]\d\d(?:\s?[$€£])?))\s[{_SEPARATORS}]*(\S+\s\S.*)"
)
"""A price between a name and a description of at least two words."""
_FIRST_PRICE = re.compile(rf"({PRICE_PATTERN})\s[{_SEPARATORS}]*(\D.*)")
_LAST_SIZE = re.compile(rf"\(?({get_size_pattern()})\)?$")
_DESCRIPTION = re.compile(r"\s[-–—]\s|:\s|\t|\s?\((?=[^()]*,[^()]*\)$)")
_MAX_HEADING_WORDS = 4
_ADDON_CATEGORY = "add-ons"


@dataclass
class _Line:
    number: int
    text: str
    prices: list[tuple[str, str]] = field(default_factory=list)
    """(size, price text) pairs. The size is "" if the line gives none."""
    description: str = ""
    category: str = ""
    column_sizes: list[str] = field(default_factory=list)
    """The sizes that the heading gives for unlabeled prices."""
    phrases: tuple[str, ...] = ()
    is_heading: bool = False
    is_bullet: bool = False


def read_text(text: str) -> Iterator[PriceRow | MenuProblem | str]:
    """Yield the rows, a problem for each line that is invalid or skipped, and the title if there is one."""
    raw_lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    raw_lines = [(number, line) for number, line in raw_lines if any(map(str.isalnum, line))]
    for number, raw_line in raw_lines:
        if len(raw_line) > MAX_LINE_CHARACTERS:
            yield MenuProblem((), f"longer than the limit of {MAX_LINE_CHARACTERS:,} characters", line=number)
            return
    lines = _parse_columns(raw_lines) or _join_price_lines(_parse_lines(raw_lines))
    items: list[_Line] = []
    yield from _classify_lines(lines, items)
    for item in items:
        try:
            yield from _create_rows(item)
        except InputError as error:
            yield MenuProblem((), str(error), line=item.number)


def _classify_lines(lines: list[_Line], items: list[_Line]) -> Iterator[MenuProblem | str]:
    """Append the item lines to `items` with their headings and descriptions. Yield the title and warnings."""
    has_prices = any(line.prices for line in lines)
    category, column_sizes = "", list[str]()
    for index, (line, following) in enumerate(zip_longest(lines, lines[1:])):
        heading, sizes = _split_size_heading(line.text)
        if index and following and not following.prices and _is_prose(following.text):  # a heading's subtitle
            following = lines[min(index + 2, len(lines) - 1)]
        if line.prices:
            pass
        elif sizes:
            category, column_sizes = heading or category, sizes
            continue
        elif following and index == 0 and not following.prices and (has_prices or following.is_heading):
            yield line.text
            continue
        elif has_prices and not line.is_heading and _is_prose(line.text):
            if items and items[-1] is lines[index - 1] and not items[-1].description:
                items[-1].description = line.text
            else:
                yield MenuProblem((), f'"{line.text[:60]}" has no price and was skipped', False, line.number)
            continue
        elif following and (
            line.is_heading or (not line.is_bullet and (following.prices or following.is_bullet))
        ):
            category, column_sizes = line.text, []
            continue
        elif has_prices:
            yield MenuProblem((), f'"{line.text}" has no price', False, line.number)
        line.category, line.column_sizes = line.category or category, column_sizes
        items.append(line)


def _parse_lines(raw_lines: list[tuple[int, str]]) -> list[_Line]:
    lines = [_parse_line(number, text) for number, text in raw_lines]
    is_formatted = any(not price.isdecimal() for line in lines for _, price in line.prices)
    if (
        is_formatted
        or 2 * sum(bool(line.prices) for line in lines) >= len(lines)
        or any(not line.text for line in lines)
    ):
        return lines
    return [
        _parse_line(number, text, has_prices=False) for number, text in raw_lines
    ]  # "Chicken 65" is a name


def _parse_line(number: int, text: str, has_prices: bool = True) -> _Line:
    line = _Line(number, "")
    text = re.sub(r"\*\*|__(?=\w)|(?<=\w)__", "", text).strip(",;| \t")
    if '"' in text and text[0] == '"':
        text = "\t".join(next(csv.reader([text], delimiter=";" if '";' in text else ",")))
    if bullet := _BULLET.match(text):
        text, line.is_bullet = text[bullet.end() :], True
    if (numeral := _NUMERAL.match(text)) and any(map(str.isalpha, text[numeral.end() :])):
        text, line.is_bullet, line.phrases = (
            text[numeral.end() :],
            True,
            (f"number {numeral[1] or numeral[2]}",),
        )
    if has_prices:
        is_price_last = (last := _LAST_PRICE.search(text)) and not last[1].isdecimal()
        if not is_price_last and (inner := _INNER_PRICE.fullmatch(text)):
            text, line.description = inner[1], inner[2]
        text, line.prices = _split_prices(text)
    is_marked = text.endswith(":") or re.match(r"#+\s|[=~*-]{2}", text) or (text.isupper() and len(text) > 4)
    line.is_heading = bool(is_marked) and not (line.prices or line.is_bullet)
    line.text = text.strip("#=~*:- ") if line.is_heading else text
    return line


def _split_prices(text: str) -> tuple[str, list[tuple[str, str]]]:
    """Return `text` without its prices, and (size, price) for each: "Latte small 3.00 / large 4.00"."""
    prices: list[tuple[str, str]] = []
    remainder = text
    while match := _LAST_PRICE.search(remainder):
        before = remainder[: match.start()].rstrip(_SEPARATORS)
        size = _LAST_SIZE.search(before)
        is_listed = "/" in text[match.end() : match.end() + 3] or bool(size and prices and prices[0][0])
        if (
            prices
            and match[1].isdecimal()
            and not is_listed
            and not (prices[0][1].isdecimal() and "  " in text)
        ):
            break  # the number belongs to the name
        prices.insert(0, (normalize_size(size[1]) if size else "", match[1]))
        remainder = before[: size.start()].rstrip(_SEPARATORS) if size else before
        if len(prices) == 1:
            single_price_text = before
    if len(prices) == 1:  # a size before the only price is part of the name
        return single_price_text, [("", prices[0][1])]
    if (
        not prices
        and (match := _FIRST_PRICE.fullmatch(text))
        and (find_currency(match[1]) or re.search(r"[.,]\d\d$", match[1]))
    ):
        return match[2], [("", match[1])]
    return remainder, prices


def _join_price_lines(lines: list[_Line]) -> list[_Line]:
    """Attach a line that has only prices to the name above it. A description may stand between the two."""
    joined: list[_Line] = []
    for line in lines:
        if line.prices and not line.text and joined and not joined[-1].prices:
            if len(joined) > 1 and not joined[-2].prices and _is_prose(joined[-1].text):
                description = joined.pop().text
                joined[-1].description = description
            joined[-1].prices, joined[-1].is_heading = line.prices, False
        else:
            joined.append(line)
    return joined


def _parse_columns(raw_lines: list[tuple[int, str]]) -> list[_Line]:
    """Parse a table of three or more columns without a header. Return [] if the lines are not one."""
    delimiter = max("\t;|,", key=lambda character: sum(line.count(character) > 1 for _, line in raw_lines))
    table = [
        (
            number,
            [
                cell.strip()
                for cell in next(csv.reader([line.strip("|")], delimiter=delimiter, skipinitialspace=True))
            ],
        )
        for number, line in raw_lines
    ]
    width, row_count = Counter(len(cells) for _, cells in table).most_common(1)[0] if table else (0, 0)
    columns = list(zip(*(cells for _, cells in table if len(cells) == width), strict=True))
    numeric = [
        index
        for index, cells in enumerate(columns)
        if 2 * sum(bool(re.fullmatch(PRICE_PATTERN, cell)) for cell in cells) > len(cells)
    ]
    textual = [index for index, cells in enumerate(columns) if index not in numeric and any(cells)]
    has_id = 0 in numeric and len(numeric) > 1
    if 2 * row_count <= len(table) or not (numeric and textual) or (len(textual) < 2 and not has_id):
        return []
    category_index = next(
        (index for index in textual if len(set(columns[index])) < row_count and all(columns[index])), None
    )
    name_index, *other_indices = [index for index in textual if index != category_index] or textual
    return [
        _Line(
            number,
            cells[name_index],
            [("", cells[index]) for index in numeric[has_id:] if cells[index]],
            ", ".join(filter(None, (cells[index] for index in other_indices))),
            "" if category_index is None or category_index == name_index else cells[category_index],
        )
        if len(cells) == width
        else _parse_line(number, dict(raw_lines)[number])
        for number, cells in table
    ]


def _split_size_heading(text: str) -> tuple[str, list[str]]:
    """Split a heading that labels price columns: "Coffee  Small  Large"."""
    sizes: list[str] = []
    while match := _LAST_SIZE.search(text):
        sizes.insert(0, normalize_size(match[1]))
        text = text[: match.start()].rstrip(_SEPARATORS + "(")
    return text, sizes if len(sizes) > 1 else []


def _is_prose(text: str) -> bool:
    is_long = len(text.split()) > _MAX_HEADING_WORDS
    return (
        is_long
        or text.endswith((".", "!", ")"))
        or ("," in text and not text.istitle())
        or (text[0].islower() and " " in text)
    )


def _create_rows(line: _Line) -> Iterator[PriceRow]:
    name, *description = _DESCRIPTION.split(line.text, maxsplit=1)
    if description and re.fullmatch(get_size_pattern(), description[0].strip()):  # "Latte - large"
        name, description = line.text, []
    category = line.category
    if (prefix := re.match(r"(?i)add\s+|\+\s*", name)) or any(price[0] == "+" for _, price in line.prices):
        name = name[prefix.end() :] if prefix else name
        category = (
            category
            if is_modifier_category(category)
            else f"{singularize(category.lower())} {_ADDON_CATEGORY}".strip()
        )
    sizes = [size for size, _ in line.prices]
    if len(sizes) > 1 and not all(sizes):
        sizes = next(
            (
                names
                for names in (line.column_sizes, *load_import_words()["default_sizes"])
                if len(names) == len(sizes)
            ),
            [],
        )
        if not sizes:
            raise InputError('there are too many prices; name the size before each, as in "small 3.50"')
    details = " ".join((line.description or "".join(description).strip(" )\t")).split())
    prices = [parse_price(price) for _, price in line.prices]
    for size, price in zip(sizes or [""], prices or [None], strict=True):
        yield PriceRow(line.number, " ".join(name.split()), price, category, size, details, line.phrases)
