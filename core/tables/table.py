"""A table as it was read, and the choices that steer the reading."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd
from pydantic import BaseModel, Field

from riskmill.core.errors import InputError, unknown

Kind = Literal["number", "grade", "category", "text", "date", "empty"]
Role = Literal["indicator", "label", "ignore"]


class Reading(BaseModel, extra="forbid", frozen=True):
    """Corrections to the way a file is read. Whatever is left out is found from the file."""


class Column(BaseModel):
    """What was found in one column."""

    name: str
    kind: Kind = Field(description="A grade is a category with an order.")
    role: Role = Field("indicator", description="A label travels with its row; it is not learned from.")
    missing: int = 0
    categories: list[str] | None = None
    problem: str | None = Field(None, description="Why a job cannot use the column as it stands.")


@dataclass(frozen=True)
class Table:
    """Typed columns, indexed by each row's place in the file, with notes on what was left out."""

    frame: pd.DataFrame
    columns: list[Column]
    notes: list[str]
    sha256: str

    def column(self, name: str, field: str | None = None) -> Column:
        """Find a column by name; an error blames the request's `field`."""
        for column in self.columns:
            if column.name == name:
                return column
        raise unknown("column", name, self.frame.columns, field)

    def usable(self, name: str, field: str | None = None) -> Column:
        """Find a column that a method can compute with."""
        column = self.column(name, field)
        if column.problem:
            raise InputError(column.problem, field)
        if column.kind in ("text", "date", "empty"):
            holds = {"text": "free text", "date": "dates", "empty": "no values"}[column.kind]
            raise InputError(f"Column '{name}' holds {holds}. Choose a column of numbers or grades.", field)
        return column
