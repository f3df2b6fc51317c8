"""The commands as scripts use them."""

import csv
import io
import json
import os
import subprocess
import sys

import pytest

from app.cli import main
from nlu.menu import DEFAULT_MENU
from nlu.registry import DEFAULT_PARSERS, PARSERS
from nlu.trees import read_tree

COKE = "(ORDER (DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) ) )"


@pytest.fixture
def run_cli(capfd):
    def run(*arguments, status=0):
        try:
            code = main([str(each) for each in arguments])
        except SystemExit as exit:
            code = exit.code
        out, err = capfd.readouterr()
        assert code == status, err
        return err if status else out

    return run


@pytest.fixture
def write_input(tmp_path):
    def save(*rows):
        path = tmp_path / "input"
        path.write_text("".join((row if isinstance(row, str) else json.dumps(row)) + "\n" for row in rows))
        return path

    return save


def parse_json_lines(output):
    return [json.loads(line) for line in output.splitlines()]


def test_parse_prints_one_object_an_order_in_order(run_cli, write_input):
    texts = ["a coke", "nice weather", "a coke and some chicken wings"] * 3
    results = parse_json_lines(run_cli("parse", "--json", "--batch", 4, "--file", write_input(*texts)))
    assert [each["text"] for each in results] == texts
    assert [each["exr"] for each in results] == [COKE, "(ORDER )", COKE] * 3
    assert [each["unknown"] for each in results[:3]] == [[], [], ["chicken wings"]]
    for name in ("pcfg", "bart"):
        parse = results[0]["parsers"][name]
        assert (parse["exr"], list(read_tree(parse["top"]).iterate_leaves())) == (COKE, ["a", "coke"])
        assert parse["ms"] > 0


def test_a_long_file_is_parsed_in_a_pool_and_a_refused_order_keeps_its_row(write_input, monkeypatch, capfd):
    monkeypatch.setattr("app.cli.parse.MIN_ORDERS_PER_WORKER", 2)
    monkeypatch.setattr("app.cli.parse.count_cores", lambda: 2)
    texts = [f"{number} cokes" for number in (2, 3, 4, 50_000, 5, 6, 7, 8, 9, 10, 11)]
    assert main(["parse", "--json", "--batch", "2", "--file", str(write_input(*texts))]) == 1
    out, err = capfd.readouterr()
    assert [each["text"] for each in parse_json_lines(out)] == texts
    assert [len(each["parsers"]) for each in parse_json_lines(out)] == [
        len(DEFAULT_PARSERS) * (index != 3) for index in range(11)
    ]
    assert "order 4: " in err


def test_parse_without_json_prints_trees_and_cart_and_no_terminal_codes(run_cli):
    output = run_cli("--device", "cpu", "parse", "two large pizzas with no ham \x1b[2J")
    for part in ("PCFG", "BART", "─ SIZE LARGE", "2 × pizza: large, no ham", "Total"):
        assert part in output
    assert "\x1b" not in output


def test_generated_orders_repeat_with_their_seed_and_can_be_evaluated(run_cli, write_input):
    generated = run_cli("generate", "-n", 5, "--seed", 3)
    assert generated == run_cli("generate", "-n", 5, "--seed", 3) != run_cli("generate", "-n", 5)
    (report,) = parse_json_lines(run_cli("eval", "--json", write_input(*parse_json_lines(generated))))
    assert (report["orders"], set(report["exact_match"])) == (5, {*DEFAULT_PARSERS, "cart"})


def test_parsers_lists_the_registry_and_the_option_selects_from_it(run_cli):
    assert [each["name"] for each in parse_json_lines(run_cli("parsers", "--json"))] == list(PARSERS)
    (result,) = parse_json_lines(run_cli("parse", "--json", "--parsers", "bart", "a coke"))
    assert (list(result["parsers"]), result["chosen"], result["exr"]) == (["bart"], "bart", COKE)
    assert "no parser gpt" in run_cli("parse", "--parsers", "pcfg,gpt", "a coke", status=1)


def test_eval_shows_errors_on_request(run_cli, write_input):
    labelled = write_input({"SRC": "a coke", "EXR": COKE}, {"SRC": "a sprite", "EXR": COKE})
    assert "50.0% (1/2)" in (brief := run_cli("eval", labelled))
    assert "a sprite" not in brief
    assert "a sprite" in run_cli("eval", "--errors", labelled)


def test_each_replayed_conversation_starts_from_an_empty_cart(run_cli, write_input):
    replay = write_input(
        {"turns": ["a sprite", "a coke", "remove the sprite"]}, {"turns": ["undo"]}, {"turns": []}
    )
    results = parse_json_lines(run_cli("chat", "--json", "--replay", replay))
    assert [(len(each["replies"]), each["exr"]) for each in results] == [
        (3, COKE),
        (1, "(ORDER )"),
        (0, "(ORDER )"),
    ]


