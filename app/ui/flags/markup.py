"""Rich text for parser answers and carts, with their differences from a reference marked."""

from html import escape

from app.ui.trees.difference import describe_tree, find_differences
from app.ui.widgets.theme import Theme
from nlu.errors import InputError
from nlu.menu import Menu
from nlu.trees import Tree, read_order

MAX_ITEMS = 30
MAX_TEXT_CHARACTERS = 600


def render_text(text: str, color: str = "", style: str = "") -> str:
    """Escape `text`, truncated to `MAX_TEXT_CHARACTERS`, in a span of `color`."""
    text = text if len(text) <= MAX_TEXT_CHARACTERS else f"{text[:MAX_TEXT_CHARACTERS]}…"
    content = escape(text).replace("\n", "<br>")
    return f'<span style="color: {color or Theme.active.text}; {style}">{content}</span>'


def render_tree(tree: Tree, reference: Tree | None, menu: Menu) -> str:
    """Describe an EXR tree, one item a line. Mark what `reference` lacks, and list what only it has."""
    theme = Theme.active
    differences = {found.path: found for found in find_differences(tree, reference)} if reference else {}

    def render_children(node: Tree, path: tuple[int, ...]) -> list[str]:
        difference, parts = differences.get(path), []
        for index, child in enumerate(node.children[:MAX_ITEMS]):
            if isinstance(child, str):
                parts.append(render_text(child))
            elif difference and index in difference.left_only:
                style = f"background-color: {theme.warn_soft}; font-weight: 600"
                parts.append(render_text(describe_tree(child, menu), theme.warn, style))
            elif (*path, index) in differences:
                name = describe_tree(Tree(child.label, ()), menu).rstrip(": ")
                parts.append(f"{render_text(name)}: {', '.join(render_children(child, (*path, index)))}")
            else:
                parts.append(render_text(describe_tree(child, menu)))
        for child in list(difference.right_only.values())[:MAX_ITEMS] if difference else ():
            style = f"background-color: {theme.bad_soft}"
            parts.append(render_text(f"lacks {describe_tree(child, menu)}", theme.bad, style))
        if (hidden_count := len(node.children) - MAX_ITEMS) > 0:
            parts.append(render_text(f"and {hidden_count:,} more", theme.muted))
        return parts

    return "<br>".join(render_children(tree, ())) or render_text("Nothing", theme.muted)


def parse_recorded_exr(exr: str) -> Tree | None:
    """Return None for an ill-formed `exr`: a parser's answer in an imported flag is not validated."""
    try:
        return read_order(exr)
    except InputError:
        return None
