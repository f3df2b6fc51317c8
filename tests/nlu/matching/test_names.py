import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("two lattes, one with 2% and one with two percent milk", "2 LATTE 1 TWO 1 TWO"),
        ("a #2, a number two, two No. 2s, three number twos", "1 C2 1 C2 2 C2 3 C2"),
        ("a number five and a chicken combo", "1 C5 1 C5"),
        ("a number 4", "1 !number_4"),
        ("two ¼ lb burgers, a quarter pounder", "2 QUARTER 1 QUARTER"),
        ("a pbj, a blt, a B.L.T. with A.1. sauce", "1 PBJ 1 BLT 1 BLT A1"),
        ("a kids wrap, a smorrebrod", "1 WRAP 1 SMORREBROD"),
        ("two big ones, two V8s, an oj", "2 BIG_ONE 2 V8 1 OJ"),
        ("a medium latte", "1 REGULAR LATTE"),
    ],
)
def test_names_with_digits_and_symbols(match_diner, text, expected):
    assert match_diner(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a curry", "1 GREEN_CURRY|RED_CURRY"),
        ("the green one", "GREEN_CURRY 1"),
        ("a tikka masala with vinegar", "1 TIKKA VINEGAR"),
        ("an oat latte with vanilla", "1 OAT LATTE VANILLA"),
        ("a latte, lactose free", "1 LATTE LACTOSE_FREE"),
        ("a lemonade", "1 LEMONADE"),
        ("a yellow curry", "1 !yellow_curry"),
        ("a latte, no milk", "1 LATTE"),
    ],
)
def test_partial_name_finds_its_entry_or_its_options(match_diner, text, expected):
    assert match_diner(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("chicken barbecue", "BBQ_CHICKEN"),
        ("chicken barbecue sauce", "CHICKEN BBQ_SAUCE"),
        ("onions red peppers", "ONIONS RED_PEPPERS"),
        ("red and green peppers", "RED_PEPPERS GREEN_PEPPERS"),
        ("make the Pepsi a diet", "PEPSI 1 DIET_PEPSI"),
        ("a sparkling water", "1 PELLEGRINO_SPARKLING_WATER|PERRIER_SPARKLING_WATER"),
        ("that works, my baby is hungry, the doctor said so", ""),
        ("with banana and cauliflower", "!banana !cauliflower"),
    ],
)
def test_reordered_and_elided_names(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("three Big Macs", "3 !Big_Macs"),
        ("2 smore pie and an olive oil brownie", "2 !smore_pie 1 !olive_oil_brownie"),
        ("3 hamburgers", "3 !hamburgers"),
        ("a large hamburger pizza", "1 LARGE BEEF PIZZAORDER"),
        ("two pizzas, one hamburger and one ham", "2 PIZZAORDER 1 BEEF 1 HAM"),
        ("a pizza with kryptonite", "1 PIZZAORDER !kryptonite"),
        ("a Tuscan pizza for Tyler", "1 !Tuscan PIZZAORDER"),
        ("hai, a pizza from Bella Luna's", "1 PIZZAORDER"),
        ("regular crust", ""),
        ("a pie with bacon strips, and chicken strips", "1 PIZZAORDER BACON !chicken_strips"),
        ("spinach alfredo, pepperoni lovers", "SPINACH !alfredo PEPPERONI"),
        ("a regular cheese pizza", "1 REGULARSIZE CHEESE PIZZAORDER"),
    ],
)
def test_off_menu_food_includes_its_modifiers_and_excludes_people(match_pizza, text, expected):
    assert match_pizza(text) == expected


def test_kind_with_an_off_menu_name_is_an_off_menu_dish(match_diner):
    assert match_diner("a pumpkin spice coffee") == "1 !pumpkin_spice_coffee"
