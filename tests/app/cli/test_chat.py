import io
import json
import sys

from app.cli import main

TURNS = """a coke and a large ham pizza for pickup
another coke with no ice
I'm allergic to peanuts, napkins please
"""


def run_chat(monkeypatch, capfd, text, *options):
    monkeypatch.setattr(sys, "stdin", io.StringIO(text))
    assert main(["chat", "--parsers", "pcfg", *options]) == 0
    return capfd.readouterr().out


def test_json_keeps_notes_and_details_out_of_exr(monkeypatch, capfd):
    record = json.loads(run_chat(monkeypatch, capfd, TURNS, "--json").splitlines()[-1])
    assert record["exr"].startswith("(ORDER (DRINKORDER (NUMBER 2 ) (DRINKTYPE COKE ) ) (PIZZAORDER")
    assert record["notes"] == [{"line": 0, "number": 1, "text": "no ice"}, {"line": None, "text": "napkins"}]
    assert (record["allergies"], record["details"]) == (["peanuts"], {"fulfillment": "pickup"})


def test_json_unsure_ignores_missing_slot(monkeypatch, capfd):
    lines = run_chat(monkeypatch, capfd, "a ham pizza\nand 500 cokes\n", "--json").splitlines()
    assert [json.loads(line)["unsure"] for line in lines] == [False, True]


def test_receipt_prints_notes_allergies_and_details(monkeypatch, capfd):
    receipt = run_chat(monkeypatch, capfd, f"{TURNS}that's all\nyes\n").partition("Receipt")[2]
    for expected in ("    no ice", "ALLERGY: peanuts", "Note: napkins", "Order for: pickup"):
        assert expected in receipt
