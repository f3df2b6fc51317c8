"""Repair of clause labels that the wording contradicts, so that the errors of all parsers converge."""

from collections.abc import Sequence

from nlu.matching.lattice import Lattice
from nlu.menu import Menu
from nlu.semantics.clauses import Clause
from nlu.semantics.cues import LatticeIndex
from nlu.semantics.repair import boundaries, relevance, roles

_REPAIRS = (
    relevance.drop_inert_clauses,
    relevance.drop_inert_mentions,
    relevance.drop_dish_modifiers,
    roles.correct_roles,
    roles.correct_acts,
    roles.restore_targets,
    roles.qualify_slot_values,
    boundaries.split_corrections,
    boundaries.split_after_halves,
    boundaries.split_named_portions,
    boundaries.split_order_options,
    boundaries.return_leading_values,
    boundaries.split_article_lists,
    boundaries.distribute_values,
    boundaries.join_dangling_targets,
    boundaries.join_recounts,
)

__all__ = ["repair_clauses"]


def repair_clauses(clauses: Sequence[Clause], lattice: Lattice, menu: Menu) -> list[Clause]:
    index, repaired = LatticeIndex(lattice), list(clauses)
    for repair in _REPAIRS:
        repaired = list(repair(repaired, index, menu))
    return repaired
