import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from nlu.errors import InputError
from nlu.matching.matcher import Matcher
from nlu.menu import parse_menu
from nlu.menu.foodordering import import_food_ordering
from nlu.pcfg import PcfgParser
from nlu.trees import is_exact_match, read_order
from nlu.understanding import understand

ALIASES = {
    "TOPPING": "salted caramel syrup\tTOPPING(caramel)\nnuts\tTOPPING(Or(pecan,walnut))\n"
    "pecans\tTOPPING(pecan)\ngelato scoop\tTOPPING(GELATO_SCOOP(1))\n"
    "two gelato scoops\tTOPPING(GELATO_SCOOP(2))\n",
    "DRINK_TYPE": "horchata\tDRINK_TYPE(horchata)\n\nkvass\t DRINK_TYPE(kvass)\n",
    "VOLUME": "two liter\tvolume(2, LITER)\n",
    "NUMBER": "a\tnumber(1)\n",
}


def make_slot(name, **flags):
    return {"slotName": name, "path": f"alias/{name}.txt", **flags}


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "alias").mkdir()
    for name, text in ALIASES.items():
        (tmp_path / "alias" / f"{name}.txt").write_text(text)
    crepe = [make_slot("TOPPING", negatable=True, qualified=True), make_slot("NUMBER")]
    intents = [
        {"name": "CREPE_ORDER", "entityNames": ["crepe", "galette"], "slots": crepe},
        {"name": "DRINK_ORDER", "slots": [make_slot("DRINK_TYPE"), make_slot("VOLUME")]},
    ]
    (tmp_path / "schema.json").write_text(json.dumps({"intents": intents}))
    return tmp_path


@pytest.mark.parametrize(
    ("text", "exr", "unknown"),
    [
        (
            "two galettes with caramel syrup but no nuts and a 2 liter kvass",
            "(CREPE_ORDER (NUMBER 2) (TOPPING caramel) (NOT (TOPPING (OR pecan walnut))))"
            "(DRINK_ORDER (NUMBER 1) (VOLUME 2 LITER) (DRINK_TYPE kvass))",
            [],
        ),
        (
            "a crepe with two extra scoops of gelato",
            "(CREPE_ORDER (NUMBER 1) (TOPPING (GELATO_SCOOP 2)))",
            [],
        ),
        ("a two liter crepe with pecans", "(CREPE_ORDER (NUMBER 1) (TOPPING pecan))", ["two liter"]),
    ],
)
def test_imported_menu_works_in_both_parsers_without_training(directory, bart, text, exr, unknown):
    menu = parse_menu(import_food_ordering(directory))
    (understanding,) = understand([text], Matcher(menu), [PcfgParser(menu), bart.with_menu(menu)])
    assert [is_exact_match(parse.best.order, read_order(exr)) for parse in understanding.parses] == [
        True,
        True,
    ]
    assert understanding.unknown == unknown


@pytest.mark.parametrize("separator", ["\t", ",", ";", "   "])
def test_alias_separator_bom_and_line_endings_are_ignored(directory, separator):
    expected = import_food_ordering(directory)
    for name, text in ALIASES.items():
        (directory / "alias" / f"{name}.txt").write_text(
            text.replace("\t", separator), "utf-8-sig", newline="\r\n"
        )
    assert import_food_ordering(directory) == expected


def test_error_names_the_line_without_a_value(directory):
    (directory / "alias" / "VOLUME.txt").write_text("two liter\tvolume(2,LITER)\npint\n")
    with pytest.raises(InputError, match=r"VOLUME\.txt, line 2"):
        import_food_ordering(directory)


@pytest.mark.parametrize("path", ["../elsewhere.txt", "alias/../../elsewhere.txt"])
def test_paths_outside_the_directory_are_refused(directory, path):
    inner = directory / "inner"
    inner.mkdir()
    (directory / "elsewhere.txt").write_text("x\tX(x)\n")
    schema = {"intents": [{"name": "A", "slots": [{"slotName": "X", "path": path}]}]}
    (inner / "schema.json").write_text(json.dumps(schema))
    with pytest.raises(InputError, match="outside its directory"):
        import_food_ordering(inner)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=8), st.text("Ab2(), é", max_size=10))
def test_any_alias_line_imports_or_raises_input_error(directory, phrase, value):
    (directory / "alias" / "VOLUME.txt").write_text(f"{phrase}\tV({value})\n", "utf-8")
    try:
        assert Matcher(parse_menu(import_food_ordering(directory))).match("a kvass").best_path
    except InputError as error:
        assert str(error)
