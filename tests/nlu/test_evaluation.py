import pytest

from app.engine import Engine
from nlu.evaluation import CART, ErrorClass, Example, Report, Score, evaluate
from nlu.trees import read_order, read_tree

COKE = "(DRINKORDER (NUMBER 1 ) (DRINKTYPE COKE ) )"
SPRITE = "(DRINKORDER (NUMBER 1 ) (DRINKTYPE SPRITE ) )"


@pytest.fixture(scope="module")
def create_report(pizza):
    engine = Engine(pizza)

    def create_report(*examples):
        report = Report()
        for outcome in evaluate(examples, engine):
            report.add(outcome)
        return report

    return create_report


def test_scores_ignore_order_and_case_and_errors_are_kept(create_report):
    correct = Example("a coke and a sprite", read_order((SPRITE + COKE).lower()))
    wrong = Example("a coke", read_order(SPRITE))
    report = create_report(correct, wrong)
    assert report.scores == {"pcfg": Score(1, 2), CART: Score(1, 2)}
    assert [each.example for each in report.errors] == [wrong]
    assert len(report.ms["pcfg"]) == 2


@pytest.mark.parametrize(("unknown", "correct"), [(("wings",), 1), ((), 0), (("wings", "salad"), 0)])
def test_the_off_menu_list_is_scored_where_it_is_labelled(create_report, unknown, correct):
    report = create_report(Example("a coke and some chicken wings", read_order(COKE), unknown))
    assert (report.scores[CART], report.with_unknown) == (Score(1, 1), Score(correct, 1))


def test_a_turn_is_judged_by_the_whole_cart_with_identical_lines_merged(create_report):
    assert not create_report(
        Example("and a coke", read_order(COKE + SPRITE + COKE), earlier=("a coke", "a sprite"))
    ).errors


def test_earlier_turns_bring_back_the_open_question(create_report):
    pizza = "(PIZZAORDER (NUMBER 1 ) (TOPPING HAM ) {})"
    before, after = (read_order(pizza.format(size)) for size in ("", "(SIZE LARGE ) "))
    assert not create_report(Example("large", after, earlier=("a ham pizza",), cart_before=before)).errors


def test_the_stored_cart_overrules_earlier_turns(create_report):
    example = Example(
        "and a coke", read_order(SPRITE + COKE), earlier=("a fanta",), cart_before=read_order(SPRITE)
    )
    assert not create_report(example).errors


def test_the_interval_is_wilsons():
    assert Score(90, 100).interval == pytest.approx((82.56, 94.48), abs=0.01)


@pytest.mark.parametrize(
    ("label", "error_class"),
    [
        (COKE + SPRITE, ErrorClass.MISSING_ITEM),
        (SPRITE, ErrorClass.WRONG_VALUE),
        (COKE.replace("1", "2"), ErrorClass.NUMBER),
        (COKE.replace("(NUMBER", "(SIZE LARGE ) (NUMBER"), ErrorClass.MISSING_VALUE),
    ],
)
def test_errors_are_classified(create_report, label, error_class):
    report = create_report(Example("a coke", read_order(label)))
    assert report.error_classes["pcfg"] == {error_class: 1}
    assert report.hard_scores[CART] == Score(0, 1)


def test_top_exact_match_compares_only_the_words_in_slots(create_report):
    top = read_tree("(ORDER i want (DRINKORDER (NUMBER a ) (DRINKTYPE coke ) please ) )")
    assert create_report(Example("i want a coke please", read_order(COKE), top=top)).top_scores[
        "pcfg"
    ] == Score(1, 1)


def test_a_question_is_correct_if_the_reply_has_an_expected_word(create_report):
    questions = [Example("what sizes do you have", expected_words=(word,)) for word in ("medium", "colossal")]
    report = create_report(*questions)
    assert (report.scores[CART], report.cart_unchanged) == (Score(1, 2), Score(2, 2))
