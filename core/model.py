"""A trained model: plain JSON that scores rows by column name."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import (
    BaseModel,
    Field,
    SerializeAsAny,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from riskmill.core import methods
from riskmill.core.drift import drift_notices
from riskmill.core.encoding import Encoder, Target, plain_numbers
from riskmill.core.errors import InputError, invalid, plain_interruptions
from riskmill.core.methods import Predictor, Scores
from riskmill.core.tables import Table
from riskmill.core.tables.values import gaps
from riskmill.core.trust import Trust

MOST_DRIVERS = 3
_APART = "; "


class Driver(BaseModel):
    """An indicator, and how far it moves the prediction from what a typical value of it would give."""

    indicator: str
    effect: float


class Prediction(BaseModel, extra="allow"):
    """One scored row. A method may add figures and explanations of its own."""

    prediction: float
    grade: str | None = None
    plausible: list[str] | None = Field(None, description="Grades that hold the true one 9 times in 10.")
    low: float | None = Field(None, description="With `high`, an interval that holds the true value 9 times in 10.")
    high: float | None = None
    drivers: list[Driver]
    flags: list[str]


class Model(BaseModel):
    """A model with its own encoding, so that a row scores the same alone as in any batch."""

    format: Literal[1] = 1
    method: str
    target: Target
    encoder: Encoder
    predictor: SerializeAsAny[Predictor]
    learned: bool = Field(True, description="False if it was not fitted to rows, so that their range means nothing.")
    trust: Trust | None = None

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_method(cls, value: Any, info: ValidationInfo) -> Predictor:
        method = methods.find(info.data.get("method", ""), references=True)
        if method.predictor is Predictor:
            raise ValueError(f"'method' must be the one that {method.name} chose, as it has no model of its own")
        return method.predictor.model_validate(value)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        try:
            self.predictor.check_against(self.encoder, self.target)
        except ValueError as error:
            raise ValueError(f"predictor: {error}") from None
        return self

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read a `model.json`."""
        return cls.parse(Path(path).read_bytes())

    @classmethod
    def parse(cls, content: bytes) -> "Model":
        """Read a `model.json` that may have been damaged or edited."""
        try:
            return cls.model_validate_json(content)
        except ValidationError as error:
            raise InputError(f"This is not a model.json of this release: {invalid(error)}", "model") from None

    def predict(self, frame: pd.DataFrame, drivers: bool = True) -> pd.DataFrame:
        """Score rows: `prediction`, then grade, interval and the method's own figures, `drivers` and `flags`."""
        X = self.encoder.encode(frame)
        scores = self.predictor.finite_scores(X, frame.index)
        columns = self._columns(scores)
        if (plausible := self._plausible(scores)) is not None:
            columns["plausible"] = _joined(zip(self.target.grades or (), plausible.T, strict=True), len(X))
        if drivers:
            columns["drivers"] = self._drivers_in_words(X)
        return pd.DataFrame(columns | {"flags": _joined(self._flags(frame, X, scores), len(X))}, index=frame.index)

    def rows_of(self, table: Table) -> pd.DataFrame:
        """Return a table's rows, unless a column that the model needs is absent or has a bad cell."""
        used = zip(self.encoder.indicators, self.encoder.columns_in(table.frame), strict=True)
        return table.checked(name for indicator, name in used if indicator.categories is None)

    def annotate(self, table: Table, rows: Any = slice(None), drivers: bool = True) -> pd.DataFrame:
        """Return a table's rows with their results beside them; a column of the same name is kept, renamed."""
        frame = self.rows_of(table).iloc[rows]
        scored = self.predict(frame, drivers)
        return pd.concat([frame.rename(columns={name: f"{name} (input)" for name in scored}), scored], axis=1)

    def explain(self, frame: pd.DataFrame) -> list[Prediction]:
        """Score rows and give the reasons for each."""
        X, names = self._readings(frame), [indicator.name for indicator in self.encoder.indicators]
        scores = self.predictor.finite_scores(X, frame.index)
        columns = {name: values.tolist() for name, values in self._columns(scores).items()}
        if (plausible := self._plausible(scores)) is not None:
            columns["plausible"] = [np.array(self.target.grades)[row].tolist() for row in plausible]
        columns["drivers"] = [
            [Driver(indicator=names[column], effect=effect) for column, effect in zip(*row, strict=True) if effect]
            for row in zip(*self._drivers(X), strict=True)
        ]
        flags = [(words, rows) for words, rows in self._flags(frame, plain_numbers(X), scores) if rows.any()]
        columns["flags"] = [[words for words, rows in flags if rows[row]] for row in range(len(X))]
        reasons = self.predictor.explain(X, self.encoder, self.target)
        return [
            Prediction(**{name: values[row] for name, values in columns.items()}, **own)
            for row, own in enumerate(reasons)
        ]

    def drift(self, frame: pd.DataFrame) -> list[str]:
        """Say so if a batch of rows differs from the training table."""
        return (
            drift_notices(self.encoder, plain_numbers(self._readings(frame))) if self.learned and len(frame) > 1 else []
        )

    def _readings(self, frame: pd.DataFrame) -> np.ndarray:
        """Encode rows, passing uncertain readings through to a predictor that takes them."""
        if not self.predictor.reads_beliefs or object not in frame.dtypes.tolist():
            return self.encoder.encode(frame)
        cells = frame[self.encoder.columns_in(frame)]
        uncertain = cells.map(lambda cell: isinstance(cell, Mapping))
        return np.where(uncertain, cells.to_numpy(object), self.encoder.encode(cells.mask(uncertain)))

    def _columns(self, scores: Scores) -> dict[str, Any]:
        columns: dict[str, Any] = {"prediction": scores.prediction}
        if self.target.grades and scores.grade is not None:
            columns["grade"] = np.array(self.target.grades, object)[scores.grade]
        if scores.score is not None:
            columns["score"] = scores.score
        margin = self.trust.margin if self.trust and not self.target.grades else None
        if margin is not None or scores.interval:
            low, high = scores.interval or (scores.prediction, scores.prediction)
            columns |= {"low": low - (margin or 0), "high": high + (margin or 0)}
        for name in columns.keys() & {"prediction", "low", "high"}:
            columns[name] = self.target.shown(columns[name])
        return columns | dict(scores.columns)

    def _plausible(self, scores: Scores) -> np.ndarray | None:
        """Mark (rows, grades). The predicted grade always is plausible."""
        if not self.trust or self.trust.strangeness is None or not self.target.grades or scores.grade is None:
            return None
        grades = len(self.target.grades)
        return (scores.strangeness(grades) <= self.trust.strangeness) | (np.arange(grades) == scores.grade[:, None])

    def _flags(self, frame: pd.DataFrame, X: np.ndarray, scores: Scores) -> Iterator[tuple[str, np.ndarray]]:
        for column, name in enumerate(self.encoder.columns_in(frame)):
            indicator, values = self.encoder.indicators[column], X[:, column]
            if (unknown := np.isnan(values)).any():
                blank = gaps(frame[name])
                yield f"{indicator.name} is missing", blank
                fault = "has a category not seen in training" if indicator.categories else "is uncertain"
                yield f"{indicator.name} {fault}", unknown & ~blank
            outside = ((values < indicator.low) | (values > indicator.high)) & self.learned
            yield f"{indicator.name} is outside the training range", outside
            if scores.beyond is not None:
                yield f"{indicator.name} is beyond the model's range", scores.beyond[:, column] & ~outside
        yield from scores.flags.items()

    def _drivers(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's strongest indicators and their effects, which are 0 where negligible or not finite."""
        with np.errstate(all="ignore"), plain_interruptions():
            effects = self.predictor.effects(X, self.encoder.typical)
        effects[~np.isfinite(effects)] = 0
        strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
        effects = np.take_along_axis(effects, strongest, axis=1)
        return strongest, np.where(np.abs(effects) > np.maximum(0.02 * np.abs(effects[:, :1]), 1e-12), effects, 0)

    def _drivers_in_words(self, X: np.ndarray) -> np.ndarray:
        """Say which indicators raise and lower each prediction, the strongest first. Each wording is made once."""
        words = ["", *(f"{each.name} {sign}" for each in self.encoder.indicators for sign in ("(−)", "(+)"))]
        strongest, effects = self._drivers(X)
        shape = (len(words),) * effects.shape[1]
        codes, distinct = pd.factorize(
            np.ravel_multi_index(tuple(((2 * strongest + 1 + (effects > 0)) * (effects != 0)).T), shape)
        )
        phrases = [
            _APART.join(words[word] for word in row if word)
            for row in zip(*np.unravel_index(distinct, shape), strict=True)
        ]
        return np.array(phrases, object)[codes]


def _joined(marks: Any, rows: int) -> np.ndarray:
    """Join, for each row, the words whose mask marks it."""
    texts = np.full(rows, "", object)
    for words, marked in marks:
        if marked.any():
            texts[marked] = np.where(texts[marked] == "", "", texts[marked] + _APART) + words
    return texts
