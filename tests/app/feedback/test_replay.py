from dataclasses import replace

import pytest

from app.core.session import Session
from app.engine import Engine
from app.feedback.capture import create_flag, create_outcome_flag
from app.feedback.replay import RerunStatus, compute_recorded_carts, rerun_flags
from nlu.evaluation import Example, evaluate
from nlu.parsing import ParseStatus
from nlu.trees import read_order
from tests.app.feedback.builders import COKE, SPRITE, build_order


def run_turns(*texts):
    with Session(recover=False, parsers=["pcfg"]) as session:
        return [session.submit_utterance(text).result() for text in texts][-1]


def test_flag_records_its_turn_and_rerun_reports_fixes(pizza):
    flag = create_flag(run_turns("a coke", "and a zorblax"))
    assert (flag.earlier, flag.cart_before, flag.menu_version) == (
        ("a coke",),
        build_order(COKE),
        pizza.version,
    )
    assert "Coke" in flag.earlier_replies[0]
    flags = [flag, flag.with_changes(correction=COKE + SPRITE), flag.with_changes(menu="Other")]
    taught = pizza.with_phrases([("DRINKTYPE", "SPRITE", "zorblax")])
    before, after = (
        [result.status for result in rerun_flags(flags, Engine(menu))] for menu in (pizza, taught)
    )
    assert before == [RerunStatus.SAME, RerunStatus.STILL_WRONG, RerunStatus.OTHER_MENU]
    assert after == [RerunStatus.CHANGED, RerunStatus.FIXED, RerunStatus.OTHER_MENU]


@pytest.mark.parametrize("ending", [["start over"], ["that's all, check out"], ["check out", "hi"]])
def test_flag_holds_no_words_of_the_previous_customer(ending):
    exchange = run_turns("a coke, my name is Zbigniew", *ending, "I'd like to order a sprite")
    flag = create_flag(exchange)
    assert "Zbigniew" not in flag.model_dump_json()
    assert flag.cart_before == build_order()


def test_question_after_a_receipt_holds_no_words_of_the_previous_customer():
    exchange = run_turns("a coke, my name is Zbigniew", "check out", "what sizes do you have?")
    assert "Zbigniew" not in create_flag(exchange).model_dump_json()


def test_flag_records_abstentions_and_failures():
    exchange = run_turns("a coke")
    understanding = exchange.turn.understanding
    failure = replace(
        understanding.chosen, parser="lstm", readings=(), status=ParseStatus.FAILED, raw_output="(A"
    )
    turn = replace(exchange.turn, understanding=replace(understanding, unanswered=(failure,)))
    flag = create_flag(replace(exchange, turn=turn))
    assert list(flag.parsers) == ["pcfg"]
    assert (flag.unanswered["lstm"].status, flag.unanswered["lstm"].raw_output) == ("failed", "(A")


def test_recorded_edit_gives_the_whole_cart(pizza):
    flag = create_flag(run_turns("a coke", "a sprite", "remove the coke")).with_changes(taken="")
    assert str(compute_recorded_carts(flag, Engine(pizza))["pcfg"]) == build_order(SPRITE)


def test_evaluation_error_becomes_a_corrected_flag(pizza):
    (outcome,) = evaluate([Example("a coke", read_order(SPRITE))], Engine(pizza))
    flag = create_outcome_flag(outcome, pizza)
    assert (flag.cart_after, flag.correction) == (build_order(COKE), build_order(SPRITE))
    assert set(flag.wrong) == {"pcfg", "cart"}
