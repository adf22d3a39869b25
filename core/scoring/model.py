"""A trained model: plain JSON that scores rows by column name."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, TypeAlias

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
from riskmill.core.data.encoder import Encoder, plain_numbers
from riskmill.core.data.targets import StoredTarget
from riskmill.core.errors import InputError, invalid, plain_interruptions
from riskmill.core.evaluation.conformal import Trust
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import Predictor, Scores
from riskmill.core.result.messages import Words, say
from riskmill.core.scoring import marks
from riskmill.core.scoring.drift import drift_notices
from riskmill.core.scoring.drivers import Driver, Drivers
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table

Scorable: TypeAlias = pd.DataFrame | Table | Rows


class Prediction(BaseModel, extra="allow"):
    """One scored row. A method may add figures and explanations of its own."""

    prediction: float
    grade: str | None = None
    plausible: list[str] | None = Field(None, description="Grades that hold the true one 9 times in 10.")
    low: float | None = Field(None, description="With `high`, an interval that holds the true value 9 times in 10.")
    high: float | None = None
    drivers: list[Driver]
    flags: list[Words]


class Model(BaseModel):
    """A model with its own encoding, so that a row scores the same alone as in any batch."""

    format: Literal[1] = 1
    method: str
    target: StoredTarget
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
            raise InputError(
                say("This is not a model.json of this release: {fault}", fault=invalid(error).message), "model"
            ) from None

    def read(self, rows: Scorable, allow_absent: bool = False) -> Rows:
        """Read rows as the training table was read. With `allow_absent`, a column that they lack counts as blank."""
        if isinstance(rows, Table):
            return Rows.of_table(self.encoder, rows, allow_absent)
        return rows if isinstance(rows, Rows) else Rows.of_frame(self.encoder, rows, allow_absent)

    def predict(self, rows: Scorable, drivers: bool = True, allow_absent: bool = False) -> pd.DataFrame:
        """Score rows: `prediction`, then grade, interval and the method's own figures, `drivers` and `flags`."""
        frame = self.read(rows, allow_absent).frame
        X = self.encoder.encode(frame)
        scores = self.predictor.finite_scores(X, frame.index)
        columns = self._columns(scores)
        if (plausible := kind_of(self.target).plausible(scores, self.trust)) is not None:
            columns["plausible"] = marks.in_words(plausible.items(), len(X))
        if drivers:
            columns["drivers"] = self._drivers(X, scores).in_words()
        flags = marks.in_words(self._flags(frame, X, scores), len(X))
        # As objects, since pandas would otherwise turn the messages into plain English.
        return pd.DataFrame(columns, index=frame.index).assign(flags=pd.Series(flags, frame.index, dtype=object))

    def annotate(self, table: Table, rows: Rows | None = None) -> pd.DataFrame:
        """Return a table with its results beside it. `rows` are its rows, if they have been read already.

        Numbers that the model used are shown as it read them, and all else as written. A column that has the name
        of a result is renamed.
        """
        rows = rows or self.read(table)
        numbers = [each.name for each in self.encoder.indicators if each.categories is None]
        used = {rows.sources[name]: rows.frame[name] for name in numbers if name in rows.sources}
        given = pd.DataFrame({name: used[name] if name in used else table.written(name) for name in table.cells})
        scored = self.predict(rows)
        return pd.concat([given.rename(columns={name: f"{name} (input)" for name in scored}), scored], axis=1)

    def explain(self, rows: Scorable, allow_absent: bool = False) -> list[Prediction]:
        """Score rows and give the reasons for each."""
        frame = self.read(rows, allow_absent).frame
        X = self._readings(frame)
        scores = self.predictor.finite_scores(X, frame.index)
        columns = {str(name): values.tolist() for name, values in self._columns(scores).items()}
        if (plausible := kind_of(self.target).plausible(scores, self.trust)) is not None:
            columns["plausible"] = marks.by_row(plausible.items(), len(X))
        columns["drivers"] = self._drivers(X, scores).by_row()
        columns["flags"] = marks.by_row(self._flags(frame, plain_numbers(X), scores), len(X))
        reasons = self.predictor.explain(X, self.encoder, self.target)
        return [
            Prediction(**{name: values[row] for name, values in columns.items()}, **own)
            for row, own in enumerate(reasons)
        ]

    def drift(self, rows: Scorable) -> list[str]:
        """Say so if a batch of rows differs from the training table."""
        frame = self.read(rows).frame
        if not self.learned or len(frame) < 2:
            return []
        return drift_notices(self.encoder, plain_numbers(self._readings(frame)))

    def notices(self, rows: Rows) -> list[str]:
        """Return all that should be known of a batch before its answers are used."""
        return rows.notices + self.drift(rows)

    def _readings(self, frame: pd.DataFrame) -> np.ndarray:
        """Encode rows, passing uncertain readings through to a predictor that takes them."""
        if not self.predictor.reads_beliefs or object not in frame.dtypes.tolist():
            return self.encoder.encode(frame)
        cells = frame.astype(object)
        uncertain = cells.map(lambda cell: isinstance(cell, Mapping))
        return np.where(uncertain, cells.to_numpy(), self.encoder.encode(cells.mask(uncertain)))

    def _columns(self, scores: Scores) -> dict[str, Any]:
        return kind_of(self.target).columns(scores, self.trust) | dict(scores.columns)

    def _flags(self, frame: pd.DataFrame, X: np.ndarray, scores: Scores) -> Iterator[marks.Mark]:
        return marks.flags(self.encoder, frame, X, scores, self.learned)

    def _drivers(self, X: np.ndarray, scores: Scores) -> Drivers:
        with np.errstate(all="ignore"), plain_interruptions():
            effects = self.target.shown_effects(scores.risk, self.predictor.effects(X, self.encoder.typical))
        return Drivers.among(effects, self.encoder.names)
