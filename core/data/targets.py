"""What is predicted: a number, or one of a set of grades.

Methods fit `y`, which for grades is their rank, from 1 for the safest. Users see the target's own scale.
"""

from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Discriminator, Field, Tag, model_validator

from riskmill.core.data.parts import Part, require_length
from riskmill.core.result.messages import Words, say
from riskmill.core.tables.grid import text
from riskmill.core.tables.notation import Notation
from riskmill.core.tables.values import category_of_each, distinct_cells, number_in


class _Target(Part):
    name: Words
    grades: list[str] | None
    notation: Notation = Notation()

    def require_grades(self, count: int, field: str) -> None:
        """Refuse a predictor whose `field` stands for another number of grades than the target has."""
        if count != (own := len(self.grades or ())):
            raise ValueError(f"'{field}' stands for {count} grades, but 'target.grades' has {own}")


class Number(_Target):
    """A quantity, which is fitted and shown as it is."""

    grades: None = None

    @property
    def axis_label(self) -> str:
        return self.name

    def encode(self, column: pd.Series) -> np.ndarray:
        """Return the column as `y`, NaN where there is no target."""
        return Notation().numbers_of(column)

    def strata(self, y: np.ndarray) -> np.ndarray:
        """Return what folds should spread evenly."""
        return np.zeros(len(y))

    def on_scale(self, y: np.ndarray) -> np.ndarray:
        """Return `y`, or an estimate of it, on the scale that users see."""
        return y

    def shown(self, predictions: np.ndarray) -> np.ndarray:
        """Return a predictor's predictions on that scale."""
        return predictions

    def shown_effects(self, risk: np.ndarray, effects: np.ndarray) -> np.ndarray:
        """Return effects (rows, indicators) on each row's `risk` on that scale."""
        return effects


class Grades(_Target):
    """Ordered grades, the safest first. Its methods are those of `Number`.

    Their scale is their `utilities`, if given; else their names, if all are numbers; else 1, 2, 3 and so on.
    A predictor that was given utilities predicts on them, and any other predicts ranks.
    """

    grades: list[str] = Field(min_length=1)
    utilities: list[float] | None = Field(None, exclude_if=lambda utilities: utilities is None)

    @model_validator(mode="after")
    def _one_utility_each(self) -> Self:
        if self.utilities is not None:
            require_length(len(self.grades), "grade", utilities=self.utilities)
        return self

    @property
    def axis_label(self) -> str:
        if self.numbers and self._values == self.numbers:
            return self.name
        safest = self.utilities[0] if self.utilities else 1
        return say("{name} ({value:g} is {grade})", name=self.name, value=safest, grade=self.grades[0])

    def encode(self, column: pd.Series) -> np.ndarray:
        codes, cells = distinct_cells(column)
        ranks = {name: rank for rank, name in enumerate(self.grades, 1)}
        names = category_of_each(cells, self.grades, self.notation.labels)
        return np.array([*(ranks.get(name or "", np.nan) for name in names), np.nan])[codes]

    def strata(self, y: np.ndarray) -> np.ndarray:
        return np.round(y)

    def on_scale(self, y: np.ndarray) -> np.ndarray:
        return np.interp(y, np.arange(1, len(self.grades) + 1), self._values) if self._values else y

    def shown(self, predictions: np.ndarray) -> np.ndarray:
        return predictions if self.utilities else self.on_scale(predictions)

    def shown_effects(self, risk: np.ndarray, effects: np.ndarray) -> np.ndarray:
        if self.utilities or len(self._values) < 2:
            return effects
        steps = np.diff(self._values)
        if (steps == steps[0]).all():
            return effects * steps[0]
        return self._extended(risk)[:, None] - self._extended(risk[:, None] - effects)

    def _extended(self, ranks: np.ndarray) -> np.ndarray:
        """Continue the scale past its ends, so that a row beyond them still has drivers."""
        steps = np.diff(self._values)
        below, above = np.minimum(ranks - 1, 0), np.maximum(ranks - len(self.grades), 0)
        return self.on_scale(ranks) + below * steps[0] + above * steps[-1]

    @property
    def predicted_values(self) -> list[float]:
        """What a predictor gives for each grade."""
        return self.utilities or [float(rank) for rank in range(1, len(self.grades) + 1)]

    @cached_property
    def numbers(self) -> list[float]:
        """The grades' names as numbers, or nothing if any is a word."""
        numbers = [number for number in map(number_in, self.grades) if number is not None]
        return numbers if len(numbers) == len(self.grades) else []

    @property
    def _values(self) -> list[float]:
        """The value of each grade, or nothing if that is its rank."""
        return self.utilities or self.numbers


def _kind_name(value: Any) -> str:
    grades = value.get("grades") if isinstance(value, dict) else getattr(value, "grades", None)
    return "number" if grades is None else "graded"


Target = Number | Grades
StoredTarget = Annotated[Annotated[Number, Tag("number")] | Annotated[Grades, Tag("graded")], Discriminator(_kind_name)]


def target_of(name: str, grades: list[str] | None) -> Target:
    """Return grades if there are any, and else a number."""
    return Grades(name=name, grades=grades) if grades else Number(name=name)


def own_names(values: list[float]) -> dict[float, str]:
    """Name grades by their own numbers."""
    return {value: text(value) or "" for value in values}


def numerals(count: int) -> list[str]:
    """Name up to 20 grades I, II, III and so on."""
    units = ["", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX"]
    return ["X" * (number // 10) + units[number % 10] for number in range(1, count + 1)]
