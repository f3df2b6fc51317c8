"""Random carts for any menu."""

from dataclasses import replace

from nlu.cart import Choice, Line, merge_lines


def generate_choices(rng, kind, menu):
    choices = []
    for label in menu.items[kind].slots:
        slot = menu.slots[label]
        is_required = label in (*menu.items[kind].required, menu.items[kind].named_by) and rng.random() < 0.9
        count = max(
            is_required,
            rng.choice([0, 1, 1, 2, 3, 4] if slot.qualifiable else [0, 0, 0, 1, 1, 1 + slot.many]),
        )
        halved = slot.halves and rng.random() < 0.12
        for value in rng.sample(sorted(slot.entries), min(count, len(slot.entries) if slot.many else 1)):
            negated = slot.negatable and rng.random() < 0.2
            amount = rng.choice(["EXTRA", "LIGHT"]) if slot.qualifiable and rng.random() < 0.2 else None
            half = min(rng.randint(0, 2), max([0, *(each.half for each in choices)]) + 1) if halved else 0
            choices.append(
                Choice(label, value, negated, None if negated and amount == "LIGHT" else amount, half)
            )
    return tuple(choices)


def generate_cart(rng, menu):
    lines = []
    for _ in range(rng.choice([1, 1, 2, 2, 3, 4])):
        kind = rng.choice(sorted(menu.items))
        line = Line(
            kind, rng.choice([1, 1, 1, 2, 2, 3, 8, 12, 20, 25, 100]), generate_choices(rng, kind, menu)
        )
        if lines and rng.random() < 0.15:  # differs from the previous line only in its add-ons
            kept = [each for each in lines[-1].choices if not menu.slots[each.slot].qualifiable]
            new = [
                each
                for each in generate_choices(rng, lines[-1].kind, menu)
                if menu.slots[each.slot].qualifiable
            ]
            line = replace(line, kind=lines[-1].kind, choices=(*kept, *new))
        lines.append(line)
    return merge_lines(lines)
