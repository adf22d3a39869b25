"""Whether a trend that the rows show can be held without costing accuracy on rows that were left out."""

import numpy as np

from riskmill.core.brb.short.genes import Grid, as_rules
from riskmill.core.brb.short.goals import goal_of, squared_errors
from riskmill.core.brb.short.islands import Consensus, Generation
from riskmill.core.evaluation.metrics import advantage
from riskmill.core.numerics.compiled import compiled

_MOST_ROWS, _MOST_ISLANDS = 2_500, 5
_BLOCKS = 30
"""Neighbouring rows may be one episode, such as a faulty sensor's, so the cost must show all along the table."""

_AFFORDABLE, _CLEAR = 0.01, 2.0
"""Holding costs if it raises the squared error by this share, and by so many standard errors."""


def costs_accuracy(
    column: int, trend: int, consensus: Consensus, grid: Grid, y: np.ndarray, seen: list[np.ndarray]
) -> bool:
    """Compare each island's answers with the nearest that never run against the trend."""
    free, held, blocks = [], [], []
    for member, own in zip(consensus.members[:_MOST_ISLANDS], seen, strict=False):
        rows = np.flatnonzero(~own)
        rows = rows[:: 1 + len(rows) // _MOST_ROWS]
        blocks.append(rows * _BLOCKS // len(own))
        goal, (scores, evened) = goal_of(y[..., rows]), _scores(member, grid.take(rows), column, trend)
        free.append(squared_errors(goal, goal.fitted(scores, member["intercepts"])))
        held.append(squared_errors(goal, goal.fitted(evened, member["intercepts"])))
    free_errors, held_errors = np.concatenate(free), np.concatenate(held)
    if held_errors.mean() <= (1 + _AFFORDABLE) * free_errors.mean():
        return False
    return advantage(free_errors, held_errors, np.unique(np.concatenate(blocks), return_inverse=True)[1]) > _CLEAR


def _scores(member: Generation, grid: Grid, column: int, trend: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows' scores, and what they become if each row's profile along the column is made monotone."""
    rules, vocabulary = as_rules(member["rules"]), grid.vocabulary
    knots = vocabulary.knots[column, : vocabulary.last_knots[column] + 1]
    sweep = Grid(vocabulary, np.zeros((len(grid.bins), len(knots)), np.uint16), np.tile(knots, (len(grid.bins), 1)))
    along = sweep.matches([tuple(gene for gene in rule if gene[0] == column) for rule in rules])
    beside = grid.matches([tuple(gene for gene in rule if gene[0] != column) for rule in rules])
    profiles = trend * (along.T * member["effects"]) @ beside
    nearest_knot = np.abs(grid.places[column] - knots[:, None]).argmin(axis=0)
    evened = _rising(profiles, np.bincount(nearest_knot, minlength=len(knots)) + 0.1)

    rows, below = np.arange(len(grid)), grid.bins[column].astype(int)
    share = (grid.places[column] - knots[below]) / (knots[below + 1] - knots[below])
    scores, held = (
        trend * ((1 - share) * each[below, rows] + share * each[below + 1, rows]) for each in (profiles, evened)
    )
    return scores, held


@compiled()
def _rising(profiles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the nearest profiles, (knots, rows), that never fall, by pooling adjacent knots that do."""
    evened = np.empty(profiles.shape)
    means, totals, ends = np.empty(len(weights)), np.empty(len(weights)), np.empty(len(weights), np.int64)
    for row in range(profiles.shape[1]):
        top = -1
        for knot in range(len(weights)):
            top += 1
            means[top], totals[top], ends[top] = profiles[knot, row], weights[knot], knot + 1
            while top and means[top - 1] > means[top]:
                total = totals[top - 1] + totals[top]
                means[top - 1] = (means[top - 1] * totals[top - 1] + means[top] * totals[top]) / total
                totals[top - 1], ends[top - 1] = total, ends[top]
                top -= 1
        for pool in range(top + 1):
            evened[ends[pool - 1] if pool else 0 : ends[pool], row] = means[pool]
    return evened
