"""Finding where a rule base breaks a held direction.

Points are (indicators, ...) arrays of ranks, as in `polish.Probes`.
"""

from collections.abc import Callable

import numpy as np

TOLERANCE = 0.004
"""The largest reversal that is accepted, as a share of the target's range. The promise is 0.01."""
SLACK = 0.001
"""Smaller reversals are not penalised."""

# Between two rules of very different weight, the output changes close to one end.
_WITHIN = np.array([0, 0.002, 0.015, 0.07, 0.2, 0.4, 0.6, 0.8, 0.93, 0.985, 0.998])
_NUDGES = np.array([0, -1, 1, -0.3, 0.3, -0.03, 0.03])

Respond = Callable[[np.ndarray], np.ndarray]


def random_pairs(levels: np.ndarray, trends: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return (2, indicators, count): safer and riskier points that differ in one held indicator each.

    `levels` counts each indicator's distinct reference values. Reversals hide both on those values and
    between them, and in short steps as in long ones, so the pairs mix all of these.
    """
    spans = np.maximum(levels - 1, 1)[:, None]
    anywhere = rng.random((len(levels), count))
    on_level = rng.random(anywhere.shape) < rng.uniform(-0.5, 1.5, count)
    pairs = np.stack([np.where(on_level, np.rint(anywhere * spans) / spans, anywhere)] * 2)
    moved, each = _moved(trends, count), np.arange(count)
    span = spans[moved, 0]
    steps = np.array([[0, 1], [0, 0.3], [0.7, 1], [0.3, 0.7]])[rng.integers(4, size=count)].T
    ends = np.where(
        rng.random(count) < 0.5, (rng.integers(span) + steps) / span, np.sort(rng.random((2, count)), axis=0)
    )
    pairs[:, moved, each] = np.where(trends[moved] > 0, ends, ends[::-1])
    return pairs


def _moved(trends: np.ndarray, count: int) -> np.ndarray:
    return np.resize(np.flatnonzero(trends), count)


def worst_pairs(
    respond: Respond, levels: np.ndarray, trends: np.ndarray, starts: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Climb from `starts` random pairs, times a number that grows with the base, to the largest reversals nearby.

    Returns the distinct pairs that exceed `SLACK`, the worst first, and how far the output falls in each.
    """
    held = int(np.count_nonzero(trends))
    count = held * int(np.clip(starts * (levels.max() - 1) * min(1, 4 / held), 4 * starts, None))
    pairs, moved, each = random_pairs(levels, trends, count, rng), _moved(trends, count), np.arange(count)
    spans = np.maximum(levels - 1, 1)
    grid = np.append(np.add.outer(np.arange(spans.max()), _WITHIN), spans.max())
    line = np.minimum(grid / spans[moved, None], 1)
    line = np.where(trends[moved, None] > 0, line, 1 - line)

    def outputs(points: np.ndarray) -> np.ndarray:
        return respond(points.reshape(len(levels), -1)).reshape(points.shape[1:])

    # A climb can end on a plateau, so every other start is the worst of many random pairs.
    drawn = random_pairs(levels, trends, count * 8 * starts, rng).reshape(2, len(levels), -1, count)
    safer, riskier = outputs(drawn.swapaxes(0, 1))
    pairs = np.where(rng.random(count) < 0.4, pairs, drawn[:, :, (safer - riskier).argmax(axis=0), each])

    for _ in range(2 if starts < 10 else 4):
        # The other indicators, in turn, go to the value that makes the pair's reversal worst.
        for m in rng.permutation(len(levels)):
            if len(others := np.flatnonzero(moved != m)):
                nearby = pairs[0, m, others, None] + _NUDGES * rng.random((len(others), 1)) / spans[m]
                on_levels = np.broadcast_to(np.linspace(0, 1, spans[m] + 1), (len(others), spans[m] + 1))
                values = np.hstack([np.clip(nearby, 0, 1), on_levels])
                points = np.repeat(pairs[:, :, others, None].swapaxes(0, 1), values.shape[1], axis=3)
                points[m] = values
                safer, riskier = outputs(points)
                pairs[:, m, others] = values[np.arange(len(others)), (safer - riskier).argmax(axis=1)]
        # Then the pair moves to the deepest fall along its whole line.
        points = np.repeat(pairs[0, :, :, None], len(grid), axis=2)
        points[moved, each] = line
        along = outputs(points)
        falls = np.maximum.accumulate(along, axis=1) - along
        bottom = falls.argmax(axis=1)
        top = np.where(np.arange(len(grid)) <= bottom[:, None], along, -np.inf).argmax(axis=1)
        fall, found = falls[each, bottom], bottom > 0
        pairs[:, moved[found], each[found]] = line[each, top][found], line[each, bottom][found]

    _, order = np.unique(-fall.round(7), return_index=True)
    order = order[fall[order] > SLACK]
    return pairs[:, :, order], fall[order]
