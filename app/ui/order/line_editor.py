"""Combo boxes that build one cart line from the entries of the menu."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QComboBox, QCompleter, QFormLayout, QSpinBox, QWidget

from app.ui.order.cart_row import HALF_NAMES
from app.ui.widgets.controls import Button, Label, clear_layout, create_column, create_row
from nlu import limits
from nlu.cart import Choice, Line
from nlu.labels import EXTRA, LIGHT
from nlu.menu import Menu


class LineEditor(QWidget):
    changed = Signal(object)

    def __init__(self, menu: Menu) -> None:
        super().__init__()
        self._menu = menu
        self.line = Line(next(iter(menu.items)))
        self.kind = _create_combo_box("Item", [(kind.name, label) for label, kind in menu.items.items()])
        self.number = QSpinBox(minimum=1, maximum=limits.MAX_QUANTITY)
        self.number.setAccessibleName("How many")
        self.pickers: dict[str, QComboBox] = {}
        self.amounts: dict[Choice, QComboBox] = {}
        self._form = QFormLayout()
        self._form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._form.setVerticalSpacing(6)
        self.setLayout(create_column(create_row(self.number, (self.kind, 1)), self._form))
        self.kind.activated.connect(self._change_kind)
        self.number.valueChanged.connect(self._change_number)
        self.show_line(self.line)

    def show_line(self, line: Line) -> None:
        self.line = line
        self.kind.setCurrentIndex(self.kind.findData(line.kind))
        self.number.setValue(line.number)
        clear_layout(self._form)
        self.pickers, self.amounts = {}, {}
        for label in self._menu.items[line.kind].slots:
            slot = self._menu.slots[label]
            entries = [(entry.name, value) for value, entry in slot.entries.items()]
            slot_choices = [choice for choice in line.choices if choice.slot == label]
            is_multi_row = slot.many or slot.negatable or slot.qualifiable or slot.halves
            self.pickers[label] = combo_box = _create_combo_box(
                slot.name, [("Add…" if is_multi_row else "—", ""), *entries]
            )
            if slot_choices and not is_multi_row:
                combo_box.setCurrentIndex(combo_box.findData(slot_choices[0].value))
            combo_box.activated.connect(partial(self._select_entry, label))
            field = create_column(
                *(map(self._create_choice_row, slot_choices) if is_multi_row else ()), combo_box, gap=4
            )
            self._form.addRow(Label(slot.name.capitalize(), "muted"), field)

    def _create_choice_row(self, choice: Choice) -> QWidget:
        slot, name = self._menu.slots[choice.slot], self._menu.get_entry(*choice.entity).name
        amounts = dict.fromkeys([EXTRA, LIGHT, *self._menu.qualifiers] if slot.qualifiable else [])
        amounts |= dict.fromkeys(filter(None, [choice.quantity]))
        variants = [(False, None), *((False, option) for option in amounts)]
        variants += [(True, option) for option in (None, *amounts)] if slot.negatable else []
        variant_names = [
            f"{'no ' * negated}{(amount or '').lower()}".strip() or "with" for negated, amount in variants
        ]
        self.amounts[choice] = amount = _create_combo_box(
            f"How much {name}", [(option, option) for option in variant_names]
        )
        amount.setCurrentIndex(variants.index((choice.negated, choice.quantity)))
        amount.activated.connect(
            lambda index: self._replace_choice(
                choice, replace(choice, negated=variants[index][0], quantity=variants[index][1])
            )
        )
        widgets: list[QWidget] = []
        if slot.halves:
            half = _create_combo_box(
                f"Where {name} goes", [(option or "whole", option) for option in HALF_NAMES]
            )
            half.setCurrentIndex(choice.half)
            half.activated.connect(lambda index: self._replace_choice(choice, replace(choice, half=index)))
            widgets.append(half)
        remove = Button(
            on_click=lambda: self._replace_choice(choice), role="small", glyph="close", name=f"Drop {name}"
        )
        container = QWidget()
        container.setLayout(
            create_row(amount, (Label(name, "strong", wrap=True), 1), *widgets, remove, gap=6)
        )
        return container

    def _select_entry(self, slot: str, index: int) -> None:
        value = self.pickers[slot].itemData(index)
        replaced = [] if self._menu.slots[slot].many else self.line.get_choices(slot)
        remaining = [choice for choice in self.line.choices if choice not in replaced]
        self._set_choices(choices=(*remaining, Choice(slot, value)) if value else tuple(remaining))
        self.pickers[slot].setFocus()

    def _replace_choice(self, old: Choice, new: Choice | None = None) -> None:
        self._set_choices(
            choices=tuple(filter(None, (new if option == old else option for option in self.line.choices)))
        )
        (self.amounts[new] if new else self.pickers[old.slot]).setFocus()

    def _change_kind(self) -> None:
        kind = self.kind.currentData()
        slots = self._menu.items[kind].slots
        self.line = replace(self.line, kind=kind)
        self._set_choices(choices=tuple(choice for choice in self.line.choices if choice.slot in slots))

    def _change_number(self, number: int) -> None:
        if number != self.line.number:
            self.line = replace(self.line, number=number)
            self.changed.emit(self.line)

    def _set_choices(self, choices: tuple[Choice, ...]) -> None:
        self.show_line(replace(self.line, choices=tuple(dict.fromkeys(choices))))
        self.changed.emit(self.line)


def _create_combo_box(name: str, options: list[tuple[str, str]]) -> QComboBox:
    """Return a combo box of (text, value) `options`. A long one is searchable by substring."""
    combo_box = QComboBox(maxVisibleItems=14)
    combo_box.setAccessibleName(name)
    combo_box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo_box.setMinimumContentsLength(5)
    for text, value in options:
        combo_box.addItem(text, value)
    if len(options) > combo_box.maxVisibleItems():
        combo_box.setEditable(True)
        combo_box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        combo_box.setItemText(0, "" if not options[0][1] else options[0][0])
        if (completer := combo_box.completer()) and (line_edit := combo_box.lineEdit()):
            completer.setFilterMode(Qt.MatchFlag.MatchContains)
            completer.setCompletionMode(QCompleter.CompletionMode.PopupCompletion)
            line_edit.setPlaceholderText("Type or pick…")
    return combo_box
