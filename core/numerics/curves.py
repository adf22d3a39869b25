"""Broken lines that reshape one column each."""

from functools import cached_property
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, Field, model_validator


class Curves(BaseModel, allow_inf_nan=False):
    """For each column, a broken line through its `knots` and `heights` that is level beyond its ends."""

    knots: list[Annotated[list[float], Field(min_length=1)]] = Field(min_length=1)
    heights: list[list[float]]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if list(map(len, self.heights)) != list(map(len, self.knots)):
            raise ValueError("'heights' needs an entry for each of the 'knots'")
        if any(low >= high for own in self.knots for low, high in pairwise(own)):
            raise ValueError("'knots' must rise")
        return self

    def at(self, Z: np.ndarray) -> np.ndarray:
        """Return the height of each column's curve at each of its values. It loops over pieces, as columns are many."""
        heights = np.tile([own[0] for own in self.heights], (len(Z), 1))
        for start, length, rise in self._pieces:
            heights += np.clip((Z - start) / length, 0, 1) * rise
        return heights

    @cached_property
    def _pieces(self) -> np.ndarray:
        """The start, length and rise of each piece, (pieces, 3, columns). Shorter curves are padded with level ones."""
        pieces = np.zeros((max(map(len, self.knots)) - 1, 3, len(self.knots)))
        pieces[:, 1] = 1
        for column, (knots, heights) in enumerate(zip(self.knots, self.heights, strict=True)):
            pieces[: len(knots) - 1, :, column] = np.transpose([knots[:-1], np.diff(knots), np.diff(heights)])
        return pieces


def knots_at(ordered: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the distinct values that lie at these shares of the way through a sorted column."""
    return np.unique(ordered[np.rint(shares * (len(ordered) - 1)).astype(int)])
