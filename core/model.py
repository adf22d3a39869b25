"""A trained model: plain JSON that scores rows by column name."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, SerializeAsAny, ValidationError, ValidationInfo, field_validator

from riskmill.core import methods
from riskmill.core.encoding import Encoder, Target
from riskmill.core.errors import InputError, invalid
from riskmill.core.methods import Predictor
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
        X = self.encoder.encode(frame)
        rows = self._score(frame, X).to_dict("records")
        reasons = self.predictor.explain(X, self.encoder, self.target)
        return [
            Prediction(**row | own | {"drivers": drivers, "flags": row["flags"].splitlines()})
            for row, own, drivers in zip(rows, reasons, self._drivers(X), strict=True)
        ]

    def _score(self, frame: pd.DataFrame, X: np.ndarray) -> pd.DataFrame:
        scores = self.predictor.score(X)
        columns: dict[str, Any] = {"prediction": scores.prediction}
        if self.target.grades and scores.probabilities is not None:
            columns["grade"] = np.array(self.target.grades, object)[scores.probabilities.argmax(axis=1)]
        if scores.low is not None:
            columns |= {"low": scores.low, "high": scores.high}
        return pd.DataFrame(columns | {"flags": self._flags(frame, X)}, index=frame.index)

    def _flags(self, frame: pd.DataFrame, X: np.ndarray) -> np.ndarray:
        flags = np.full(len(X), "", object)
        for indicator, name, values in zip(self.encoder.indicators, self.encoder.columns_in(frame), X.T, strict=True):
            unknown = np.isnan(values)
            blank = gaps(frame[name]) if unknown.any() else unknown
            outside = (values < indicator.low) | (values > indicator.high)
            for rows, words in (
                (blank, "is missing"),
                (unknown & ~blank, "has a category not seen in training"),
                (outside, "is outside the training range"),
            ):
                if rows.any():
                    before = flags[rows]
                    flags[rows] = np.where(before == "", before, before + "\n") + f"{indicator.name} {words}"
        return flags

    def _drivers(self, X: np.ndarray) -> Sequence[list[Driver]]:
        indicators = self.encoder.indicators
        actual = self.predictor.score(X).prediction
        effects = np.zeros(X.shape)
        for column, indicator in enumerate(indicators):
            typical = X.copy()
            typical[~np.isnan(X[:, column]), column] = indicator.typical
            effects[:, column] = actual - self.predictor.score(typical).prediction
        strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :MOST_DRIVERS]
        return [
            [Driver(indicator=indicators[column].name, effect=row[column]) for column in order if row[column]]
            for row, order in zip(effects, strongest, strict=True)
        ]
