import json
from random import Random

import pytest

from nlu.errors import InputError
from nlu.matching.tokens import tokenize
from nlu.neural.augmentation import Augmenter
from nlu.neural.pairs import PairSource
from nlu.neural.words import PhraseRewriter, list_menu_phrases

RECORD = {
    "train.SRC": "get me two 7-ups",
    "train.EXR": "(ORDER (DRINKORDER (DRINKTYPE SEVEN_UP ) (NUMBER 2 ) ) )",
    "train.TOP": "(ORDER get me (DRINKORDER (NUMBER two ) (DRINKTYPE 7-ups ) ) )",
}


def read_pair(menu, directory, content):
    (directory / "train.json").write_text(content, encoding="utf-8")
    return PairSource(menu, pairs_path=directory / "train.json").create_pairs(0, 1)[0]


def get_leaf_words(pair, tree):
    return [pair.words[slice(*node.span)] for node in tree.walk() if node.span and not node.subtrees]


def test_pairs_depend_only_on_the_seed_and_the_chunk(pizza):
    source = PairSource(pizza, seed=3, edit_share=0.5)
    assert (
        source.create_pairs(0, 10)
        != source.create_pairs(1, 10)
        == PairSource(pizza, 3, None, 0.5).create_pairs(1, 10)
    )


def test_pizza_format_gives_aligned_trees(pizza, tmp_path):
    pair = read_pair(pizza, tmp_path, f"\ufeff{json.dumps(RECORD)}\r\n\r\n")
    assert get_leaf_words(pair, pair.exr) == get_leaf_words(pair, pair.top) == [("two",), ("7", "ups")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\na coke\n", "line 2"),
        ('{"SRC": "a coke"}', "keys SRC and EXR"),
        ('{"SRC": "a", "EXR": "(ORDER"}', "never closed"),
        ('{"SRC": "a", "EXR": "(ORDER (BURRITO ) )"}', "BURRITO is not an item"),
    ],
)
def test_unusable_file_is_reported(pizza, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read_pair(pizza, tmp_path, content)


def test_augmentation_keeps_the_spans_on_their_entities(pizza, matcher, tmp_path):
    pair, augmenter, random = read_pair(pizza, tmp_path, json.dumps(RECORD)), Augmenter(pizza), Random(0)
    variants = [augmenter.augment(pair, random) for _ in range(100)]
    assert len({variant.words for variant in variants}) > 20
    correct_count = 0
    for variant in variants:
        assert get_leaf_words(variant, variant.exr) == get_leaf_words(variant, variant.top)
        mentions = [
            matcher.match(" ".join(words)).best_path for words in get_leaf_words(variant, variant.exr)
        ]
        values = [each[0].candidates[0].value for each in mentions if each]
        correct_count += values == [leaf.value for leaf in variant.exr.subtrees[0].subtrees]
    assert correct_count >= 95  # the matcher cannot read every typo


def test_taught_phrase_is_rewritten_unless_a_known_phrase_contains_it(pizza):
    taught = pizza.with_phrases([("TOPPING", "GREEN_PEPPERS", "capsicum"), ("TOPPING", "BASIL", "green")])
    rewriter = PhraseRewriter(list_menu_phrases(taught), list_menu_phrases(pizza))
    words = rewriter.rewrite(tokenize("capsicums and green olives"))
    assert [word.key for word in words] == ["green", "peppers", "and", "green", "olives"]
    assert words[0][1:] == words[1][1:] == (0, 9)
