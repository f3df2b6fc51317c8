"""The correctness of the benchmarks. No test here depends on a time."""

import json
from pkgutil import resolve_name

import pytest

from app.bench.grammars import BASELINES, build_productions, extract_terminals
from app.bench.inputs import enlarge_menu
from app.bench.measurement import Measurement, compare_slowdown, compare_speedup
from app.bench.rows import ROWS
from app.cli import main
from app.engine import Engine
from nlu.pcfg.combinators import Nonterminal, Terminal, many, optional
from nlu.pcfg.grammar import build_order_grammar


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_has_the_language_of_its_grammar(name):
    a, b, c = map(Terminal, "abc")
    parse = BASELINES[name](build_productions(Nonterminal("start", optional(a) + many(b + c | c) + a)))
    for sentence in ("a", "aa", "bca", "acbcca"):
        assert parse(list(sentence))
    for sentence in ("ab", "cba", "aaa"):
        with pytest.raises(Exception):  # noqa: B017  (each library has its own)
            parse(list(sentence))


def test_earley_accepts_what_our_parser_derives(pizza):
    parse = BASELINES["Lark's Earley"](build_productions(build_order_grammar()))
    inputs = extract_terminals(pizza, ["two large pizzas with ham but no onions", "remove the second one"])
    assert len(inputs) == 2
    assert all(parse(symbols) for symbols in inputs)


def test_the_enlarged_menu_has_its_entries_and_the_real_ones_still_parse(pizza):
    large = enlarge_menu(pizza, 1000)
    assert sum(len(slot.entries) for slot in large.slots.values()) == 1000
    assert "(TOPPING HAM )" in str(Engine(large).understand(["a large pizza with ham"])[0].chosen.best.exr)


def test_statistics_and_targets():
    ours, baseline = Measurement("ours", range(1, 101), 0), Measurement("theirs", [202], 0)
    assert (ours.median, ours.p95) == (50.5, 95)
    assert [compare_speedup(ours, baseline, times).met for times in (4, 5)] == [True, False]
    assert not compare_speedup(ours, baseline, 4, under_ms=50).met
    assert not compare_slowdown(baseline, ours, 2).met


@pytest.mark.parametrize("row", ROWS.values())
def test_every_row_has_a_description(row):
    assert resolve_name(row).__doc__


def test_a_row_runs_in_a_fresh_process_and_one_that_cannot_says_why(capfd):
    assert main(["bench", "--json", "reply", "speech"]) == 1
    reply, speech = map(json.loads, capfd.readouterr().out.splitlines())
    assert reply["ours"]["p95_ms"] >= reply["ours"]["median_ms"] > 0
    assert reply["ours"]["peak_mb"] > 10
    assert "doctor --fetch" in speech["not_run"]
