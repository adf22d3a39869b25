"""The one step from a table's columns to numbers, learned from the training rows."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from riskmill.core.directions import Direction
from riskmill.core.errors import InputError, listing
from riskmill.core.parts import Part, require_length
from riskmill.core.tables.values import as_numbers, category_codes, category_names, number_in, plain


class Indicator(Part):
    """How one column becomes a number, with its range, median and spread in the training rows.

    A category becomes its position in `categories`: their own order if they have one, else the
    order of their mean target. `counts` tallies the rows between the `cuts`.
    """

    name: str
    direction: str = "auto"
    categories: list[str] | None = None
    ordered: bool = True
    low: float = 0.0
    high: float = 0.0
    typical: float = 0.0
    cuts: list[float] = []
    counts: list[Annotated[int, Field(ge=0, lt=2**53)]] = [0]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        Direction.parse(self.direction)
        require_length(len(self.cuts) + 1, "range between the cuts", counts=self.counts)
        if self.cuts != sorted(self.cuts):
            raise ValueError("'cuts' must rise")
        if not self.low <= self.typical <= self.high:
            raise ValueError("'typical' must lie between 'low' and 'high'")
        if self.categories is not None and not 0 <= self.low <= self.high < max(len(self.categories), 1):
            raise ValueError("'low' and 'high' must be positions in 'categories'")
        return self

    @classmethod
    def of_numbers(cls, name: str, direction: str, numbers: np.ndarray) -> "Indicator":
        """Learn from a column of numbers in the training rows."""
        return cls(name=name, direction=direction, **_spread(Direction.parse(direction).measure(numbers)))

    @classmethod
    def of_categories(cls, column: pd.Series, direction: str, y: np.ndarray) -> "Indicator":
        """Learn from a column of categories in training rows with targets `y`."""
        values = column.astype("category").array
        if not values.ordered:
            means = pd.Series(y).groupby(values, observed=True).mean()
            values = values.set_categories(means.sort_values(kind="stable").index)
        categories = category_names(values.categories)
        spread = _spread(category_codes(column, categories), coded=True, ordered=values.ordered)
        return cls(name=str(column.name), direction=direction, categories=categories, ordered=values.ordered, **spread)

    @property
    def label(self) -> str:
        """The name of the encoded quantity."""
        return Direction.parse(self.direction).label(self.name)

    @property
    def trend(self) -> int | None:
        """The stated trend of risk in the encoded quantity (see `Direction`)."""
        return Direction.parse(self.direction).trend

    def tally(self, values: np.ndarray) -> np.ndarray:
        """Count the encoded values between the cuts, gaps aside."""
        return _tally(values[~np.isnan(values)], self.cuts)

    def words(self, value: float) -> str:
        """Say an encoded value in the table's own terms."""
        if self.categories is None:
            return f"{value:.5g}"
        position = min(max(round(value, 2), 0), len(self.categories) - 1)
        below, above = self.categories[int(np.floor(position))], self.categories[int(np.ceil(position))]
        return below if below == above else f"between {below} and {above}"


def _spread(values: np.ndarray, coded: bool = False, ordered: bool = True) -> dict[str, Any]:
    """Return the fields of an `Indicator` that describe its encoded training values."""
    known = values[~np.isnan(values)]
    if not len(known):
        return {}
    sample = np.sort(known[:: 1 + len(known) // 50_000])
    last = len(sample) - 1
    cuts = np.unique(sample).tolist() if coded else sorted({float(sample[fifth * last // 5]) for fifth in range(1, 5)})
    return {
        "low": float(known.min()),
        "high": float(known.max()),
        "typical": float(sample[last // 2] if ordered else np.bincount(sample.astype(int)).argmax()),
        "cuts": cuts,
        "counts": _tally(sample, cuts).tolist(),
    }


def _tally(values: np.ndarray, cuts: list[float]) -> np.ndarray:
    return np.bincount(np.searchsorted(cuts, values), minlength=len(cuts) + 1)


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
                f"The model needs the column {listing(absent)}, but the rows have only "
                f"{listing(frame.columns) or 'no columns'}. Add or rename it.",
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


class Target(Part):
    """The column to predict. Grades, if it has them, count from 1 for the safest."""

    name: str
    grades: list[str] | None = Field(None, min_length=1)

    @property
    def grade_values(self) -> list[float]:
        """The grades as numbers, if that is how they are all named."""
        values = [number_in(grade) for grade in self.grades or ()]
        return [] if None in values else [value or 0 for value in values]

    @property
    def scale(self) -> str:
        """What an axis of predictions shows."""
        return f"{self.name} (1 is {self.grades[0]})" if self.grades and not self.grade_values else self.name

    def require_grades(self, count: int, field: str) -> None:
        """Refuse a predictor whose `field` stands for another number of grades than the target has."""
        if count != (own := len(self.grades or ())):
            raise ValueError(f"'{field}' stands for {count} grades, but 'target.grades' has {own}")

    def shown(self, predictions: np.ndarray) -> np.ndarray:
        """Put predictions of grades that are named 0, 1, 2 on that scale, not on first, second and third."""
        values = self.grade_values
        return np.interp(predictions, np.arange(1, len(values) + 1), values) if values else predictions

    def encode(self, column: pd.Series) -> np.ndarray:
        """Return the column as numbers, NaN where there is no target."""
        return as_numbers(column) if self.grades is None else category_codes(column, self.grades) + 1


@dataclass(frozen=True)
class Training:
    """The rows that a method learns from. Without a `target`, all of `y` is NaN.

    `folds`, `groups` and `ordered` say how the rows are to be split, by the job and within a method alike.
    """

    frame: pd.DataFrame
    y: np.ndarray
    target: Target | None
    directions: Mapping[str, str]
    folds: int = 0
    groups: np.ndarray | None = None
    ordered: bool = False

    @cached_property
    def encoder(self) -> Encoder:
        """The encoding that these rows, and no others, give."""
        return Encoder.learn(self.frame, self.y, self.directions)

    @property
    def grades(self) -> list[str] | None:
        return self.target.grades if self.target else None

    @property
    def target_name(self) -> str:
        return self.target.name if self.target else "risk"

    @cached_property
    def width(self) -> int:
        """The number of features, at most: one for each column, or for each category if they have no order."""
        unordered = [each for each in self.frame.dtypes if isinstance(each, pd.CategoricalDtype) and not each.ordered]
        return self.frame.shape[1] + sum(len(each.categories) - 1 for each in unordered)

    @property
    def X(self) -> np.ndarray:
        """The encoded indicators, with gaps as NaN."""
        return self.encoder.encode(self.frame)

    def sample(self, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return `X` and `y` of all rows, or of `most` drawn at random."""
        rows = rng.choice(len(self.y), most, replace=False) if len(self.y) > most else slice(None)
        return self.encoder.encode(self.frame.iloc[rows]), self.y[rows]

    def take(self, rows: np.ndarray, same_encoding: bool = False) -> "Training":
        """Return some of the rows as a training set of their own."""
        groups = None if self.groups is None else self.groups[rows]
        part = replace(self, frame=self.frame.iloc[rows], y=self.y[rows], groups=groups)
        if same_encoding:
            vars(part)["encoder"] = self.encoder
        return part
