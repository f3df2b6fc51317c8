"""`orderly parsers`."""

from app.cli.terminal import print_json
from nlu.registry import PARSERS


def list_parsers(as_json: bool) -> None:
    for spec in PARSERS.values():
        if as_json:
            keys = ("name", "title", "notation", "is_default", "is_menu_specific", "description")
            print_json({key: getattr(spec, key) for key in keys})
        else:
            print(f"{spec.name:16}{spec.notation:15}{'default' * spec.is_default:9}{spec.description}")
