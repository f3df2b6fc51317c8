"""Trees and carts as plain text."""

from collections.abc import Iterator
from itertools import groupby

from app.cli.terminal import sanitize_text
from nlu.cart import Cart, Choice, compute_line_price, compute_total, format_money
from nlu.menu import Menu
from nlu.registry import get_parser_title
from nlu.trees import Tree
from nlu.understanding import Understanding


def render_understanding(understanding: Understanding) -> Iterator[str]:
    yield sanitize_text(understanding.text)
    for parse in understanding.parses:
        figures = f"{parse.ms:.1f} ms, {parse.confidence:.0%} sure"
        yield f"\n{get_parser_title(parse.parser)} on {parse.device}: {figures}"
        top_title = "TOP (the nearest: TOP cannot express this)" if parse.best.lossy else "TOP"
        for title, tree in (("EXR", parse.best.exr), (top_title, parse.best.top)):
            yield f"  {title}"
            yield from (f"    {line}" for line in render_tree(tree))
    for parse in understanding.unanswered:
        yield f"\n{get_parser_title(parse.parser)} {parse.status}: {sanitize_text(parse.reason)}"
        if parse.raw_output:
            yield f"  {sanitize_text(parse.raw_output)}"
    if len(understanding.parses) > 1:
        yield "\nThe parsers agree." if understanding.agreed else "\nThe parsers differ."
    if understanding.unknown:
        yield f"Not on the menu: {sanitize_text(', '.join(understanding.unknown))}"
    for note in understanding.annotation.notes:
        yield f"Note: {sanitize_text(note.text)}"
    for detail in understanding.annotation.details:
        yield f"{detail.key.capitalize()}: {sanitize_text(detail.value)}"


def render_tree(tree: Tree) -> list[str]:
    from rich.console import Console
    from rich.text import Text
    from rich.tree import Tree as RichTree

    def convert_node(node: Tree) -> RichTree:
        label = node.label if node.subtrees else f"{node.label} {node.value}"
        branch = RichTree(Text(sanitize_text(label).strip()))
        for is_subtree, children in groupby(node.children, lambda child: isinstance(child, Tree)):
            if is_subtree:
                branch.children += [convert_node(child) for child in children if isinstance(child, Tree)]
            elif node.subtrees:
                branch.add(Text(f'"{sanitize_text(" ".join(map(str, children)))}"'))
        return branch

    lines = Console(width=100).render_lines(convert_node(tree), pad=False)
    return ["".join(segment.text for segment in line) for line in lines]


def render_cart(cart: Cart, menu: Menu) -> Iterator[str]:
    rows = []
    for line in cart:
        details = ", ".join(_render_choice(choice, menu) for choice in line.choices)
        name = f"{line.number} × {menu.items[line.kind].name}" + (f": {details}" if details else "")
        rows.append((name + " (unsure)" * line.unsure, format_money(compute_line_price(line, menu), menu)))
        rows += [(f"    Note: {note}", "") for note in line.notes]
    if (amount := compute_total(cart, menu)) is not None:
        rows.append(("Total", format_money(amount, menu)))
    width = max((len(name) for name, _ in rows), default=0)
    for name, price in rows or [("(empty)", "")]:
        yield sanitize_text(f"  {name:{width}}  {price:>9}").rstrip()


def _render_choice(choice: Choice, menu: Menu) -> str:
    words = [
        "no" if choice.negated else "",
        (choice.quantity or "").lower().replace("_", " "),
        menu.get_entry(*choice.entity).name,
        ("", "on one half", "on the other half")[choice.half],
    ]
    return " ".join(filter(None, words))
