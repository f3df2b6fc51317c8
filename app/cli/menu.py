"""`orderly menu import` and `orderly menu check`."""

import sys
from collections.abc import Iterable
from pathlib import Path

from app.cli.terminal import print_warning, sanitize_text
from app.storage.files import check_output_path, write_output
from app.storage.menus.importer import import_path, import_text
from nlu import limits
from nlu.files import decode_text
from nlu.menu import MenuError, MenuProblem, check_menu, load_menu


def import_menu(
    source: Path,
    name: str | None = None,
    output: Path | None = None,
    overwrite: bool = False,
) -> int:
    """Print the menu for `source`, or write it to `output`. A `source` of "-" is standard input."""
    if output:
        check_output_path(output, overwrite)
    try:
        if str(source) == "-":
            imported = import_text(decode_text(sys.stdin.buffer.read(4 * limits.MAX_MENU_BYTES)), name)
        else:
            imported = import_path(source, name)
    except MenuError as error:
        _print_problems(source, error.problems)
        return 1
    _print_problems(source, imported.warnings)
    if output:
        write_output(output, imported.text.encode())
    else:
        sys.stdout.buffer.write(imported.text.encode())  # TOML is UTF-8, whatever the terminal's encoding
    return 0


def check_file(file: Path) -> int:
    """Print the errors and warnings of `file`. The exit status is 1 if there is an error."""
    problems = check_menu(file)
    _print_problems(file, problems)
    if any(problem.is_error for problem in problems):
        return 1
    menu = load_menu(file)
    counts = f"items: {len(menu.items)}, slots: {len(menu.slots)}, entries: {menu.entry_count:,}"
    result = f"usable, warnings: {len(problems):,}" if problems else "no mistakes"
    print(sanitize_text(f"{file}: {result} ({counts})"))
    return 0


def _print_problems(path: Path, problems: Iterable[MenuProblem]) -> None:
    for problem in problems:
        print_warning(f"{path}: {problem}")
