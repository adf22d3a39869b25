"""From a grid of stacked judgement matrices to the indicators' weights.

Each expert gives the top matrix, then those of its criteria, level by level. Judgements go to the names in a matrix's
first column or header. A matrix without names is in the order of the table's columns.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import joined, listing, say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.sought import bare_name
from riskmill.core.weighting.ahp import Judged, Triangle, ahp, reciprocal
from riskmill.core.weighting.comparisons import TOP, Comparison, comparisons
from riskmill.core.weighting.matrices import FIELD, Matrix, matrices_in

_Tree = dict[str, Comparison]


@dataclass(frozen=True)
class Node:
    """One comparison in the hierarchy: what it belongs to, what it compares, and its outcome."""

    parent: str
    names: list[str]
    judged: Judged


def weigh(cells: Cells, indicators: list[str], experts: int | None, **options: Any) -> tuple[np.ndarray, list[Node]]:
    """Return each indicator's weight, the product of the local weights on its paths, and every comparison."""
    trees = _sole_reading(matrices_in(cells), indicators, experts)
    weights, nodes = {TOP: 1.0}, []
    for parent, first in trees[0].items():
        stack = [_in_order(tree[parent], first.names, options.get("triangle", "both")) for tree in trees]
        try:
            judged = ahp(stack, **options)
        except InputError as error:
            raise _fault_in(first.matrix, error) from None
        nodes.append(Node(parent or say("all"), first.names, judged))
        for name, weight in zip(first.names, judged.weights, strict=True):
            weights[name] = weights.get(name, 0) + weights[parent] * weight
    return np.array([weights[name] for name in indicators]), nodes


def _in_order(own: Comparison, names: list[str], triangle: Triangle) -> np.ndarray:
    """Complete a matrix as it was written, since its triangles move with its rows, and then reorder it."""
    try:
        complete = reciprocal(np.array(own.matrix.cells, object), triangle)
    except InputError as error:
        raise _fault_in(own.matrix, error) from None
    order = [own.names.index(name) for name in names]
    return complete[np.ix_(order, order)]


def _fault_in(matrix: Matrix, error: InputError) -> InputError:
    return InputError(say("Matrix {number}: {fault}", number=matrix.number, fault=error.message), FIELD)


def _sole_reading(matrices: list[Matrix], indicators: list[str], experts: int | None) -> list[_Tree]:
    """Return each expert's comparisons, for the one number of experts that fits."""
    readings, faults = {}, []
    for count in [experts] if experts else range(1, len(matrices) + 1):
        if not (stacks := _by_expert(matrices, count)):
            continue
        try:
            if trees := _trees(stacks, indicators):
                readings[count] = trees
        except InputError as error:
            leaves = sum(len(matrix.cells) - 1 for matrix in stacks[0]) + 1
            faults.append((leaves >= len(indicators), count, error))
    if len(readings) > 1:
        counts = joined(map(str, readings), say(" or "))
        raise InputError(
            say("The matrices could be from {counts} experts. Say which.", counts=counts), "params.experts"
        )
    if readings:
        return readings.popitem()[1]
    if faults:  # That of the most experts whose matrices are large enough for the indicators.
        raise max(faults, key=lambda fault: fault[:2])[2]
    fault = say(
        "Matrices of sizes {sizes} do not weigh the {count} indicators "
        "({names}). Give one matrix of them all, or a top matrix and one for each criterion.",
        sizes=joined(str(len(matrix.cells)) for matrix in matrices),
        count=len(indicators),
        names=listing(indicators, 5),
    )
    raise InputError(fault, FIELD)


def _by_expert(matrices: list[Matrix], count: int) -> list[list[Matrix]]:
    """Share out the matrices, if each expert then has the same sizes."""
    each, rest = divmod(len(matrices), count)
    if rest or not each:
        return []
    stacks = [matrices[start : start + each] for start in range(0, len(matrices), each)]
    sizes = {tuple(sorted(len(matrix.cells) for matrix in stack)) for stack in stacks}
    return stacks if len(sizes) == 1 else []


def _trees(stacks: list[list[Matrix]], indicators: list[str]) -> list[_Tree] | None:
    trees = []
    for stack in _with_shared_criteria(stacks, indicators):
        if (tree := comparisons(stack, indicators)) is None:
            return None
        trees.append(tree)
    for tree in trees[1:]:
        _refuse_another_hierarchy(trees[0], tree)
    _refuse_doubtful_order([each for tree in trees for each in tree.values()])
    return trees


def _with_shared_criteria(stacks: list[list[Matrix]], indicators: list[str]) -> list[list[Matrix]]:
    """Spell the criteria alike for all experts, and lend their names to a matrix that has none."""
    known = set(map(bare_name, indicators))
    spellings: dict[str, str] = {}

    def shared(matrix: Matrix, position: int) -> Matrix:
        peers = [stack[position].names or [] for stack in stacks]
        lent = [each for each in peers if len(each) == len(matrix.cells) and known.isdisjoint(map(bare_name, each))]
        written = matrix.names or next(iter(lent), [])
        names = [name if bare_name(name) in known else spellings.setdefault(bare_name(name), name) for name in written]
        return replace(matrix, names=names or None)

    return [[shared(matrix, position) for position, matrix in enumerate(stack)] for stack in stacks]


def _refuse_another_hierarchy(first: _Tree, other: _Tree) -> None:
    for parent, own in first.items():
        if set(other[parent].names) != set(own.names):
            fault = say(
                "Matrix {number} compares {names}, where the first expert's matrix {first} compares {wanted}. "
                "Give all experts the same names under each criterion.",
                number=other[parent].matrix.number,
                names=listing(other[parent].names),
                first=own.matrix.number,
                wanted=listing(own.names),
            )
            raise InputError(fault, FIELD)


def _refuse_doubtful_order(found: list[Comparison]) -> None:
    """Refuse a matrix without names that may follow either the columns or a matrix above it."""
    named: dict[frozenset[str], Comparison] = {}
    for own in sorted(found, key=lambda each: each.matrix.number):
        above = named.get(frozenset(own.names))
        if own.matrix.names:
            named[frozenset(own.names)] = own
        elif above and above.names != own.names:
            fault = say(
                "Matrix {number} has no names, so it may be in the order of the columns or in that of matrix {above} "
                "({names}). Name its rows.",
                number=own.matrix.number,
                above=above.matrix.number,
                names=listing(above.names),
            )
            raise InputError(fault, FIELD)
