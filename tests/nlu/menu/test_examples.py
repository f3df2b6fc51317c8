import pytest

from nlu import ASSETS
from nlu.cart import read_cart
from nlu.matching.matcher import Matcher
from nlu.menu import load_menu
from nlu.menu.examples import generate_examples
from nlu.pcfg import PcfgParser
from nlu.understanding import understand


def test_a_menus_own_examples_are_used(pizza):
    assert generate_examples(pizza) == pizza.examples


@pytest.mark.parametrize("path", sorted(ASSETS.glob("**/menus/*.toml")), ids=lambda path: path.stem)
def test_generated_orders_parse_to_the_items_that_they_name(path):
    menu = load_menu(path).model_copy(update={"examples": {}})
    orders = generate_examples(menu)["Orders"]
    for understanding in understand(orders, Matcher(menu), [PcfgParser(menu)]):
        cart = read_cart(understanding.chosen.best.order, menu)
        expected_count = 2 if understanding.text.startswith(("Two", "Can I get")) else 1
        assert (sum(line.number for line in cart), understanding.unknown) == (expected_count, [])
