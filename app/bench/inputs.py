"""The inputs of the benchmarks."""

import random
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from app.storage.order_files import read_examples
from nlu.errors import InputError
from nlu.generator import generate_samples
from nlu.menu import Entry, Menu

SEED = 10**9 + 1  # above any seed that `orderly train` takes
MIN_ORDERS = 20
ORDER_COUNT = 300


@dataclass(frozen=True)
class BenchmarkInputs:
    menu: Menu
    menu_path: Path | None
    device: str
    file: Path | None = None
    audio: tuple[Path, ...] = ()

    def load_orders(self, count: int, repeat: bool = False) -> list[str]:
        """Return `count` orders. A shorter file gives fewer, unless `repeat` is set."""
        if self.file is None:
            return [sample.text for sample in islice(generate_samples(self.menu, SEED), count)]
        texts = [each.text for each in islice(read_examples(self.file), count)]
        if len(texts) < MIN_ORDERS:
            raise InputError(f"{self.file} has too few orders to time; it takes {MIN_ORDERS}")
        return list(islice(cycle(texts), count)) if repeat else texts


def enlarge_menu(menu: Menu, entry_count: int) -> Menu:
    """Add synthetic entries to the largest slot. Half of them share a word with a real entry."""
    label, slot = max(menu.slots.items(), key=lambda each: len(each[1].entries))
    rng, real_names = random.Random(0), [entry.name for entry in slot.entries.values()]
    new_entries: dict[str, Entry] = {}
    while len(new_entries) < entry_count - sum(len(each.entries) for each in menu.slots.values()):
        word = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(4))
        new_entries[word.upper()] = Entry(
            name=f"{word} {rng.choice(real_names)}" if len(new_entries) % 2 else word
        )
    tables = menu.model_dump()
    tables["slots"][label]["entries"] |= new_entries
    return Menu.model_validate(tables)
