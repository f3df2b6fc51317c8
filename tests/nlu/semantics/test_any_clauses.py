"""Any labeling of any mentions, in any state, gives acts that the cart accepts."""

import re
from random import Random

import pytest

from nlu.cart import read_cart, write_cart
from nlu.cart.acts import read_operations
from nlu.cart.apply import apply_operations
from nlu.context import DialogueContext
from nlu.labels import CLAUSE_ACTS, EDIT_ACTS, Act
from nlu.semantics import Clause, LabeledMention, Role, interpret, interpret_exr

FRAGMENTS = re.split(
    r"[|\n]",
    """a|two|one|3|0|large|small|regular|pizza|pizzas|coke|soda|can|ham|olives|supreme|veggie|thin|extra|no
with|and|,|.|half|one half|the other|first|last|second to last|both|of them|same|another|more|make it|instead
so that's|wings|x2|on|everything|allergic to|of each|I'll take|either|or|the|plain|was|just""",
)


def sample_clauses(lattice, random):
    clauses = []
    for mention in lattice.best_path:
        if not clauses or random.random() < 0.3:
            clauses.append((random.choice((*[Act.ADD, Act.CHANGE] * 8, *EDIT_ACTS, *CLAUSE_ACTS)), []))
        if random.random() < 0.9:
            clauses[-1][1].append(
                LabeledMention(mention, random.choice((*[Role.WANT] * 8, Role.TARGET, *Role)))
            )
    return [Clause(act, tuple(mentions)) for act, mentions in clauses]


@pytest.mark.parametrize("seed", range(4))
def test_random_clauses_give_valid_carts(matcher, pizza, seed):
    random = Random(seed)
    for _ in range(25):
        context = DialogueContext()
        for _ in range(8):
            lattice = matcher.match(" ".join(random.choices(FRAGMENTS, k=random.randint(1, 9))))
            reading = interpret(sample_clauses(lattice, random), lattice, pizza, context)
            assert len(read_operations(reading.exr, pizza)) == len(reading.acts)
            interpret_exr(reading.order, lattice, pizza, context)
            update = apply_operations(context.cart, reading.acts, pizza, context.focus)
            assert len(read_cart(write_cart(update.cart), pizza)) == len(update.cart)
            context = DialogueContext(update.cart, update.focus, follows_unavailable=random.random() < 0.1)
