import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from app.storage.order_files import read_conversations, read_examples, read_orders
from nlu.errors import InputError

A, B = "(ORDER (A (NUMBER 1 ) ) )", "(ORDER (B (NUMBER 2 ) ) )"
TEXTS = ["a coke, please", "two jalapeño pies"]
RECORDS = [{"SRC": TEXTS[0], "EXR": A}, {"SRC": TEXTS[1], "EXR": B}]


@pytest.fixture
def write_file(tmp_path):
    def write(content):
        path = tmp_path / "orders"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def read_texts(path):
    return [example.text for example in read_examples(path)]


@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r"), ("utf-16", "\r\n"), ("cp1252", "\r\n")]
)
@pytest.mark.parametrize(
    "content",
    [
        f'{{"SRC": "a coke, please", "EXR": "{A}"}}\n\n{{"src": "two jalapeño pies", "exr": "{B}"}}',
        f'{{"dev.SRC": "a coke, please", "dev.EXR": "{A}"}}\n{{"SRC": "two jalapeño pies", "EXR": "{B}"}}',
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2, ensure_ascii=False),
        "\n".join(json.dumps(record, indent=2) for record in RECORDS),
        f'SRC,EXR\n"a coke, please",{A}\ntwo jalapeño pies,{B}\n',
        f"Friday's orders;;\n\nid; Exr ;Src\n1;{A};a coke, please\n;;\n2;{B};two jalapeño pies;;\n",
        f'sep=,\n"SRC","EXR"\n"a coke, please", "{A}"\nSRC,EXR\ntwo jalapeño pies,{B}\nunlabelled,\n,{A}',
        f"text\tEXR\na coke, please\t{A}\ntwo jalapeño pies\t(B (NUMBER 2))\n",
    ],
)
def test_labelled_file_variants_give_equal_examples(write_file, content, encoding, newline):
    path = write_file(content.replace("\n", newline).encode(encoding))
    examples = read_examples(path, labelled=True)
    assert [(example.text, str(example.exr)) for example in examples] == [(TEXTS[0], A), (TEXTS[1], B)]


@pytest.mark.parametrize(
    "content",
    [
        "a coke, please\ntwo jalapeño pies",
        "\ufeff\r\n a coke, please \r\n\r\n\ufefftwo jalapeño pies\r\n",
        '"a coke, please"\r\n,\r\ntwo jalapeño pies\r\n',
        "SRC\na coke, please\nSRC\ntwo jalapeño pies\n",
        "Order\na coke, please\ntwo jalapeño pies\n",
        "Friday\nTill 2\n\nOrders:\na coke, please\ntwo jalapeño pies\n",
        'Friday\nid,text,table\n18,"a coke, please",12\n19,two jalapeño pies,3',
        'Orders\nid,text,table\n18,"a coke, please",12\n19,two jalapeño pies,3',
        "Orders;;\nid;order;channel\n18;a coke, please;text\n19;two jalapeño pies;text",
        "id;order;table\n18;a coke, please;12\n19;two jalapeño pies;3",
        "order;text\n18;a coke, please\n19;two jalapeño pies",
        "1. a coke, please\n2. two jalapeño pies",
        "1)\ta coke, please\n2)\ttwo jalapeño pies",
        "1.a coke, please\n2.two jalapeño pies",
        "(1) a coke, please\n(2) two jalapeño pies",
        "1 - a coke, please\n2 - two jalapeño pies",
        "- a coke, please\n• two jalapeño pies",
        json.dumps(TEXTS),
    ],
)
def test_order_list_variants_give_equal_texts(write_file, content):
    assert read_texts(write_file(content)) == TEXTS


@pytest.mark.parametrize(
    "lines",
    [
        ["a coke", "when it is ready, text, do not call", "text", "a sprite"],
        ["2 cokes", "3 pizzas"],
        ["2.5 liters of coke", "1,000 pizzas"],
        ["(2) cokes", "(2) sprites"],
        ['"the works" pizza', 'a 12" pizza, 2 cokes'],
    ],
)
def test_list_lines_that_resemble_headers_or_markers_are_unchanged(write_file, lines):
    assert read_texts(write_file("\n".join(lines))) == lines


@pytest.mark.parametrize("header", ["", "text\n", "text,table\n"])
def test_quoted_cell_may_contain_a_line_break(write_file, header):
    content = f'{header}"a 12"" pizza\nwith ham"\na coke\n'
    assert read_texts(write_file(content)) == ['a 12" pizza\nwith ham', "a coke"]