def test_chat_continues_after_a_refusal_and_ends_with_a_receipt(run_cli, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO(f"a coke\n\n{'x' * 6000}\nthat's all\n"))
    output = run_cli("chat")
    assert output.index("limit of 5,000") < output.index("Receipt")


def test_say(run_cli, write_input):
    assert "Coke" in (text := run_cli("say", COKE).strip())
    assert [
        each["text"]
        for each in parse_json_lines(run_cli("say", "--json", "--file", write_input({"EXR": COKE})))
    ] == [text]


def test_menu_check_names_every_mistake(run_cli, write_input):
    assert "no mistakes" in run_cli("menu", "check", DEFAULT_MENU)
    faulty = write_input('name = "X"', "[items.A]", 'name = "a"', 'slots = ["B", "C"]')
    assert len(run_cli("menu", "check", faulty, status=1).splitlines()) == 2


def test_feedback_from_adding_to_evaluating_the_export(run_cli, tmp_path):
    run_cli("feedback", "add", "--text", "=a coke", "--exr", COKE.lower(), "--note", "odd")
    assert "=a coke  [corrected]  [note: odd]" in run_cli("feedback", "list")
    (row,) = parse_json_lines(run_cli("feedback", "export", "--format", "jsonl"))
    assert (row["SRC"], row["EXR"], list(row["parsers"])) == ("=a coke", COKE, list(DEFAULT_PARSERS))
    (cells,) = csv.DictReader(io.StringIO(run_cli("feedback", "export", "--format", "csv").lstrip("\ufeff")))
    assert cells["SRC"] == "'=a coke"
    run_cli("feedback", "export", row["id"], "-o", tmp_path / "flags.csv")
    assert (
        parse_json_lines(run_cli("eval", "--json", tmp_path / "flags.csv"))[0]["exact_match"]["cart"] == 100
    )


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["nonsense"], 2, "invalid choice"),
        (["parse"], 2, "required"),
        (["parse", "a coke", "--file", "x"], 2, "not allowed"),
        (["parse", "--device", "tpu", "a coke"], 2, "invalid choice"),
        (["parse", "caf\udce9"], 2, "UTF-8"),
        (["generate", "-n", "-1"], 2, "whole number"),
        (["parse", "x" * 5001], 1, "limit of 5,000"),
        (["parse", "--file", "absent"], 1, "absent: No such file"),
        (["parse", "--audio", "absent.wav"], 1, "absent.wav"),
        (["parse", "--audio", DEFAULT_MENU], 1, "pizza.toml"),
        (["parse", "--menu", "absent", "a coke"], 1, "absent: No such file"),
        (["--menu", "absent"], 1, "absent: No such file"),
        (["chat", "--menu", "absent"], 1, "absent: No such file"),
        (["eval", DEFAULT_MENU], 1, "no labelled order"),
        (["say", "(ORDER (SUSHI ) )"], 1, "SUSHI is not"),
        (["say", "(" + "A (" * 100], 1, "limit of 32"),
        (["menu", "import", "absent"], 1, "absent"),
        (["feedback", "add", "--text", " "], 1, "empty"),
        (["feedback", "add", "--text", "a coke", "--exr", "(ORDER"], 1, "never closed"),
        (["feedback", "export", "f00"], 1, "no flag f00"),
        (["feedback", "export", "-o", "absent/flags.csv"], 1, "Could not save"),
        (["train", "--feedback"], 1, "No flag"),
        (["train", "--roll-back"], 1, "nothing to roll back"),
        (["bench", "nonsense"], 1, "no row nonsense"),
    ],
    ids=lambda value: str(value)[:40].encode(errors="replace").decode(),
)
def test_bad_input_gets_one_line(run_cli, home, arguments, status, cause):
    (line,) = run_cli(*arguments, status=status).splitlines()
    assert cause in line
    assert not (home / "errors.log").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_the_window_without_a_display(run_cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in run_cli(status=1)


def test_doctor_says_how_to_fix_what_is_missing(capfd):
    assert main(["doctor", "--device", "cpu"]) == 1
    findings = {line[5:19].strip(): line for line in capfd.readouterr().out.splitlines()}
    assert all(findings[name].startswith("ok") for name in ("Data directory", "Menu", "BART pointer"))
    assert "doctor --fetch" in findings["Speech model"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_closed_pipe_is_quiet_and_a_full_one_gets_one_line():
    command = [sys.executable, "-m", "app", "generate", "-n", "500"]
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as closed, open("/dev/full", "wb") as full:
        assert subprocess.run(command, stdout=closed, stderr=subprocess.PIPE).stderr == b""
        (line,) = subprocess.run(command, stdout=full, stderr=subprocess.PIPE).stderr.splitlines()
    assert b"Could not write the output: No space left" in line


def test_light_commands_load_no_heavy_library():
    script = f"""
import sys
from app.cli import main
for command in (["say", "{COKE}"], ["generate"], ["feedback", "list"]):
    assert main(command) == 0
assert not {{"torch", "PySide6", "ctranslate2"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
