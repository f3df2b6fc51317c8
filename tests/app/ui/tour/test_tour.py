from app.feedback.store import FeedbackStore
from app.storage.phrases import load_phrases
from app.ui.tour.controller import TourStep, load_tour, select_winning_utterance
from nlu import ASSETS


def advance_tour(user, step):
    user.press_keys("F5")
    orders = user.window.order_controller
    previous = orders.latest_turn
    user.wait_until(
        lambda: (
            orders.latest_turn is not previous
            and orders.latest_turn.turn.understanding.text == step.utterances[-1]
        )
    )


def test_one_key_runs_every_step_and_the_end_restores_the_order_and_the_stored_data(user, pizza):
    user.submit_order("two cokes")
    user.press_keys("Ctrl+2")
    for step in load_tour()[1]:
        advance_tour(user, step)
        assert user.page.tour.title.text() == step.title and user.commands.views[step.view].isChecked()
        assert user.cart or step.winner
    assert user.cart == ["2 × Small pizza, ham, no mushrooms"]
    assert load_phrases(pizza) and FeedbackStore().read().flags
    user.press_keys("F5")
    user.wait_until(lambda: user.cart == ["2 × Coke"] and not FeedbackStore().read().flags)
    assert not load_phrases(pizza) and user.page.tour.isHidden() and user.commands.views["EXR"].isChecked()


def test_closing_the_window_during_the_tour_leaves_no_flag_or_phrase(user, pizza):
    steps = load_tour()[1]
    for _ in steps:
        user.press_keys("F5")
    user.wait_until(lambda: user.cart == ["2 × Small pizza, ham, no mushrooms"])
    user.window.close()
    assert not load_phrases(pizza) and not FeedbackStore().read().flags


def test_the_tour_does_not_start_on_another_menu(launch):
    user = launch(ASSETS / "menus" / "ice-cream.toml")
    user.press_keys("F5")
    user.wait_for_message("Pizza menu")
    assert user.page.tour.isHidden()


def test_a_step_with_a_winner_uses_an_utterance_that_only_the_winner_gets_right(user):
    candidates = ["3 med. pizzas w/ ham & green olives", "SMALL THIN-CRUST W/ BACON, NO ONIONS"]
    step = TourStep("", "", [*candidates, candidates[0]], winner="left")
    user.parsers.substitutions[candidates[1]] = "a coke"
    assert select_winning_utterance(step, ["pcfg", "bart"], user.session) == candidates[1]
