"""Every read-back parses back to the cart that it came from."""

import random

import pytest

from nlu import ASSETS
from nlu.cart import merge_lines, read_cart, write_cart
from nlu.dialogue import Dialogue
from nlu.matching.matcher import Matcher
from nlu.menu import load_menu
from nlu.pcfg import PcfgParser
from nlu.trees import is_exact_match
from tests.nlu.dialogue.random_carts import generate_cart


def find_misparsed_read_backs(menu, count, seed=0):
    rng, dialogue, matcher, parser = random.Random(seed), Dialogue(menu), Matcher(menu), PcfgParser(menu)
    for _ in range(count):
        order = write_cart(generate_cart(rng, menu))
        text = dialogue.say(order).text
        (parse,) = parser.parse([matcher.match(text)])
        parsed = write_cart(merge_lines(read_cart(parse.best.order, menu)))
        if parse.best.unknown or not is_exact_match(parsed, order):
            yield text, str(parsed)


@pytest.mark.parametrize("path", sorted((ASSETS / "menus").glob("*.toml")), ids=lambda path: path.stem)
def test_a_read_back_parses_back_to_its_cart(path):
    assert list(find_misparsed_read_backs(load_menu(path), 200)) == []
