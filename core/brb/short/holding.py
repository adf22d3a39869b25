"""Whether a trend that the rows show can be held without costing accuracy on rows that were left out."""

import numpy as np

from riskmill.core.brb.short.genes import Grid, as_rules
from riskmill.core.brb.short.goals import goal_of, squared_errors
from riskmill.core.brb.short.islands import Consensus, Generation

_MOST_ROWS, _MOST_ISLANDS = 1_000, 5
_AFFORDABLE, _CLEAR = 0.01, 1.5
"""Holding costs if it raises the squared error by this share, and by so many standard errors."""


def costs_accuracy(
    column: int, trend: int, consensus: Consensus, grid: Grid, y: np.ndarray, seen: list[np.ndarray]
) -> bool:
    """Compare each island's answers with the nearest that never run against the trend."""
    free, held = [], []
    for member, own in zip(consensus.members[:_MOST_ISLANDS], seen, strict=False):
        rows = np.flatnonzero(~own)[:_MOST_ROWS]
        goal, (scores, evened) = goal_of(y[..., rows]), _scores(member, grid.take(rows), column, trend)
        free.append(squared_errors(goal, goal.fitted(scores, member["intercepts"])))
        held.append(squared_errors(goal, goal.fitted(evened, member["intercepts"])))
    costs = np.concatenate(held) - np.concatenate(free)
    return bool(
        costs.mean() > max(_AFFORDABLE * np.concatenate(free).mean(), _CLEAR * costs.std() / np.sqrt(len(costs)))
    )


def _scores(member: Generation, grid: Grid, column: int, trend: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows' scores, and what they become if each row's profile along the column is made monotone."""
    rules, vocabulary = as_rules(member["rules"]), grid.vocabulary
    knots = vocabulary.knots[column, : vocabulary.last_knots[column] + 1]
    sweep = Grid(vocabulary, np.zeros((len(grid.bins), len(knots)), np.uint16), np.tile(knots, (len(grid.bins), 1)))
    along = sweep.matches([tuple(gene for gene in rule if gene[0] == column) for rule in rules])
    beside = grid.matches([tuple(gene for gene in rule if gene[0] != column) for rule in rules])
    profiles = trend * (along.T * member["effects"]) @ beside
    evened = (np.maximum.accumulate(profiles) + np.minimum.accumulate(profiles[::-1])[::-1]) / 2

    rows, below = np.arange(len(grid)), grid.bins[column].astype(int)
    share = (grid.places[column] - knots[below]) / (knots[below + 1] - knots[below])
    scores, held = (
        trend * ((1 - share) * each[below, rows] + share * each[below + 1, rows]) for each in (profiles, evened)
    )
    return scores, held
