"""Entity resolution: conversion of TOP or TOP-Decoupled to EXR."""

from nlu.errors import InputError
from nlu.labels import NUMBER, QUANTITY
from nlu.matching.lattice import MentionType
from nlu.matching.matcher import Matcher
from nlu.trees import Tree
from nlu.trees.tree import read_children

_TYPES_BY_LABEL = {NUMBER: MentionType.NUMBER, QUANTITY: MentionType.QUALIFIER}


def resolve(top: Tree, matcher: Matcher) -> Tree:
    """Replace each slot's words with its entity, and give NUMBER 1 to an item that has no NUMBER."""
    items = []
    for item in top.subtrees:
        slots = tuple(_resolve_slot(slot, matcher) for slot in item.subtrees)
        default = () if any(slot.label == NUMBER for slot in slots) else (Tree(NUMBER, ("1",)),)
        items.append(Tree(item.label, (*default, *slots), item.span))
    return Tree(top.label, tuple(items))


def _resolve_slot(slot: Tree, matcher: Matcher) -> Tree:
    if slot.subtrees:
        return Tree(slot.label, tuple(_resolve_slot(child, matcher) for child in slot.subtrees), slot.span)
    lattice = matcher.match(slot.value)
    for mention in (*lattice.best_path, *lattice.mentions):
        for candidate in mention.candidates:
            if candidate.value and (
                candidate.label == slot.label or candidate.type is _TYPES_BY_LABEL.get(slot.label)
            ):
                return Tree(slot.label, read_children(candidate.value), slot.span)
    raise InputError(f'"{slot.value}" is no {slot.label} on this menu')
