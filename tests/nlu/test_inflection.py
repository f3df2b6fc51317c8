import subprocess
import sys

import pytest

from nlu.inflection import is_plural, pluralize, singularize

NOUNS = """pizza pizzas, sandwich sandwiches, pastry pastries, tomato tomatoes, bay leaf bay leaves, pie pies,
cookie cookies, glass glasses, Coke Zero Coke Zeros, 7 Up 7 Ups, cup of soup cups of soup, olive olives,
smoothie smoothies, taco tacos, burrito burritos, macchiato macchiatos, Sprite Sprites, BLT BLTs,
quiche quiches,
cheese cheeses, latte lattes, espresso espressos, Hawaiian Hawaiians, Pepsi Pepsis, add-on add-ons, V8 V8s,
French fry French fries, radish radishes, tuna tunas, potato potatoes, Big One Big Ones, chai chais,
Red Curry Red Curries, Bloody Mary Bloody Marys"""


@pytest.mark.parametrize("pair", NOUNS.split(","))
def test_inflection_round_trips(pair):
    words = pair.split()
    singular, plural = " ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])
    assert (pluralize(singular), singularize(plural), pluralize(plural)) == (plural, singular, plural)


@pytest.mark.parametrize("word", ["hummus", "Swiss", "cheese", "Reese's", "molasses", "is", "this", "us", ""])
def test_final_s_does_not_imply_plural(word):
    assert not is_plural(word)


def test_import_leaves_typeguard_importable():
    script = "from nlu.inflection import pluralize; pluralize('cup'); from typeguard import check_type"
    subprocess.run([sys.executable, "-c", script], check=True)
