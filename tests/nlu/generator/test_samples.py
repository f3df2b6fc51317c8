from itertools import islice
from random import Random

import pytest

from nlu import ASSETS
from nlu.cart import read_cart, write_cart
from nlu.generator import SampleGenerator, generate_samples, generate_training_mix
from nlu.generator.samples import load_training_generators
from nlu.labels import CLAUSE_ACTS, Act
from nlu.menu import load_menu, parse_menu
from nlu.trees import is_exact_match


@pytest.mark.parametrize("path", sorted((ASSETS / "menus").glob("*.toml")), ids=lambda path: path.stem)
def test_orders_are_varied_and_fit_the_menu(path):
    menu = load_menu(path)
    samples = list(islice(generate_samples(menu, seed=1), 100))
    assert len({sample.text for sample in samples}) > 95
    assert sum(bool(read_cart(sample.reading.order, menu)) for sample in samples) > 85
    assert not any(sample.context for sample in samples)


@pytest.mark.parametrize("edits", [False, True])
def test_smallest_menu_gives_orders(edits):
    menu = parse_menu('name = "Stall"\n[items.BUN]\nname = "bun"')
    assert any("(BUN " in str(sample.exr) for sample in islice(generate_samples(menu, 0, edits), 50))


def test_training_mix_resumes_at_any_episode():
    texts = [sample.text for sample in islice(generate_training_mix(3), 60)]
    resumed = [sample.text for sample in islice(generate_training_mix(3, start=5), 3)]
    start = texts.index(resumed[0])
    assert start >= 5
    assert resumed == texts[start : start + 3]


def test_every_act_is_generated(pizza):
    generator, random = SampleGenerator(pizza), Random(0)
    rules = ["bare_act"] * 200 + ["edit"] * 60 + ["confirmation"]
    samples = [generator.sample_utterance(rule, random) for rule in rules]
    assert {clause.act for sample in samples for clause in sample.clauses} == set(CLAUSE_ACTS)


def test_simulated_customers_reach_their_goal(pizza):
    generator = SampleGenerator(pizza)
    conversations = [generator.simulate_conversation(Random(seed)) for seed in range(100)]
    carts = [(write_cart(each.goal), write_cart(each.final_state.cart)) for each in conversations]
    assert sum(is_exact_match(*pair) for pair in carts) >= 90
    samples = [sample for conversation in conversations for sample in conversation.samples]
    assert any(sample.context.question_slot for sample in samples)
    assert {Act.DESCRIBE, Act.SPLIT, Act.CONFIRM} <= {
        act.act for each in samples for act in each.reading.acts
    }


def test_conversations_run_on_every_training_menu():
    for generator in load_training_generators():
        conversations = [generator.simulate_conversation(Random(seed)) for seed in range(5)]
        assert all(conversation.samples and conversation.final_state.cart for conversation in conversations)
