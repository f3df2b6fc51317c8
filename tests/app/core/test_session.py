import multiprocessing
import os
import signal
import subprocess
import sys
import threading

import pytest

from app.core.session import Exchange, MenuOpened, Notice, Session
from app.engine.sources import LoadState, ParserStatus
from app.storage.phrases import TaughtPhrase
from nlu.dialogue import Dialogue
from nlu.errors import InputError
from nlu.menu import DEFAULT_MENU

OTHER_MENU = DEFAULT_MENU.with_name("ice-cream.toml")


@pytest.fixture
def events():
    return []


@pytest.fixture
def session(events):
    with Session(device="cpu", on_event=events.append, parsers=["pcfg", "bart"]) as session:
        yield session


def filter_events(kind, events):
    return [each for each in events if isinstance(each, kind)]


def summarize_cart(state):
    return [(line.number, *sorted(choice.value for choice in line.choices)) for line in state.cart]


def list_parser_names(exchange):
    return [parse.parser for parse in exchange.turn.understanding.parses]


def test_the_pcfg_answers_while_bart_loads_and_a_burst_is_applied_in_order(session, events):
    first = session.submit_utterance("a coke")
    for _ in range(20):
        session.submit_utterance("two sprites")
        session.run_action(Dialogue.remove_line, 0)
        last = session.submit_utterance("a coke")
        session.run_action(Dialogue.undo)
    session.run_action(Dialogue.redo).result()
    assert list_parser_names(first.result()) == ["pcfg"]
    assert [each.number for each in filter_events(Exchange, events)] == list(range(1, 83))
    assert session.state.cart == last.result().turn.state.cart
    assert not filter_events(Notice, events)


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_worker_is_restarted_and_the_pcfg_answers_meanwhile(session, events):
    session.engine.wait_until_ready()
    assert list_parser_names(session.submit_utterance("a coke").result()) == ["pcfg", "bart"]
    pid = session.parser_worker.pid
    os.kill(pid, signal.SIGSTOP)  # holds it in the middle of the next order
    pending = session.submit_utterance("two sprites")
    threading.Timer(0.3, os.kill, (pid, signal.SIGKILL)).start()
    assert list_parser_names(pending.result()) == ["pcfg"]
    session.engine.wait_until_ready()
    assert list_parser_names(session.submit_utterance("three fantas").result()) == ["pcfg", "bart"]
    assert summarize_cart(session.state) == [(1, "COKE"), (2, "SPRITE"), (3, "FANTA")]
    statuses = [each for each in filter_events(ParserStatus, events) if each.parser == "bart"]
    assert [each.state for each in statuses] == [LoadState.LOADING, LoadState.READY] * 2
    assert "restarted" in statuses[2].message


def test_both_parsers_follow_a_taught_phrase_and_another_menu_at_once(session):
    session.engine.wait_until_ready()
    phrase = TaughtPhrase(menu="Pizza", label="TOPPING", value="MUSHROOMS", phrase="toadstools")
    session.add_phrase(phrase)
    understanding = session.submit_utterance("a large pizza with toadstools").result().turn.understanding
    assert ["MUSHROOMS" in str(parse.best.exr) for parse in understanding.parses] == [True, True]
    session.remove_phrase(phrase)
    assert session.submit_utterance("a small pizza with toadstools").result().turn.understanding.unknown == [
        "toadstools"
    ]
    opened = session.switch_menu(OTHER_MENU).result()
    assert opened.state.cart == ()
    exchange = session.submit_utterance(next(iter(opened.menu.examples.values()))[0]).result()
    assert list_parser_names(exchange) == ["pcfg", "bart"]
    assert exchange.turn.state.cart


def test_invalid_input_is_reported_and_changes_nothing(session, events, tmp_path):
    session.submit_utterance("a coke")
    for refused in (session.submit_utterance("x" * 6000), session.switch_menu(tmp_path / "absent.toml")):
        assert isinstance(refused.exception(), InputError)
    assert summarize_cart(session.submit_utterance("two sprites").result().turn.state) == [
        (1, "COKE"),
        (2, "SPRITE"),
    ]
    assert len(filter_events(Notice, events)) == 2


