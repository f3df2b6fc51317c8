"""The commands and their options. A handler receives each option as a keyword argument."""

from __future__ import annotations

import math
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace, _SubParsersAction
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from app import VERSION

BATCH_SIZE = 256
SHARED_OPTIONS = {"menu": None, "device": "auto", "parsers": None}
"""Options that are accepted before or after the command, with their defaults."""


class _ArgumentParser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())} (see `{self.prog} --help`)\n")

    def set_handler(self, function: str, *shared: str) -> _ArgumentParser:
        """`function` is a `module:name` string; `shared` names the `SHARED_OPTIONS` that it receives."""
        self.set_defaults(run=function, shared=shared)
        if "menu" in shared:
            self.add_argument("--menu", type=Path, default=SUPPRESS, metavar="FILE", help="a menu file")
        if "device" in shared:
            devices = ["auto", "cpu", "cuda"]
            self.add_argument("--device", choices=devices, default=SUPPRESS, help="where the models run")
        if "parsers" in shared:
            description = "comma-separated parser names, or `all`; `orderly parsers` lists them"
            self.add_argument(
                "--parsers", type=_parse_names, default=SUPPRESS, metavar="A,B", help=description
            )
        return self

    def add_flag(self, name: str, help: str, dest: str | None = None) -> None:
        self.add_argument(name, action="store_true", help=help, dest=dest)

    def add_json_flag(self) -> None:
        self.add_flag("--json", "print one JSON object a line", "as_json")


type _Commands = _SubParsersAction[_ArgumentParser]


def read_arguments(arguments: Sequence[str] | None) -> Namespace:
    description = "Spoken food orders, parsed side by side. Without a command it opens the window."
    parser = _ArgumentParser(prog="orderly", description=description).set_handler(
        "app.cli.window:open_window", "menu", "device", "parsers"
    )
    parser.add_argument("--version", action="version", version=f"Orderly {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for add in (_add_parsing, _add_conversation, _add_training, _add_menu, _add_feedback, _add_diagnostics):
        add(commands)
    options = vars(parser.parse_args(arguments))
    shared = options.pop("shared")
    for name, default in SHARED_OPTIONS.items():
        if name in shared:
            options.setdefault(name, default)
        elif name != "device" and name in options:
            parser.error(f"this command takes no --{name}")
        else:
            options.pop(name, None)
    return Namespace(**options)


def _add_command(commands: _Commands, name: str, description: str) -> _ArgumentParser:
    return commands.add_parser(
        name, help=description, description=description[0].upper() + description[1:] + "."
    )


def _add_parsing(commands: _Commands) -> None:
    parse = _add_command(commands, "parse", "show each parser's trees and the cart")
    parse.set_handler("app.cli.parse:parse_orders", "menu", "device", "parsers").add_json_flag()
    source = parse.add_mutually_exclusive_group(required=True)
    source.add_argument("text", nargs="?", type=_parse_text, metavar="TEXT", help="an order, in quotes")
    source.add_argument("--file", type=Path, help="one order a line, or JSON Lines or CSV with SRC")
    source.add_argument("--audio", type=Path, nargs="+", action="extend", metavar="FILE", help="recordings")
    parse.add_argument(
        "--batch",
        type=_parse_positive,
        default=BATCH_SIZE,
        metavar="N",
        help=f"orders at a time ({BATCH_SIZE})",
    )

    evaluate = _add_command(commands, "eval", "measure exact match on a labelled file")
    evaluate.set_handler("app.cli.evaluate:evaluate_file", "menu", "device", "parsers").add_json_flag()
    evaluate.add_argument("file", type=Path, metavar="FILE", help="JSON Lines or CSV with SRC and EXR")
    evaluate.add_flag("--errors", "show each order that a parser or the cart got wrong")

    parsers = _add_command(commands, "parsers", "list the parsers")
    parsers.set_handler("app.cli.parsers:list_parsers").add_json_flag()

    generate = _add_command(commands, "generate", "sample labelled orders, as JSON Lines")
    generate.set_handler("app.cli.generate:generate_orders", "menu")
    generate.add_argument("-n", "--count", type=_parse_natural, default=10, help="how many (10)")
    generate.add_argument(
        "--seed", type=_parse_natural, default=0, help="the same seed gives the same orders (0)"
    )
    generate.add_flag("--edits", "include turns that edit a cart")


def _add_conversation(commands: _Commands) -> None:
    chat = _add_command(commands, "chat", "order in the terminal")
    chat.set_handler("app.cli.chat:chat", "menu", "device", "parsers").add_json_flag()
    chat.add_argument("--replay", type=Path, metavar="FILE", help="JSON Lines with `turns`")

    say = _add_command(commands, "say", "put an order into words")
    say.set_handler("app.cli.say:say", "menu").add_json_flag()
    source = say.add_mutually_exclusive_group(required=True)
    source.add_argument(
        "exr", nargs="?", type=_parse_text, metavar="EXR", help="an order in brackets, in quotes"
    )
    source.add_argument("--file", type=Path, help="JSON Lines with EXR")


def _add_training(commands: _Commands) -> None:
    train = _add_command(commands, "train", "train a neural parser, or fine-tune on corrected flags")
    train.set_handler("app.cli.train:train", "menu", "device")
    mode = train.add_mutually_exclusive_group()
    mode.add_argument(
        "--feedback",
        nargs="?",
        const=True,
        type=Path,
        metavar="FILE",
        help="fine-tune on your corrected flags, or on an export of flags",
    )
    mode.add_argument("--roll-back", "--rollback", action="store_true", help="undo the last fine-tuning")
    mode.add_argument("-o", "--out", type=Path, metavar="FILE", help="the output checkpoint")
    train.add_argument("--seed", type=_parse_natural, default=0, help="the random seed (0)")
    train.add_argument("--steps", type=_parse_positive, help="the step count (the parser's default)")
    train.add_flag("--adopt", "use the result from now on; --roll-back undoes that")
    for name, parse, metavar, description in (
        ("--parser", str, "NAME", "the parser to train (bart), or to fine-tune or roll back (all)"),
        ("--minutes", _parse_duration, "N", "end within this time"),
        ("--data", Path, "FILE", "train on a PIZZA-format file instead of the generator"),
        ("--conversations", Path, "DIR", "mix in the */train.jsonl files of real conversations (bart)"),
        ("--initial", Path, "FILE", "start from this checkpoint"),
    ):
        train.add_argument(name, type=parse, default=SUPPRESS, metavar=metavar, help=description)


def _add_menu(commands: _Commands) -> None:
    menu = _add_command(commands, "menu", "import or check a menu").add_subparsers(
        required=True, metavar="COMMAND"
    )
    importer = _add_command(menu, "import", "convert a CSV file, a price list or a FoodOrdering directory")
    importer.set_handler("app.cli.menu:import_menu")
    importer.add_argument("source", type=Path, metavar="SOURCE", help="- reads standard input")
    importer.add_argument("--name", type=_parse_text, help="the menu's name")
    importer.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of standard output")
    importer.add_flag("--force", "replace FILE if it exists", "overwrite")
    checker = _add_command(menu, "check", "report the errors and warnings of a menu file")
    checker.set_handler("app.cli.menu:check_file").add_argument("file", type=Path, metavar="FILE")


def _add_feedback(commands: _Commands) -> None:
    feedback = _add_command(commands, "feedback", "add, list, export or import flags")
    actions = feedback.add_subparsers(required=True, metavar="COMMAND")
    add = _add_command(actions, "add", "flag an order").set_handler(
        "app.cli.feedback:add_flag", "menu", "device", "parsers"
    )
    add.add_argument("--text", type=_parse_text, required=True, help="the customer's utterance")
    add.add_argument("--exr", type=_parse_text, help="the expected cart")
    add.add_argument("--note", type=_parse_text, default="")
    _add_command(actions, "list", "list the flags").set_handler("app.cli.feedback:list_flags").add_json_flag()
    export = _add_command(actions, "export", "export flags").set_handler(
        "app.cli.feedback:run_export", "menu"
    )
    export.add_argument("ids", nargs="*", metavar="ID", help="only these flags")
    export.add_argument("--format", choices=["jsonl", "csv", "zip", "pizza"], help="default: FILE's suffix")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="instead of standard output")
    export.add_flag("--force", "replace FILE if it exists", "overwrite")
    importer = _add_command(actions, "import", "merge exported flags by id")
    importer.set_handler("app.cli.feedback:run_import")
    importer.add_argument(
        "files", type=Path, nargs="+", metavar="FILE", help="a JSON Lines, CSV or zip export"
    )
    importer.add_flag("--force", "use the imported value where both sides have one", "overwrite")


