import pytest

from nlu.matching.lattice import MentionType
from nlu.matching.matcher import Matcher
from nlu.menu import parse_menu

DINER = """name = "Diner"
[items.MEAL]
name = "meal"
slots = ["SIZE", "DISH", "EXTRA_ITEM"]
named_by = "DISH"
required = ["DISH"]
[items.DRINK]
name = "drink"
phrases = ["coffee"]
slots = ["SIZE", "DRINK_TYPE", "MILK", "SHOTS", "SYRUP"]
named_by = "DRINK_TYPE"
required = ["DRINK_TYPE"]
[slots.SIZE]
name = "size"
entries.SMALL.name = "small"
entries.REGULAR.name = "regular"
entries.LARGE.name = "large"
[slots.DISH]
name = "dish"
entries.GREEN_CURRY.name = "green curry"
entries.RED_CURRY.name = "red curry"
entries.TIKKA.name = "chicken tikka masala"
entries.C2.name = "No. 2"
entries.C5.name = "#5 Chicken Combo"
entries.QUARTER.name = "1/4 lb burger"
entries.PBJ.name = "PB&J"
entries.BLT.name = "B.L.T."
entries.WRAP.name = "wrap - kids"
entries.BIG_ONE.name = "The Big One"
entries.SMORREBROD.name = "smørrebrød (rye)"
[slots.EXTRA_ITEM]
name = "add-on"
many = true
negatable = true
entries.VINEGAR.name = "red wine vinegar"
entries.A1.name = "A.1. sauce"
[slots.DRINK_TYPE]
name = "drink"
entries.LATTE.name = "latte"
entries.ESPRESSO.name = "espresso"
entries.V8.name = "V8"
entries.OJ.name = "100% orange juice"
entries.LEMONADE.name = "pink lemonade"
entries.DIET_LEMONADE.name = "diet lemonade"
[slots.MILK]
name = "milk"
entries.TWO.name = "2% milk"
entries.LACTOSE_FREE.name = "2% lactose-free milk"
entries.NONFAT.name = "non-fat milk"
entries.OAT.name = "oat milk"
[slots.SHOTS]
name = "shots"
entries.DOUBLE = { name = "double shot", phrases = ["two shots"] }
[slots.SYRUP]
name = "syrup"
many = true
countable = true
entries.SUGAR.name = "sugar"
entries.VANILLA.name = "vanilla syrup"
"""


def summarize_mentions(matcher, text, spoken=False):
    """Return the best path as text, without SLOT and UNKNOWN mentions.

    An entry is its value, "x2" a POSTFIX count, "*2" an add-on's count, "!word" off-menu food,
    and "A|B" an ambiguous name.
    """

    def summarize(mention):
        mention_type, label, value = mention.candidates[0]
        if mention.options:
            return "|".join(option.value for option in mention.options)
        if mention_type is MentionType.FOOD:
            return "!" + text[slice(*mention.span)].replace(" ", "_")
        if mention_type is MentionType.QUALIFIER and value.isdecimal():
            return "*" + value
        prefix = "x" if label == "postfix" else "#" if mention_type is MentionType.SELECTOR else ""
        return prefix + (value or label).replace(" ", "_")

    path = matcher.match(text, spoken).best_path
    return " ".join(
        summarize(mention)
        for mention in path
        if not mention.find_candidate(MentionType.SLOT, MentionType.UNKNOWN)
    )


@pytest.fixture(scope="session")
def match_pizza(pizza):
    matcher = Matcher(pizza)
    return lambda text, spoken=False: summarize_mentions(matcher, text, spoken)


@pytest.fixture(scope="session")
def match_diner():
    matcher = Matcher(parse_menu(DINER))
    return lambda text: summarize_mentions(matcher, text)
