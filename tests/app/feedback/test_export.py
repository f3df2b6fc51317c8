import csv
import io
import json
from zipfile import ZipFile

import pytest

from app.cli import main
from app.feedback.export import export_flags
from app.feedback.flag import FlaggedParse
from app.storage.order_files import read_examples
from tests.app.feedback.builders import COKE, SPRITE, build_flag, build_order

SPECIAL_TEXTS = ["=1+1", "+1 coke", "-2", "@SUM(A1)", "'=quoted", "＝1", 'a "big", one; é 🍕', "two\nlines"]
COKE_TOP = "(ORDER and (DRINKORDER (NUMBER a ) (DRINKTYPE coke ) ) )"


@pytest.fixture
def flags(store):
    for text in SPECIAL_TEXTS:
        store.add(build_flag(text, earlier=("hi, there",), spoken=True, note=f"\t{text}", correction=COKE))
    store.add(build_flag("a cake", corrected_text="a coke"), b"voice")
    return store.read().flags


def export_cells(flags, store):
    content = export_flags(flags, store, "csv").content
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_src_is_the_corrected_text_and_exr_the_correction(flags, store):
    rows = [json.loads(line) for line in export_flags(flags, store, "jsonl").content.splitlines()]
    assert (rows[0]["SRC"], rows[0]["EXR"]) == ("=1+1", build_order(COKE))
    assert (rows[-1]["SRC"], rows[-1]["text"], "EXR" in rows[-1]) == ("a coke", "a cake", False)


def test_no_cell_is_a_formula(flags, store):
    cells = [cell for row in export_cells(flags, store) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_export_reads_back_as_the_same_examples(flags, store, tmp_path, format):
    (tmp_path / "flags").write_bytes(export_flags(flags, store, format).content)
    assert list(read_examples(tmp_path / "flags", labelled=True)) == [flag.example for flag in flags[:-1]]


def test_csv_resaved_with_semicolons_reads_back(flags, store, tmp_path):
    with (tmp_path / "saved.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([*export_cells(flags, store), [""] * 5])
    assert list(read_examples(tmp_path / "saved.csv", labelled=True)) == [flag.example for flag in flags[:-1]]


def test_zip_contains_the_selected_recordings(flags, store):
    archive = ZipFile(io.BytesIO(export_flags(flags[-1:], store, "zip").content))
    assert archive.read(json.loads(archive.read("feedback.jsonl"))["audio"]) == b"voice"
    assert len(ZipFile(io.BytesIO(export_flags(flags[:1], store, "zip").content)).namelist()) == 2


def test_existing_output_needs_force(flags, tmp_path, capsys):
    path = tmp_path / "notes.txt"
    path.write_text("notes")
    assert main(["feedback", "export", "-o", str(path)]) == 1
    assert "--force" in capsys.readouterr().err and path.read_text() == "notes"
    assert main(["feedback", "export", "-o", str(path), "--force"]) == 0
    assert len(path.read_text().splitlines()) == len(flags)


@pytest.mark.parametrize("name", ["feedback.jsonl", "phrases.json", "settings.json", "recordings/a.wav"])
def test_export_never_replaces_a_data_file(flags, home, capsys, name):
    assert main(["feedback", "export", "--force", "-o", str(home / name)]) == 1
    assert "own data files" in capsys.readouterr().err


def build_parsers(top):
    return {"pcfg": FlaggedParse(exr="(ORDER )", top=top, confidence=1, ms=1, version="1", device="cpu")}


LATER_TURN = {"earlier": ("a sprite",), "cart_before": SPRITE}


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, {"EXR": build_order(COKE)}),
        ({"parsers": build_parsers(COKE_TOP)}, {"EXR": build_order(COKE), "TOP": COKE_TOP}),
        ({"parsers": build_parsers(COKE_TOP), "correction": SPRITE}, {"EXR": build_order(SPRITE)}),
        (
            {**LATER_TURN, "parsers": build_parsers(COKE_TOP), "correction": SPRITE + COKE},
            {"EXR": build_order(COKE), "TOP": COKE_TOP},
        ),
        ({**LATER_TURN, "text": "make it a coke", "parsers": build_parsers(COKE_TOP)}, None),
        ({**LATER_TURN, "text": "another one", "correction": SPRITE + SPRITE}, None),
        ({"earlier": ("do you have coke?",), "text": "one please"}, None),
        ({"wrong": ("transcript",)}, None),
        ({"menu": "Other"}, None),
        ({"correction": None}, None),
    ],
)
def test_pizza_format_holds_only_self_contained_pairs(store, pizza, fields, expected):
    flag = build_flag(**{"text": "and a coke", "correction": COKE, **fields})
    content, row_count = export_flags([flag], store, "pizza", pizza)
    assert row_count == bool(expected)
    if expected:
        row = json.loads(content)
        assert row["train.SRC"] == flag.text
        assert {key: row[f"train.{key}"] for key in ("EXR", "TOP") if f"train.{key}" in row} == expected
