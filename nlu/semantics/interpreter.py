"""Construction of a reading from a parser's clauses or from the EXR that it wrote."""

from collections.abc import Sequence

from nlu.cart import Cart
from nlu.cart.acts import Operation, read_operations, write_operations
from nlu.cart.apply import apply_operations
from nlu.context import DialogueContext
from nlu.matching.lattice import Lattice, MentionType
from nlu.menu import Menu
from nlu.parsing import Reading
from nlu.semantics.clauses import Clause
from nlu.semantics.coverage import find_expressed, find_unexplained
from nlu.semantics.folding import fold_edits
from nlu.semantics.refinement import Refinement, describes_placeholder, refine_operations
from nlu.semantics.refusals import apply_refusals, find_refusals
from nlu.semantics.repair import repair_clauses
from nlu.semantics.steps import build_operations
from nlu.semantics.unavailable import find_requested_foods, find_unavailable
from nlu.trees import Tree
from nlu.trees.top import derive_top


def interpret(clauses: Sequence[Clause], lattice: Lattice, menu: Menu, context: DialogueContext) -> Reading:
    """Return the reading of `clauses`, which label mentions of `lattice`."""
    clauses = repair_clauses(clauses, lattice, menu)
    operations = build_operations(clauses, lattice, menu, context.ongoing)
    utterance, refinement = _refine(operations, lattice, menu, context)
    exr = write_operations(refinement.operations)
    top, lossy = derive_top(
        exr if tuple(utterance) == refinement.operations else write_operations(utterance), lattice.text
    )
    unknown = [span for clause in clauses for span in find_unavailable(clause, menu)]
    labeled = [each.mention for clause in clauses for each in clause.mentions]
    labeled += [refusal.mention for refusal in find_refusals(lattice, menu)]
    used = {index for mention in labeled for index in range(mention.start, mention.stop)}
    skipped = [
        mention.span
        for mention in lattice.best_path
        if mention.start not in used and not mention.find_candidate(MentionType.SELECTOR, MentionType.SLOT)
    ]
    explained = [mention for mention in labeled if not mention.find_candidate(MentionType.UNKNOWN)]
    return Reading(
        exr,
        top,
        lossy=lossy,
        unknown=tuple(unknown),
        skipped=tuple(skipped),
        acts=refinement.operations,
        unexplained=tuple(mention.span for mention in find_unexplained(lattice, explained)),
        is_guess=refinement.is_guess,
    )


def interpret_exr(
    exr: Tree, lattice: Lattice, menu: Menu, context: DialogueContext, top: Tree | None = None
) -> Reading:
    """Return the reading of `exr`, the meaning of the utterance alone. `top` is derived unless it is given.

    Raises `InputError` if `exr` has a node that `menu` does not allow.
    """
    operations = read_operations(exr, menu)
    utterance, refinement = _refine(operations, lattice, menu, context)
    derived_top, lossy = derive_top(write_operations(utterance), lattice.text)
    foods = find_requested_foods(lattice)
    explained = [
        *find_expressed(lattice, [*operations, *utterance]),
        *(each for each in lattice.best_path if each.find_candidate(MentionType.FOOD)),
    ]
    return Reading(
        write_operations(refinement.operations),
        top or derived_top,
        lossy=lossy and top is None,
        unknown=tuple(mention.span for mention in foods),
        acts=refinement.operations,
        unexplained=tuple(mention.span for mention in find_unexplained(lattice, explained)),
        is_guess=refinement.is_guess,
    )


def build_exr(clauses: Sequence[Clause], lattice: Lattice, menu: Menu, context: DialogueContext) -> Tree:
    """Return the EXR of the utterance alone, which depends only on whether the cart has lines."""
    operations = build_operations(repair_clauses(clauses, lattice, menu), lattice, menu, context.ongoing)
    return write_operations(
        fold_edits(apply_refusals(operations, find_refusals(lattice, menu)), menu, context.ongoing)
    )


def predict_cart(clauses: Sequence[Clause], lattice: Lattice, menu: Menu, context: DialogueContext) -> Cart:
    """Return the cart after `clauses`, without the cost of a whole reading."""
    operations = build_operations(repair_clauses(clauses, lattice, menu), lattice, menu, context.ongoing)
    _, refinement = _refine(operations, lattice, menu, context)
    return apply_operations(context.cart, refinement.operations, menu, context.focus).cart


def _refine(
    operations: Sequence[Operation], lattice: Lattice, menu: Menu, context: DialogueContext
) -> tuple[list[Operation], Refinement]:
    """Return the operations of the utterance alone, and their refinement against `context`."""
    utterance = apply_refusals(operations, find_refusals(lattice, menu))
    if not describes_placeholder(utterance, menu, context):
        utterance = fold_edits(utterance, menu, context.ongoing)
    return utterance, refine_operations(utterance, lattice, menu, context)
