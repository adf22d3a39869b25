"""The one step from a table's columns to numbers, learned from the training rows."""

import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from riskmill.core.data.directions import Direction
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.parts import Part
from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.tables.values import as_numbers, category_codes, plain


def _numbers(frame: pd.DataFrame, names: list[str]) -> np.ndarray:
    """Return the named columns as numbers, (columns, rows). pandas is slow to hand over many columns one by one."""
    cells = frame[names]
    if all(map(pd.api.types.is_numeric_dtype, set(cells.dtypes.tolist()))):
        together = pd.Series(cells.to_numpy(float, na_value=np.nan).ravel("F"), copy=False)
        with suppress(InputError):  # Taken one by one, the columns will name the cell at fault.
            return as_numbers(together).reshape(len(names), len(frame))
    return np.array([as_numbers(column) for _, column in cells.items()])


class Encoder(Part):
    """Encodes rows by column name, so that column order and extra columns do not matter."""

    indicators: list[Indicator] = Field(min_length=1)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({indicator.name for indicator in self.indicators}) < len(self.indicators):
            raise ValueError("Two 'indicators' have the same name")
        return self

    @classmethod
    def learn(cls, frame: pd.DataFrame, y: np.ndarray, directions: Mapping[str, str]) -> "Encoder":
        """Learn the encoding of every column from training rows with targets `y`."""
        names = frame.columns.tolist()
        numeric = list(compress(names, map(pd.api.types.is_numeric_dtype, frame.dtypes.tolist())))
        numbers = dict(zip(numeric, _numbers(frame, numeric), strict=True))
        return cls(
            indicators=[
                Indicator.of_numbers(name, directions[name], numbers[name])
                if name in numbers
                else Indicator.of_categories(frame[name], directions[name], y)
                for name in names
            ]
        )

    @property
    def typical(self) -> np.ndarray:
        """Each indicator's median, or commonest category, in the training rows."""
        return np.array([indicator.typical for indicator in self.indicators])

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """Return one column of numbers for each indicator, with NaN for a gap or an unseen category."""
        found = list(zip(self.indicators, self.columns_in(frame), strict=True))
        numbers = iter(_numbers(frame, [name for each, name in found if each.categories is None]))
        columns = [
            Direction.parse(each.direction).measure(next(numbers))
            if each.categories is None
            else category_codes(frame[name], each.categories)
            for each, name in found
        ]
        return np.array(columns).T

    def columns_in(self, frame: pd.DataFrame) -> list[str]:
        """Return the frame's column for each indicator. Case, width and spacing need not agree."""
        names = [indicator.name for indicator in self.indicators]
        present, taken = set(frame.columns.tolist()), set(names)
        if taken <= present:
            return names
        alike = {_bare(name): name for name in frame if name not in taken}
        if absent := [name for name in names if name not in present and _bare(name) not in alike]:
            raise InputError(
                say(
                    "The model needs the column {absent}, but the rows have only {present}. Add or rename it.",
                    absent=listing(absent),
                    present=listing(frame.columns) or say("no columns"),
                ),
                "rows",
            )
        return [name if name in present else alike[_bare(name)] for name in names]

    def blank_row(self) -> pd.DataFrame:
        """Return one row with every cell missing."""
        return pd.DataFrame(np.nan, index=[0], columns=[indicator.name for indicator in self.indicators])

    def fill(self, X: np.ndarray) -> np.ndarray:
        """Replace each gap by the indicator's typical value."""
        return np.where(np.isnan(X), self.typical, X)


def plain_numbers(X: np.ndarray) -> np.ndarray:
    """Replace uncertain readings, which are mappings, by NaN."""
    if X.dtype != object:
        return X
    return np.array([None if isinstance(cell, Mapping) else cell for cell in X.flat], float).reshape(X.shape)


def _bare(name: object) -> str:
    return re.sub("[ _]", "", plain(str(name)))
