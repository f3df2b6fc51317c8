from app.speech.prompt import MenuPrompt
from app.speech.whisper import MAX_PROMPT_TOKENS
from nlu.menu import Menu


def count_tokens(text):
    return sum(1 + len(word) // 8 for word in text.split())


def create_menu(*names):
    entries = {f"E{number}": {"name": name} for number, name in enumerate(names)}
    return Menu(
        name="Cafe",
        items={"ITEM": {"name": "bun", "slots": ["FILLING"]}},
        slots={"FILLING": {"name": "filling", "entries": entries}},
    )


def test_short_menu_is_listed_without_redundant_names():
    menu = create_menu("plum jam", "fig tart", "plum jam fig tart")
    assert (
        MenuPrompt(menu, [], count_tokens)
        .build_text()
        .startswith("bun, plum jam, fig tart. Can I get some buns")
    )


def test_long_menu_fits_the_limit_with_rare_taught_and_similar_words():
    menu = create_menu(*(f"f{number}" for number in range(5000)), "gorgonzola", "tuna")
    prompt = MenuPrompt(menu, ["shrooms"], count_tokens)
    default, adapted = prompt.build_text(), prompt.build_text(["tuner"])
    assert "tuna" not in default
    assert "tuna" in adapted
    for text in (default, adapted):
        assert "gorgonzola" in text
        assert "shrooms" in text
        assert (
            MAX_PROMPT_TOKENS - 5
            < count_tokens(text) + text.partition(".")[0].count(",")
            <= MAX_PROMPT_TOKENS
        )


def test_open_question_ends_the_prompt_and_displaces_names():
    prompt = MenuPrompt(create_menu(*(f"f{number}" for number in range(500))), [], count_tokens)
    text = prompt.build_text(question="Which filling would you like?")
    assert text.endswith("Which filling would you like?")
    assert count_tokens(text) + text.partition(".")[0].count(",") <= MAX_PROMPT_TOKENS
