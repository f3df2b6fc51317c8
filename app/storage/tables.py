"""Streams rows from JSON Lines, a JSON array, a delimited table or a plain list, detected by content."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import IO, NamedTuple

from nlu.errors import InputError
from nlu.files import decode_text

MAX_FILE_BYTES = 4_000_000_000
MAX_LINE_CHARACTERS = 1_000_000
CHUNK_BYTES = 16_000_000
HEADER_SEARCH_LINES = 30
DELIMITERS = ",;\t|"

_FORMULA = re.compile(r"'*(?:\s*[=+\-@＝＋－＠]|[\t\r\n])")
_JSON_OBJECT = re.compile(r'\s*\{\s*(?:"|$)')
_JSON_DOCUMENT = re.compile(r'\s*(?:\[\s*(?:["{\[\]]|$)|\{\s*$)')
_QUOTED_CELL = re.compile(rf'"((?:[^"]|"")*+)("[{DELIMITERS}\s]*)?')
_LIST_MARKER = re.compile(r"(?:\d{1,6}(?:[.)]+\s+|[.)]+(?=[^\W\d])|[.)]$)|[-*•–]\s+)")
_AMBIGUOUS_LIST_MARKER = re.compile(r"[(#\[]?(\d{1,6})\s*[-–:)\]]\s+")
_NUMBER_CELL = re.compile(rf'(?:^|[{DELIMITERS}])"?\d[\d.:/-]*"?(?:[{DELIMITERS}](?! |\d{{3}} )|$)')


@dataclass(frozen=True)
class InputRow:
    location: str
    """The file and line, for error messages."""
    fields: dict[str, object]
    """Values by normalized column name. An empty cell is an empty string; a JSON null is omitted."""

    def create_error(self, message: object) -> InputError:
        return InputError(f"{self.location}: {message}")


class _Header(NamedTuple):
    line_number: int
    delimiter: str
    names: list[str]


def escape_formula(text: str) -> str:
    """Prefix an apostrophe if a spreadsheet would evaluate `text`. Reading a table removes it again."""
    return f"'{text}" if _FORMULA.match(text) else text


def normalize_column_name(name: str) -> str:
    """Map `SRC`, ` src `, `Src:` and PIZZA's `dev.SRC` to one name."""
    name = re.sub(r"^(?:dev|test|train)[._ -]", "", name.strip().rstrip(":*").strip().lower())
    return re.sub(r"[\s-]+", "_", name)


def read_rows(path: Path, columns: tuple[str, ...]) -> Iterator[InputRow]:
    """Yield the rows of `path`. A header must name one of `columns`; a plain list fills the first."""
    try:
        with path.open("rb") as file:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES // 10**9} GB")
            yield from parse_rows(file, str(path), columns)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def parse_rows(file: IO[bytes], source: str, columns: tuple[str, ...]) -> Iterator[InputRow]:
    """Like `read_rows`, for an open `file` that error messages call `source`."""
    lines = _decode_lines(file, source)
    head = list(islice(lines, HEADER_SEARCH_LINES))
    if _JSON_DOCUMENT.match(next(filter(str.strip, head), "")):
        return _parse_json_document("".join(chain(head, lines)), source, columns[0])
    if any(map(_JSON_OBJECT.match, head)):
        return _parse_json_lines(chain(head, lines), source)
    # A title such as "Orders" is a candidate too, and has fewer names than the header below it.
    header = max(
        _find_header_candidates(head, columns),
        key=lambda candidate: sum(map(bool, candidate.names)),
        default=_Header(0, "", [columns[0]]),
    )
    body, first_line = head[header.line_number :], header.line_number + 1
    if len(header.names) > 1:
        return _parse_table(chain(body, lines), source, header)
    _refuse_headerless_table(body, source, columns[0], first_line)
    return _parse_list(chain(body, lines), source, header.names[0], first_line)


def _decode_lines(file: IO[bytes], source: str) -> Iterator[str]:
    # Chunks end at a line break, so that no multibyte character is split.
    chunks = iter(lambda: file.read(CHUNK_BYTES) + file.readline(CHUNK_BYTES), b"")
    lines = chain.from_iterable(io.StringIO(decode_text(chunk), newline=None) for chunk in chunks)
    for number, line in enumerate(lines, 1):
        if "\0" in line or "\N{REPLACEMENT CHARACTER}" * 2 in line:
            raise InputError(f"{source}, line {number}: not a text file; save it as CSV or as UTF-8 text")
        if len(line) > MAX_LINE_CHARACTERS and not _JSON_DOCUMENT.match(line):
            limit = f"{MAX_LINE_CHARACTERS:,} characters"
            raise InputError(f"{source}, line {number}: longer than the limit of {limit}")
        yield line.removeprefix("\N{ZERO WIDTH NO-BREAK SPACE}")  # each concatenated file has its own BOM