def test_a_remembered_menu_that_is_missing_gives_the_default(events, tmp_path):
    with Session(tmp_path / "absent.toml", "cpu", events.append) as session:
        assert session.started.result().path == DEFAULT_MENU
    assert "absent.toml" in filter_events(Notice, events)[0].message


def test_restoring_resubmitting_and_selecting_a_reading_never_double_the_cart(session):
    first, second = (
        session.submit_utterance("a coke").result(),
        session.submit_utterance("two sprites", spoken=True).result(),
    )
    again = session.resubmit_utterance(second, "three sprites").result()
    assert (summarize_cart(session.state), again.number, again.spoken) == (
        [(1, "COKE"), (3, "SPRITE")],
        2,
        True,
    )
    session.select_reading(second, second.turn.understanding.parses[0]).result()
    assert summarize_cart(session.state) == [(1, "COKE"), (2, "SPRITE")]
    session.restore_exchange(first)
    assert session.submit_utterance("a fanta").result().earlier == ("a coke",)
    assert summarize_cart(session.state) == [(1, "COKE"), (1, "FANTA")]


def test_the_next_order_does_not_carry_the_last_customers_words(session):
    session.submit_utterance("a coke for Alex")
    session.run_action(Dialogue.clear)
    assert session.submit_utterance("a sprite").result().earlier == ()


CRASH_SCRIPT = """
import os
from app.core.session import Session
Session(device="cpu").submit_utterance("two cokes").result()
os._exit(9)
"""


def test_the_open_cart_comes_back_after_a_crash_and_only_then(events):
    assert subprocess.run([sys.executable, "-c", CRASH_SCRIPT]).returncode == 9
    with Session(on_event=events.append) as recovered:
        assert summarize_cart(recovered.started.result().state) == [(2, "COKE")]
        with Session() as second_copy:
            assert second_copy.started.result().state.cart == ()
    assert summarize_cart(filter_events(MenuOpened, events)[0].state) == [(2, "COKE")]
    with Session() as after_a_clean_exit:
        assert after_a_clean_exit.started.result().state.cart == ()


@pytest.mark.parametrize("started", [False, True])
def test_closing_while_loading_leaves_no_process(started):
    before = set(multiprocessing.active_children())
    with Session() as session:
        if started:
            session.started.result()
    assert set(multiprocessing.active_children()) <= before


def test_reopening_the_open_menu_keeps_the_cart_and_its_undo_history(session):
    session.submit_utterance("two cokes")
    state = session.switch_menu(DEFAULT_MENU).result().state
    assert summarize_cart(state) == [(2, "COKE")]
    assert state.can_undo


def test_reloading_an_edited_menu_reports_and_removes_only_the_lines_that_it_lacks(session, events, tmp_path):
    path = tmp_path / "menu.toml"
    path.write_text(DEFAULT_MENU.read_text())
    session.switch_menu(path)
    session.submit_utterance("two cokes and a perrier").result()
    path.write_text(DEFAULT_MENU.read_text().replace("PERRIER", "SPARKLING_WATER"))
    assert summarize_cart(session.switch_menu(path).result().state) == [(2, "COKE")]
    assert "PERRIER" in filter_events(Notice, events)[0].message


@pytest.mark.parametrize("last_turn", ["start over", "that's all"])
def test_a_new_customer_has_a_new_order_id_and_no_earlier_utterances(session, last_turn):
    first = session.submit_utterance("a coke for Alex").result()
    session.submit_utterance(last_turn)
    exchange = session.submit_utterance("hi, I'd like a sprite").result()
    assert (exchange.earlier, exchange.earlier_replies) == ((), ())
    assert exchange.order_id != first.order_id
