"""Broken lines that reshape one column each."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, model_validator


class Curve(BaseModel, allow_inf_nan=False):
    """A broken line through `knots` and `heights`, level beyond its ends."""

    knots: list[float] = Field(min_length=1)
    heights: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if len(self.heights) != len(self.knots) or self.knots != sorted(self.knots):
            raise ValueError("'knots' must rise, and 'heights' needs an entry for each")
        return self


def along(curves: Sequence[Curve], Z: np.ndarray) -> np.ndarray:
    """Return the height of each column's curve at each of its values."""
    heights = np.empty(Z.shape)
    for column, curve in enumerate(curves):
        heights[:, column] = np.interp(Z[:, column], curve.knots, curve.heights)
    return heights


def knots_at(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the distinct values that lie at these shares of the way through a sorted column."""
    return np.unique(ordered[np.rint(shares * (len(ordered) - 1)).astype(int)])