def _add_diagnostics(commands: _Commands) -> None:
    doctor = _add_command(commands, "doctor", "check the microphone, models, CUDA and data directory")
    doctor.set_handler("app.cli.doctor:run_doctor", "menu", "device", "parsers")
    doctor.add_flag("--fetch", "first fetch all that is needed to work without a network")

    bench = _add_command(commands, "bench", "measure speed and memory beside the baselines")
    bench.set_handler("app.bench.command:run_benchmarks", "menu", "device").add_json_flag()
    bench.add_argument("names", nargs="*", metavar="ROW", help="only these rows")
    bench.add_argument("--file", type=Path, help="orders to time, instead of generated ones")
    bench.add_argument("--audio", type=Path, nargs="+", metavar="FILE", help="instead of the spoken samples")
    bench.add_flag("--list", "name the rows and stop", "list_only")


def _parse_text(argument: str) -> str:
    try:
        argument.encode()
    except UnicodeEncodeError:
        raise ArgumentTypeError("this is not UTF-8 text") from None
    return argument


def _parse_names(argument: str) -> list[str]:
    return argument.split(",")


def _parse_duration(argument: str) -> float:
    with suppress(ValueError):
        if 0 < (duration := float(argument)) < math.inf:
            return duration
    raise ArgumentTypeError("expected a positive number")


def _parse_natural(argument: str, minimum: int = 0) -> int:
    if not (argument.isdecimal() and len(argument) < 10 and int(argument) >= minimum):
        raise ArgumentTypeError(f"expected a whole number from {minimum} to 999999999")
    return int(argument)


def _parse_positive(argument: str) -> int:
    return _parse_natural(argument, 1)
