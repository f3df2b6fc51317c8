import pytest


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("half a dozen, two dozen, 1,200", "6 24 1200"),
        ("one hundred and twenty 7ups", "120 SEVEN_UP"),
        ("one thousand two hundred cokes", "1200 COKE"),
        ("1 000 cokes, 1.000 cokes, 1 200 cokes", "1000 COKE 1000 COKE 1200 COKE"),
        ("three and a half dozen cokes, 2½ doz. waters", "42 COKE 30 WATER"),
        ("two dozen and three cokes", "27 COKE"),
        ("two six-packs of sprite, three pairs of waters", "12 SPRITE 6 WATER"),
        ("a twenty four pack of coke, 3 packs of 6 sprites", "24 COKE 18 SPRITE"),
        ("2x6 cokes, two sixpacks of fanta", "12 COKE 12 FANTA"),
        ("two (2) cokes", "2 COKE"),
        ("3 x large, 1 x-large", "3 LARGE 1 EXTRA_LARGE"),
    ],
)
def test_number_formats_and_groups(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("two two liter cokes", "2 2_LITER COKE"),
        ("twenty two liter cokes", "20 2_LITER COKE"),
        ("2 500 ml cokes", "2 500_ML COKE"),
        ("seven and a half fl oz", "7.5_FLOZ"),
        ("0.5 l, 50cl, 0,5 l, ½ l, 2000 ml", "500_ML 500_ML 500_ML 500_ML 2_LITER"),
        ('a 14" pizza', '1 !14" PIZZAORDER'),
        ("a 12 in ham pizza", "1 !12_in HAM PIZZAORDER"),
        ("a 33cl fanta", "1 !33cl FANTA"),
        ('I said "coke x2"', "COKE x2"),
    ],
)
def test_measures_convert_to_the_menus_unit_or_are_off_menu(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("call me on 5551234 or 555-1234", ""),
        ("at 7:30 for 6 people", ""),
        ("the $9.99 large, the ten dollar small", "LARGE SMALL"),
        ("50% off", ""),
        ("a 500 calorie pizza", "1 PIZZAORDER"),
        ("a large four cheese pizza", "1 LARGE CHEESE PIZZAORDER"),
        ("four cheese pizzas", "4 CHEESE PIZZAORDER"),
        ("a coke 4 me, a sprite 2 drink", "1 COKE 1 SPRITE"),
        ("1) Sprite 2) Dr. Pepper", "SPRITE DR_PEPPER"),
        ("remove items 1 and 2", "#1 #2"),
    ],
)
def test_numbers_that_count_nothing(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("large ham pizza - 2\ncoke: 3", "LARGE HAM PIZZAORDER x2 COKE x3"),
        ("coke 2 sprite 1 water 4", "COKE x2 SPRITE x1 WATER x4"),
        ("a coke times three", "1 COKE x3"),
        ("coke (2), sprite qty 3, water 4 pcs", "COKE x2 SPRITE x3 WATER x4"),
        ("a coke 2 sprites", "1 COKE 2 SPRITE"),
        ("on pizza 2, ham", "PIZZAORDER 2 HAM"),
    ],
)
def test_count_after_its_item(match_pizza, text, expected):
    assert match_pizza(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a latte with two sugars", "1 LATTE *2 SUGAR"),
        ("a latte and three extra pumps of vanilla", "1 LATTE *3 VANILLA"),
        ("a latte with a pump of vanilla", "1 LATTE VANILLA"),
        ("two vanilla lattes", "2 VANILLA LATTE"),
        ("a latte with two shots of espresso", "1 LATTE DOUBLE"),
        ("a double shot of espresso", "1 DOUBLE ESPRESSO"),
    ],
)
def test_count_of_an_addon(match_diner, text, expected):
    assert match_diner(text) == expected
