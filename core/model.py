"""A trained model: plain JSON that scores rows by column name."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, SerializeAsAny, ValidationError, ValidationInfo, field_validator

from riskmill.core import methods
from riskmill.core.encoding import Encoder, Target
from riskmill.core.errors import InputError, invalid
from riskmill.core.methods import Predictor, Scores
from riskmill.core.tables import Table
from riskmill.core.tables.values import gaps

MOST_DRIVERS = 3


class Driver(BaseModel):
    """An indicator, and how far the prediction is from what its typical value would give."""

    indicator: str
    effect: float


class Prediction(BaseModel, extra="allow"):
    """One scored row. A method may add its own explanation."""

    prediction: float
    grade: str | None = None
    low: float | None = None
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
    cv_rmse: float | None = Field(None, description="Error on rows it did not see, if validated.")

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_method(cls, value: Any, info: ValidationInfo) -> Predictor:
        return methods.find(info.data.get("method", "")).predictor.model_validate(value)

    @classmethod
    def load(cls, path: str | Path) -> "Model":
        """Read a `model.json`."""
        try:
            return cls.model_validate_json(Path(path).read_bytes())
        except ValidationError as error:
            raise InputError(f"{path} is not a model.json of this release ({invalid(error)})") from None

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Score rows: `prediction`, then `grade`, `low` and `high` where they apply, and `flags`."""
        return self._score(frame, self.encoder.encode(frame))

    def annotate(self, table: Table) -> pd.DataFrame:
        """Return a table's rows with their results beside them; a column of the same name is kept, renamed."""
        used = zip(self.encoder.indicators, self.encoder.columns_in(table.frame), strict=True)
        frame = table.checked(name for indicator, name in used if indicator.categories is None)
        scored = self.predict(frame)
        kept = frame.rename(columns={name: f"{name} (input)" for name in scored})
        return pd.concat([kept, scored], axis=1)

    def explain(self, frame: pd.DataFrame) -> list[Prediction]:
        """Score rows and give the reasons for each."""
        X = self._readings(frame)
        rows = self._score(frame, X).to_dict("records")
        reasons = self.predictor.explain(X, self.encoder, self.target)
        return [
            Prediction(**row | own | {"drivers": drivers, "flags": row["flags"].splitlines()})
            for row, own, drivers in zip(rows, reasons, self._drivers(X), strict=True)
        ]

    def _readings(self, frame: pd.DataFrame) -> np.ndarray:
        """Encode rows, passing uncertain readings through to a predictor that takes them."""
        if not self.predictor.reads_beliefs or object not in frame.dtypes.tolist():
            return self.encoder.encode(frame)
        cells = frame[self.encoder.columns_in(frame)]
        uncertain = cells.map(lambda cell: isinstance(cell, Mapping))
        return np.where(uncertain, cells.to_numpy(object), self.encoder.encode(cells.mask(uncertain)))

    def _score(self, frame: pd.DataFrame, X: np.ndarray) -> pd.DataFrame:
        scores = self.predictor.score(X)
        columns: dict[str, Any] = {"prediction": scores.prediction}
        if self.target.grades and scores.probabilities is not None:
            columns["grade"] = np.array(self.target.grades, object)[scores.probabilities.argmax(axis=1)]
        if scores.low is not None:
            columns |= {"low": scores.low, "high": scores.high}
        flags = np.full(len(X), "", object)
        for words, rows in self._flags(frame, _numbers(X), scores):
            if rows.any():
                flags[rows] = np.where(flags[rows] == "", "", flags[rows] + "\n") + words
        return pd.DataFrame(columns | {"flags": flags}, index=frame.index)

    def _flags(self, frame: pd.DataFrame, X: np.ndarray, scores: Scores) -> Iterator[tuple[str, np.ndarray]]:
        for column, name in enumerate(self.encoder.columns_in(frame)):
            indicator, values = self.encoder.indicators[column], X[:, column]
            if (unknown := np.isnan(values)).any():
                blank = gaps(frame[name])
                yield f"{indicator.name} is missing", blank
                fault = "has a category not seen in training" if indicator.categories else "is uncertain"
                yield f"{indicator.name} {fault}", unknown & ~blank
            outside = (values < indicator.low) | (values > indicator.high)
            yield f"{indicator.name} is outside the training range", outside
            if scores.beyond is not None:
                yield f"{indicator.name} is beyond the model's range", scores.beyond[:, column] & ~outside
        yield from scores.flags.items()

    def _drivers(self, X: np.ndarray) -> Sequence[list[Driver]]:
        indicators = self.encoder.indicators
        actual = self.predictor.score(X).prediction
        effects = np.zeros(X.shape)
        for column, indicator in enumerate(indicators):
            typical = X.copy()
            typical[~np.isnan(_numbers(X[:, column])), column] = indicator.typical
            effects[:, column] = actual - self.predictor.score(typical).prediction
        strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
        return [
            [Driver(indicator=indicators[column].name, effect=row[column]) for column in order if row[column]]
            for row, order in zip(effects, strongest, strict=True)
        ]


def _numbers(X: np.ndarray) -> np.ndarray:
    """Replace uncertain readings by NaN."""
    if X.dtype != object:
        return X
    return np.array([np.nan if isinstance(cell, Mapping) else cell for cell in X.flat]).reshape(X.shape)