def _find_header_candidates(head: list[str], columns: Collection[str]) -> Iterator[_Header]:
    for index, line in enumerate(head):
        delimiter = max(DELIMITERS, key=line.count)
        cells = line.strip("\n").split(delimiter)
        names = [normalize_column_name(cell.strip().strip('"')) for cell in cells]
        if not (matches := set(names) & set(columns)):
            continue
        # Below the first line, a word such as "text" may be part of an order, so the layout must fit too.
        follows_title = index <= 1 or not head[index - 1].strip(DELIMITERS + " \n")
        next_line = next(filter(str.strip, head[index + 1 :]), "")
        is_first = not "".join(head[:index]).strip()
        fits_layout = follows_title if len(names) == 1 else delimiter in next_line
        if is_first or fits_layout or matches & {"src", "exr"}:
            yield _Header(index + 1, delimiter, names)


def _refuse_headerless_table(head: list[str], source: str, column: str, first_line: int) -> None:
    """Raise `InputError` if most lines have several cells: an id or a price would be read as a quantity."""
    texts = {
        number: _strip_marker(line.strip(DELIMITERS + " \n")) for number, line in enumerate(head, first_line)
    }
    tabular = [
        number
        for number, text in texts.items()
        if "\t" in text or (set(text) & set(DELIMITERS) and _NUMBER_CELL.search(text))
    ]
    if tabular and 2 * len(tabular) >= sum(map(bool, texts.values())):
        advice = f"add a header row that calls the column to read {column.upper()}"
        raise InputError(f"{source}, line {tabular[0]}: this is a table with no known header; {advice}")


def _parse_json_lines(lines: Iterable[str], source: str) -> Iterator[InputRow]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            location = f"{source}, line {number}"
            try:
                value = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise _create_json_error(location, error) from None
            yield _create_json_row(location, value)


def _parse_json_document(text: str, source: str, column: str) -> Iterator[InputRow]:
    """Parse arrays, or indented objects as `jq` prints them. A bare string or list fills `column`."""
    decoder, whitespace, offset = json.JSONDecoder(), re.compile(r"\S"), 0
    values: list[object] = []
    while start := whitespace.search(text, offset):
        try:
            value, offset = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            raise _create_json_error(f"{source}, line {getattr(error, 'lineno', 1)}", error) from None
        values += value if isinstance(value, list) else [value]
    for number, value in enumerate(values, 1):
        fields = {column: value} if isinstance(value, str | list) else value
        yield _create_json_row(f"{source}, element {number}", fields)


def _create_json_row(location: str, value: object) -> InputRow:
    if not isinstance(value, dict):
        raise InputError(f"{location}: expected a JSON object")
    fields = {normalize_column_name(key): field for key, field in value.items() if field is not None}
    return InputRow(location, fields)


def _create_json_error(location: str, error: Exception) -> InputError:
    return InputError(f"{location}: not JSON ({getattr(error, 'msg', 'a value is too deep or too long')})")


def _parse_table(lines: Iterable[str], source: str, header: _Header) -> Iterator[InputRow]:
    header_line, delimiter, names = header
    for name in names:
        if name and names.count(name) > 1:
            raise InputError(f"{source}, line {header_line}: two columns are named {name}")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        location = f"{source}, line {header_line + reader.line_num + 1}"
        try:
            cells = [_unescape_formula(cell.strip()) for cell in next(reader)]
        except StopIteration:
            return
        except csv.Error as error:
            raise InputError(f"{location}: not valid CSV ({error}); check its quotation marks") from None
        if any(cells[len(names) :]):
            raise InputError(f"{location}: more cells than the header has; quote text with {delimiter!r}")
        is_header = list(map(normalize_column_name, cells)) == names  # concatenated files repeat it
        if any(cells) and not is_header:
            yield InputRow(location, dict(zip(names, [*cells, *[""] * len(names)], strict=False)))


def _parse_list(lines: Iterable[str], source: str, column: str, first_line: int) -> Iterator[InputRow]:
    entries = _read_entries(lines, source, first_line)
    head = list(islice(entries, HEADER_SEARCH_LINES))
    # "2 - coke" and "(2) coke" can be quantities, so they are markers only if the numbers are consecutive.
    numbers = [int(match[1]) for _, text in head if (match := _AMBIGUOUS_LIST_MARKER.match(text))]
    is_numbered = len(numbers) > 1 and all(second == first + 1 for first, second in pairwise(numbers))
    for number, entry in chain(head, entries):
        text = _strip_marker(entry, _AMBIGUOUS_LIST_MARKER if is_numbered else _LIST_MARKER)
        if text.strip(DELIMITERS + " ") and normalize_column_name(text[:20]) != column:
            yield InputRow(f"{source}, line {number}", {column: text})


def _read_entries(lines: Iterable[str], source: str, first_line: int) -> Iterator[tuple[int, str]]:
    """Yield each line with its number. A spreadsheet's quoted cell is unquoted, and may span lines."""
    numbered = enumerate(lines, first_line)
    for number, line in numbered:
        text = line.lstrip()
        while (cell := _QUOTED_CELL.fullmatch(text)) and cell[2] is None:
            _, continuation = next(numbered, (0, ""))
            text += continuation
            if not (continuation and _QUOTED_CELL.fullmatch(text)) or len(text) > MAX_LINE_CHARACTERS:
                raise InputError(f"{source}, line {number}: the opening quotation mark is never closed")
        yield number, (cell[1].replace('""', '"') if cell else text).strip()


def _strip_marker(text: str, pattern: re.Pattern[str] = _LIST_MARKER) -> str:
    return text[marker.end() :] if (marker := pattern.match(text)) else text


def _unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
