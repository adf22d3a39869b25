"""The space that a target shapes: one risk index, the sum of a curve for each feature."""

import numpy as np

from riskmill.core.numerics.curves import Curves, knots_at
from riskmill.core.numerics.ordinal import Ordinal
from riskmill.core.numerics.ridge import Ridge

MOST_ROWS, MOST_INDICATORS = 20_000, 100
_MOST_PIECES, _PIECES_IN_ALL, _TAIL = 12, 400, 0.02


def piece_count(rows: int, features: int) -> int:
    """Return how many pieces of equal weight a curve has: the cube root of the rows, or fewer for many features."""
    return int(np.clip(min(np.cbrt(rows), _PIECES_IN_ALL / features), 1, _MOST_PIECES))


def fit(Z: np.ndarray, y: np.ndarray, grades: int) -> Curves:
    """Fit the curves to the target, or to the log odds of its `grades`. Their sum has mean 0 and deviation 1.

    A curve is a straight line plus a rise in each piece. Both are penalised, so it bends only where the rows ask.
    """
    pieces = piece_count(*Z.shape)
    shares = np.linspace(0, 1, pieces + 1)
    if pieces > 2:  # Rare events often lie in a tail, so each gets a piece of its own.
        shares = np.append(shares, [_TAIL, 1 - _TAIL])
    Z = np.where(np.ptp(Z, axis=0) > 1, Z, 0)  # A standardised feature that spans less holds only rounding.
    knots = [knots_at(column, shares) for column in np.sort(Z, axis=0).T]
    ramps = np.hstack([_ramps(column, own) for column, own in zip(Z.T, knots, strict=True)])
    means = ramps.mean(axis=0)
    ramps -= means
    rises = _rises(ramps, y, grades)
    rises /= (ramps @ rises).std() or 1

    ends = np.cumsum([len(own) for own in knots])[:-1]
    parts = zip(knots, np.split(rises, ends), np.split(means, ends), strict=True)
    heights = [((_ramps(own, own) - mean) @ rise).tolist() for own, rise, mean in parts]
    return Curves(knots=[own.tolist() for own in knots], heights=heights)


def _ramps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the values themselves, and how far each has come through each piece."""
    return np.column_stack([values, np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)])


def _rises(ramps: np.ndarray, y: np.ndarray, grades: int) -> np.ndarray:
    if not ramps.any() or not np.ptp(y):
        return np.zeros(ramps.shape[1])
    if grades:
        return Ordinal.fit_by_evidence(ramps, y.astype(int) - 1, grades).coefficients
    return Ridge.fit(ramps, (y - y.min()) / np.ptp(y)).coefficients
