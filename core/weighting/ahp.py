"""The analytic hierarchy process: weights from pairwise judgements (Saaty 1980)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables.grid import text
from riskmill.core.tables.values import is_missing, number_in

Priorities = Literal["eigenvector", "geometric", "columns"]
RandomIndex = Literal["classic", "later"]
Triangle = Literal["both", "upper", "lower"]
ACCEPTABLE = 0.1
_RANDOM_INDEX = {
    "classic": [0.58, 0.90, 1.12, 1.24, 1.32, 1.41, 1.45, 1.49, 1.51, 1.48, 1.56, 1.57, 1.59],
    "later": [0.52, 0.89, 1.11, 1.25, 1.35, 1.40, 1.45, 1.49, 1.52, 1.54, 1.56, 1.58, 1.59],
}


@dataclass(frozen=True)
class Judged:
    """The weights that a matrix of judgements gives, and how well the judgements agree with one another.

    Attributes
    ----------
    consistency_ratio
        Acceptable below 0.1.
    revisit
        The row and column, from 0, of the judgement that is farthest from the weights.
    expert_ratios
        Each expert's own consistency ratio.
    """

    matrix: np.ndarray
    weights: np.ndarray
    lambda_max: float
    consistency_ratio: float
    revisit: tuple[int, int]
    expert_ratios: list[float]


def ahp(
    matrix: Any,
    expert_weights: Sequence[float] | None = None,
    *,
    method: Priorities = "eigenvector",
    random_index: RandomIndex = "classic",
    combine: Literal["judgements", "weights"] = "judgements",
    triangle: Triangle = "both",
) -> Judged:
    """Derive weights from one matrix of pairwise judgements, or from a stack of them, one for each expert.

    Entry (i, j) says how many times i outweighs j. It may be text such as "1/3", and may be left blank if
    (j, i) is given. Pairs must be reciprocal unless one `triangle` alone is to count.
    Experts are joined by the weighted geometric mean of their judgements or of their weights.

    Examples
    --------
    >>> ahp([[1, 3], ["1/3", 1]]).weights.round(2).tolist()
    [0.75, 0.25]
    """
    stack = np.asarray(matrix, object)
    stack = stack[None] if stack.ndim == 2 else stack
    if stack.ndim != 3 or stack.shape[1] != stack.shape[2] or not stack.size:
        raise InputError(say("Judgements must be a square matrix, or several of one size."))
    shares = np.ones(len(stack)) if expert_weights is None else np.asarray(expert_weights, float)
    if shares.shape != (len(stack),) or shares.min() < 0 or not shares.sum() > 0:
        raise InputError(say("Give one weight, not below 0, for each of the {count} experts.", count=len(stack)))
    shares = shares / shares.sum()
    matrices = np.array([reciprocal(cells, triangle) for cells in stack])
    joint = np.exp(np.tensordot(shares, np.log(matrices), 1))
    weights = _priorities(joint, method)
    if combine == "weights":
        weights = np.exp(shares @ np.log([_priorities(each, method) for each in matrices]))
        weights /= weights.sum()
    misfit = np.triu(np.abs(np.log(joint * weights / weights[:, None])))
    row, column = np.unravel_index(misfit.argmax(), misfit.shape)
    ratios = [_consistency(each, random_index)[1] for each in matrices]
    return Judged(joint, weights, *_consistency(joint, random_index), (int(row), int(column)), ratios)


def reciprocal(cells: np.ndarray, triangle: Triangle) -> np.ndarray:
    """Check a matrix, and rebuild each pair from its entry that is at least 1, as people type 0.33 for 1/3."""
    given = np.full(cells.shape, np.nan)
    for (row, column), cell in np.ndenumerate(cells):
        if not is_missing(text(cell)):
            given[row, column] = number_in(text(cell)) or 0
            if given[row, column] <= 0 or (row == column and given[row, column] != 1):
                wanted = "1" if row == column else say("a positive number such as 3 or 1/3")
                raise InputError(
                    say(
                        "The judgement in row {row}, column {column} is '{cell}'. It must be {wanted}.",
                        row=row + 1,
                        column=column + 1,
                        cell=cell,
                        wanted=wanted,
                    )
                )
    if triangle != "both":
        given[np.tri(len(given), dtype=bool) == (triangle == "upper")] = np.nan
    np.fill_diagonal(given, 1)
    given = np.where(np.isnan(given), 1 / given.T, given)
    agree = np.abs(given * given.T - 1) <= 0.02 + 1e-9
    for row, column in np.argwhere(~agree):
        place = {"row": row + 1, "column": column + 1}
        if np.isnan(given[row, column]):
            raise InputError(
                say("The judgement in row {row}, column {column} is missing. Give it or its mirror.", **place)
            )
        raise InputError(
            say(
                "The judgement in row {row}, column {column} is not the reciprocal of its mirror: they are "
                "{value:.3g} and {mirror:.3g}. Correct one, or set triangle to upper or lower to say which counts.",
                value=given[row, column],
                mirror=given[column, row],
                **place,
            )
        )
    upper = np.triu(np.where(given >= given.T, given, 1 / given.T), 1)
    return upper + np.divide(1, upper.T, out=np.eye(len(upper)), where=upper.T > 0)


def _priorities(matrix: np.ndarray, method: Priorities) -> np.ndarray:
    if method == "geometric":
        weights = np.exp(np.log(matrix).mean(axis=1))
    elif method == "columns":
        weights = (matrix / matrix.sum(axis=0)).mean(axis=1)
    else:
        values, vectors = np.linalg.eig(matrix)
        weights = vectors[:, values.real.argmax()].real
    return weights / weights.sum()


def _consistency(matrix: np.ndarray, table: RandomIndex) -> tuple[float, float]:
    """Return the principal eigenvalue and the consistency ratio. Past 15, the random index is Alonso and Lamata's."""
    size, largest = len(matrix), float(np.linalg.eigvals(matrix).real.max())
    if size <= 2:
        return largest, 0.0
    chance = _RANDOM_INDEX[table][size - 3] if size <= 15 else (1.7699 * size - 4.3513) / (size - 1)
    return largest, max(0.0, (largest - size) / (size - 1)) / chance
