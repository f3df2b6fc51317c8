"""Reading a price list from a table with a header row."""

import io
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal

from app.storage.menus.prices import parse_price
from app.storage.tables import DELIMITERS, HEADER_SEARCH_LINES, normalize_column_name, parse_rows
from nlu.errors import InputError
from nlu.menu.price_list import PriceRow, get_size_pattern, load_import_words, normalize_size
from nlu.menu.problems import MenuProblem

_PRICE_UNIT = re.compile(r"_?(?:\(.*\)|\[.*\]|(?:in_)?(?:[$€£¥₹]|usd|eur|gbp))$")
_SUMMARY_LABELS = ("total", "totals", "grand total", "subtotal", "sum")
_LOCATION = re.compile(r", (?:line|element) (\d+)(?:: (.*))?", re.DOTALL)


def has_header(text: str) -> bool:
    """Return whether a line near the start of `text` names the column of item names, and another column."""
    for line in text.split("\n", HEADER_SEARCH_LINES)[:HEADER_SEARCH_LINES]:
        names = [normalize_column_name(cell.strip(' "')) for cell in re.split(f"[{DELIMITERS}]", line)]
        if sum(map(bool, names)) > 1 and not set(names).isdisjoint(load_import_words()["columns"]["name"]):
            return True
    return text.lstrip().startswith(("[{", "[\n", '{"'))


def read_table(text: str) -> Iterator[PriceRow | MenuProblem]:
    """Yield a row for each name and size, and a problem for each line that cannot be read."""
    columns: dict[str, list[str]] = load_import_words()["columns"]
    text = re.sub(r"(?m)^[ |:-]*-{3}[ |:-]*$", "", text)  # the rule of a Markdown table
    category = ""
    try:
        table = list(parse_rows(io.BytesIO(text.encode(errors="replace")), "", tuple(columns["name"])))
    except InputError as error:
        location = _LOCATION.fullmatch(str(error))
        yield MenuProblem((), location[2], line=int(location[1])) if location else MenuProblem((), str(error))
        return
    for row in table:
        line = int(row.location.rsplit(maxsplit=1)[-1])
        cells = {_PRICE_UNIT.sub("", name): _format_cell(value) for name, value in row.fields.items()}
        fields = {
            field: next((cells[name] for name in names if name in cells), "")
            for field, names in columns.items()
        }
        size_prices = _find_size_prices(cells)
        has_price_column = size_prices or cells.keys() & columns["price"]
        if not has_price_column and row is table[0]:
            yield MenuProblem((), 'no column is named "price", so the menu has no prices', is_error=False)
        if any(
            cell.lower().rstrip(":") in _SUMMARY_LABELS
            for cell in (fields["name"], *list(cells.values())[:1])
        ):
            yield MenuProblem((), "the row of totals was skipped", is_error=False, line=line)
            continue
        category = fields["category"] or category  # a merged cell is written only in its first row
        is_filled = [bool(value) for value in cells.values()]
        if sum(is_filled) == 1 and not fields["price"] and (fields["category"] or fields["name"].isupper()):
            category = fields["category"] or fields["name"]
            continue
        try:
            rows = list(_create_rows(line, fields | {"category": category}, size_prices))
        except InputError as error:
            yield MenuProblem((), str(error), line=line)
            continue
        yield from rows
        if rows[0].price is None and has_price_column:
            yield MenuProblem((), f'"{rows[0].name}" has no price', is_error=False, line=line)


def _format_cell(value: object) -> str:
    return " ".join((", ".join(map(str, value)) if isinstance(value, list) else str(value)).split())


def _find_size_prices(cells: Mapping[str, str]) -> dict[str, str]:
    """Return the cells of the columns that are named after a size: "Small", "large price"."""
    sizes = {name: re.sub(r"^price | price$", "", name.replace("_", " ")) for name in cells}
    return {
        normalize_size(size): cells[name]
        for name, size in sizes.items()
        if re.fullmatch(get_size_pattern(), size)
    }


def _create_rows(line: int, fields: Mapping[str, str], size_prices: Mapping[str, str]) -> Iterator[PriceRow]:
    def split_list(field: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, re.split(r"[,;|]", fields[field]))))

    prices: dict[str, Decimal | None] = {
        size: price for size, text in size_prices.items() if (price := parse_price(text)) is not None
    }
    for size, price in (prices or {normalize_size(fields["size"]): parse_price(fields["price"])}).items():
        yield PriceRow(
            line,
            fields["name"],
            price,
            fields["category"],
            size,
            fields["description"],
            split_list("phrases"),
            split_list("tags"),
            split_list("ingredients"),
            fields["recommended"].lower() in load_import_words()["true_values"],
        )
