"""How firm the grades and ranks are when the weights move."""

from dataclasses import dataclass

import numpy as np

from riskmill.core.assessment.assessor import Assessor, Graded
from riskmill.core.assessment.placed import Placed

NUDGE = 0.1
_RANKED_EXACTLY, _RANKED_BY_SAMPLE = 3_000, 1_000


@dataclass(frozen=True)
class Change:
    """A row that gets another `grade` if one indicator's weight moves by `nudge`."""

    row: int
    indicator: int
    nudge: float
    grade: int


def nudged(assessor: Assessor, placed: Placed, grade: np.ndarray, most: int) -> tuple[list[Change], int]:
    """Move each weight down and up. Return the first changes of grade, and how many rows have any."""
    near = _near_a_wall(assessor, placed, grade)
    changes: list[Change] = []
    fragile = 0
    for part, terms in assessor.terms(placed.take(near)):
        rows, weighted = near[part], (terms * assessor.factors[:, None, None]).swapaxes(0, 1)
        sums = weighted.sum(axis=1, keepdims=True)
        nudges = [sums + ((1 + nudge) ** assessor.power - 1) * weighted for nudge in (-NUDGE, NUDGE)]
        moved = np.array([assessor.grade_of(assessor.shares_of(each))[0] for each in nudges]).T
        differs = moved != grade[rows, None, None]
        fragile += int(differs.any(axis=(1, 2)).sum())
        if len(changes) < most:
            changes += [
                Change(rows[row], indicator, (-NUDGE, NUDGE)[up], moved[row, indicator, up])
                for row, indicator, up in np.argwhere(differs)[: most - len(changes)]
            ]
    return changes, fragile


def _near_a_wall(assessor: Assessor, placed: Placed, grade: np.ndarray) -> np.ndarray:
    """Return the rows that one nudge could take out of their grade."""
    near, largest_step = [], (1 + NUDGE) ** assessor.power - 1
    for _, margins in assessor.margins(placed, grade):
        margins *= assessor.factors[:, None]
        reach = largest_step * np.abs(margins).max(axis=1)
        near.append((margins.sum(axis=1) < 1.001 * reach).any(axis=0))
    return np.flatnonzero(np.concatenate(near))


def standing(graded: Graded) -> np.ndarray:
    """Return a number by which the riskiest row is the highest: its grade first, and then its score."""
    return graded.grade + graded.score / (1 + graded.score)


def drawn(assessor: Assessor, placed: Placed, order: np.ndarray, listed: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the grades and the ranks (draws, rows) of the first rows in `order`, under each draw of the weights.

    In a long table, a sample stands for the rows far down.
    """
    top, rest = order[:_RANKED_EXACTLY], order[_RANKED_EXACTLY:]
    sample = rest[:: max(len(rest) // _RANKED_BY_SAMPLE, 1)]
    grades, standings = [], []
    for _, terms in assessor.terms(placed.take(np.concatenate([top, sample]))):
        shares = assessor.shares_of(assessor.drawn_factors @ terms.swapaxes(0, 1))
        graded = Graded(*assessor.grade_of(shares), assessor.score_of(shares))
        grades.append(graded.grade)
        standings.append(standing(graded).round(10))
    ranks = []
    for own in -np.hstack(standings):
        above, far_above = (np.searchsorted(np.sort(each), own[:listed]) for each in np.split(own, [len(top)]))
        ranks.append(1 + above + far_above * len(rest) // max(len(sample), 1))
    return np.hstack(grades)[:, :listed], np.array(ranks)