def test_empty_order_cell_keeps_its_row(write_file):
    assert read_texts(write_file("order,text\n1,a coke\n2,\n3\n4,a sprite")) == ["a coke", "", "", "a sprite"]


def test_multibyte_character_at_a_chunk_boundary(write_file, monkeypatch):
    monkeypatch.setattr("app.storage.tables.CHUNK_BYTES", 7)
    assert read_texts(write_file("jalapeño\n" * 3)) == ["jalapeño"] * 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04\x14\x00\x06\x00", "line 1: not a text file"),
        ("a coke\n".encode("utf-16-le"), "line 1: not a text file"),
        ('{"SRC": "a"}\n{"SRC": "b', "line 2: not JSON"),
        ('[\n  {\n    "SRC": "a",\n  }\n]', "line [34]: not JSON"),
        ('{"SRC": "a"}\n7', "line 2: expected a JSON object"),
        ('["a", 7]', "element 2: expected a JSON object"),
        ('{"words": "a"}', "line 1: there is no SRC"),
        ('{"SRC": 7}', "line 1: SRC must be text"),
        ('{"turns": "hello"}', "line 1: turns must be a list"),
        ('{"SRC": "a", "EXR": "(ORDER"}', "line 1: EXR: .*never closed"),
        (f"SRC,EXR\n\na coke, please,{A}", "line 3: more cells"),
        (f'SRC,EXR\n"a coke,{A}\nb,{B}', "line 2: not valid CSV"),
        ('"a coke\na sprite', "line 1: the opening quotation mark is never closed"),
        ("id,request,table\n18,coke,12\n19,sprite,3", "line 2: this is a table with no known header"),
        ("order,item\n18,coke", "line 2: the order column holds a number"),
        ("SRC,src,EXR\n", "line 1: two columns"),
        ("a coke\n", "no labelled order"),
        ("a\n" + "b" * 5001, "line 2: .*limit of 5,000"),
        ("b" * 2_000_000, "line 1: .*limit of 1,000,000"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_invalid_file_is_refused_with_line_and_cause(write_file, content, message):
    with pytest.raises(InputError, match=message):
        list(read_examples(write_file(content), labelled=True))


def test_missing_file_and_directory_are_refused(tmp_path):
    for path in (tmp_path / "absent", tmp_path):
        with pytest.raises(InputError, match=path.name):
            list(read_examples(path))


def test_read_conversations_and_orders(write_file):
    content = '{"turns": ["a", "b"]}\n{"turns": []}\n{"turns": [{"text": "c", "intent": "x"}]}'
    assert list(read_conversations(write_file(content))) == [("a", "b"), (), ("c",)]
    assert [str(order) for _, order in read_orders(write_file(f"{A}\n{B}"))] == [A, B]


TOKENS = ["SRC", "EXR", "turns", ",", ";", '"', "\n", "{", "}", "[", "]", ":", '{"SRC":', "(A", ")", "1", " "]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=300)
@given(st.one_of(st.binary(), st.lists(st.sampled_from(TOKENS) | st.text(max_size=3)).map("".join)))
def test_any_file_gives_texts_or_an_input_error(write_file, content):
    for labelled in (False, True):
        with suppress(InputError):
            assert all(isinstance(row.text, str) for row in read_examples(write_file(content), labelled))


def test_pizza_question_and_report_rows_keep_their_labels(write_file, tmp_path):
    rows = [
        {"test.SRC": "a", "test.EXR": A, "test.TOP": "(ORDER a )", "test.PCFG_ERR": "True"},
        {"text": "any tea?", "kind": "availability", "expected": ["don't have"]},
        {"text": "what are your hours?", "expected": []},
        {"menu": "pizza", "turns": ["a"], "EXR": A},
        {"menu": "own.toml", "turns": ["a", "b"], "EXR": A},
    ]
    pizza, question, open_question, shipped, own = read_examples(
        write_file("\n".join(map(json.dumps, rows))), labelled=True
    )
    assert (str(pizza.top), pizza.pcfg_error, pizza.in_conversation) == ("(ORDER a )", True, False)
    assert (question.exr, question.expected_words, question.kind) == (None, ("don't have",), "availability")
    assert open_question.expected_words == ()
    assert (shipped.menu_path.name, shipped.in_conversation) == ("pizza.toml", True)
    assert (own.menu_path, own.earlier) == (tmp_path / "own.toml", ("a",))
