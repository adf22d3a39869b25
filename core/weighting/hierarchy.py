"""From a grid of stacked judgement matrices to the indicators' weights.

Each expert gives the top matrix, then those of its criteria in order, level by level. A matrix may
have the names of what it compares in a first column.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import joined, listing, say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.values import is_missing, number_in
from riskmill.core.weighting.ahp import Judged, ahp

_FIELD = "params.judgements"


@dataclass(frozen=True)
class Matrix:
    cells: Cells
    names: list[str] | None


@dataclass(frozen=True)
class Node:
    """One comparison in the hierarchy: what it belongs to, what it compares, and its outcome."""

    parent: str
    names: list[str]
    judged: Judged


def weigh(cells: Cells, indicators: list[str], experts: int | None, **options: Any) -> tuple[np.ndarray, list[Node]]:
    """Return each indicator's weight, the product of the local weights on its paths, and every comparison."""
    matrices = _matrices(cells)
    shapes = [len(matrix.cells) for matrix in matrices]
    counts = [experts] if experts else range(1, len(matrices) + 1)
    readings = {
        count: tree
        for count in counts
        if shapes == shapes[: len(shapes) // count] * count
        and (tree := _tree(matrices[: len(shapes) // count], indicators))
    }
    if not readings:
        raise InputError(
            say(
                "Matrices of sizes {sizes} do not weigh the {count} indicators "
                "({names}). Give one matrix of them all, or a top matrix and one for each criterion.",
                sizes=joined(map(str, shapes)),
                count=len(indicators),
                names=listing(indicators, 5),
            ),
            _FIELD,
        )
    if len(readings) > 1:
        raise InputError(
            say(
                "The matrices could be from {counts} experts. Say which.",
                counts=joined(map(str, readings), say(" or ")),
            ),
            "params.experts",
        )
    (tree,) = readings.values()
    weights, nodes = {"": 1.0}, []
    for position, (parent, names) in enumerate(tree):
        try:
            judged = ahp([matrix.cells for matrix in matrices[position :: len(tree)]], **options)
        except InputError as error:
            raise InputError(
                say("Matrix {number}: {fault}", number=position + 1, fault=error.message), _FIELD
            ) from None
        nodes.append(Node(parent or say("all"), names, judged))
        for name, weight in zip(names, judged.weights, strict=True):
            weights[name] = weights.get(name, 0) + weights[parent] * weight
    return np.array([weights[name] for name in indicators]), nodes


def _matrices(cells: Cells) -> list[Matrix]:
    """Cut the rows that hold numbers into square matrices. A matrix's first row, which is full, gives its size."""
    rows = []
    for row in cells:
        if any(number_in(cell) is not None for cell in row):
            lead = next(column for column, cell in enumerate(row) if cell)
            named = number_in(row[lead]) is None and not is_missing(row[lead])
            rows.append((row[lead] if named else None, row[lead + 1 :] if named else row))
    matrices: list[Matrix] = []
    while rows:
        filled = [column for column, cell in enumerate(rows[0][1]) if cell]
        part, rows = rows[: len(filled)], rows[len(filled) :]
        if len(part) < len(filled) or any(any(row[filled[-1] + 1 :]) for _, row in part):
            raise InputError(
                say(
                    "Matrix {number} is not square: its first row has {count} judgements.",
                    number=len(matrices) + 1,
                    count=len(filled),
                ),
                _FIELD,
            )
        names = [name for name, _ in part if name]
        matrices.append(
            Matrix([row[filled[0] : filled[-1] + 1] for _, row in part], names if len(names) == len(part) else None)
        )
    return matrices


def _tree(matrices: list[Matrix], indicators: list[str]) -> list[tuple[str, list[str]]] | None:
    """Return each matrix's parent and what it compares, or None if the matrices make no hierarchy."""
    compared = [name for matrix in matrices for name in matrix.names or ()]
    if all(matrix.names for matrix in matrices) and set(indicators) <= set(compared):
        parents = ["", *dict.fromkeys(name for name in compared if name not in indicators)]
        if len(parents) != len(matrices):
            return None
        return [(parent, matrix.names or []) for parent, matrix in zip(parents, matrices, strict=True)]
    top, *below = matrices
    if not below:
        return [("", indicators)] if len(top.cells) == len(indicators) else None
    sizes = [len(matrix.cells) for matrix in below]
    criteria = top.names or [say("criterion {number}", number=number) for number in range(1, len(top.cells) + 1)]
    if len(below) != len(criteria) or set(criteria) & set(indicators):
        return None
    if sum(sizes) == len(indicators):
        groups = [list(map(str, group)) for group in np.split(np.array(indicators), np.cumsum(sizes)[:-1])]
    elif set(sizes) == {len(indicators)}:
        groups = [indicators] * len(sizes)  # Every criterion compares all the indicators.
    else:
        return None
    return [("", criteria), *zip(criteria, groups, strict=True)]
