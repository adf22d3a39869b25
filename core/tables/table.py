"""A table as it was read, and the choices that steer the reading."""

import codecs
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd
from pydantic import BaseModel, Field, field_validator

from riskmill.core.errors import InputError, unknown
from riskmill.core.result.messages import Words, say
from riskmill.core.tables.grid import text
from riskmill.core.tables.notes import Note, Subject

Kind = Literal["number", "grade", "category", "text", "date", "empty"]
Role = Literal["indicator", "label", "ignore"]


class Reading(BaseModel, extra="forbid", coerce_numbers_to_str=True):
    """Corrections to the way a file is read. Whatever is left out is found from the file."""

    sheet: str | None = Field(None, description="A workbook's sheet, or the variables of a .mat file.")
    header_rows: list[int] | None = Field(
        None, max_length=5, description="The rows that hold the column names, such as 4 or 2, 3; or none."
    )
    transpose: bool | None = Field(None, description="Whether the indicators are in rows and the cases in columns.")
    encoding: str | None = Field(None, description="The encoding of a text file, such as gbk.")
    delimiter: Literal[",", ";", "|", "tab", "space"] | None = Field(None, description="What separates the cells.")
    decimal: Literal[".", ","] | None = Field(None, description="The decimal mark, where 1,234 could be either.")
    missing: list[str] = Field([], description="More words or codes that mean no value, such as -999.")
    roles: dict[str, Role] = Field({}, description="By column: indicator, label or ignore.")
    grades: dict[str, list[str]] = Field({}, description="By column: its grades from the safest to the riskiest.")

    @field_validator("header_rows", mode="before")
    @classmethod
    def _typed_rows(cls, value: Any) -> Any:
        if isinstance(value, str | int):
            value = re.split(r"[-,.\s]+", str(value).strip())
        return [] if value in (["none"], ["0"]) else value

    @field_validator("missing", mode="before")
    @classmethod
    def _typed_words(cls, value: Any) -> Any:
        return _typed_list(value)

    @field_validator("grades", mode="before")
    @classmethod
    def _typed_grades(cls, value: Any) -> Any:
        return {name: _typed_list(order) for name, order in value.items()} if isinstance(value, dict) else value

    @field_validator("delimiter", mode="before")
    @classmethod
    def _named_delimiter(cls, value: Any) -> Any:
        return {"\t": "tab", " ": "space"}.get(str(value), value)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf_8")  # Unlike the lookup, this refuses codecs such as base64.
            found = name and codecs.lookup(name).name.replace("-", "_").removesuffix("_sig")
        except (LookupError, UnicodeError):
            raise ValueError(say("'{name}' is not an encoding. Try utf-8, utf-16, gbk or cp1252", name=name)) from None
        return "gb18030" if found in ("gbk", "gb2312") else found


def _typed_list(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return [part.strip() for part in re.split("[,，、]| < ", str(value)) if part.strip()]
    return value


class Column(BaseModel):
    """What was found in one column."""

    name: str
    kind: Kind = Field(description="A grade is a category with an order.")
    role: Role = Field("indicator", description="A label travels with its row; it is not learned from.")
    missing: int = 0
    categories: list[str] | None = None
    problem: Words | None = Field(None, description="Why a job cannot use the column as it stands.")


class Preview(BaseModel):
    """How a file was read."""

    rows: int
    columns: list[Column]
    notes: list[Words] = Field(description="What was left out, and why.")
    reading: Reading = Field(description="The choices that were made, whether given or found.")
    sheets: list[str]
    head: list[list[float | str | None]] = Field(description="The first rows.")

    def glimpse(self, position: int) -> str:
        """Show a column's grades in order, its categories, or its first values."""
        column = self.columns[position]
        if column.categories:
            return (" < " if column.kind == "grade" else ", ").join(column.categories[:10])
        return ", ".join(text(row[position]) or "" for row in self.head[:5] if row[position] is not None)


@dataclass(frozen=True)
class Table:
    """Typed columns, indexed by each row's place in the file, with notes on what was left out.

    `reading` holds the choices that were made, whether given or found; `sheets` the ones there were.
    """

    frame: pd.DataFrame
    columns: list[Column]
    noted: list[Note]
    reading: Reading
    sheets: list[str]
    sha256: str

    @property
    def notes(self) -> list[str]:
        """The words of every note."""
        return [note.words for note in self.noted]

    @property
    def row_notes(self) -> list[str]:
        """The words of the notes on rows that were left out or are short."""
        return [note.words for note in self.noted if note.subject is Subject.ROWS]

    def preview(self) -> Preview:
        cells = self.frame.head(8).to_numpy(object, na_value=None).tolist()
        return Preview(
            rows=len(self.frame),
            columns=self.columns,
            notes=self.notes,
            reading=self.reading,
            sheets=self.sheets,
            head=cells,
        )

    def column(self, name: str, field: str | None = None) -> Column:
        """Find a column by name; an error blames the request's `field`."""
        if name not in self._by_name:
            raise unknown(say("column"), name, self.frame.columns, field)
        return self._by_name[name]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def checked(self, names: Iterable[str]) -> pd.DataFrame:
        """Return the frame, unless one of the named columns has a cell that could not be read."""
        wanted = set(names)
        for column in self.columns:
            if column.problem and column.name in wanted:
                raise InputError(column.problem, "file")
        return self.frame

    def usable(self, name: str, field: str | None = None) -> Column:
        """Find a column that a method can compute with."""
        column = self.column(name, field)
        if column.problem:
            raise InputError(column.problem, field)
        if column.kind in ("text", "date", "empty"):
            holds = {"text": say("free text"), "date": say("dates"), "empty": say("no values")}[column.kind]
            raise InputError(
                say("Column '{name}' holds {holds}. Choose a column of numbers or grades.", name=name, holds=holds),
                field,
            )
        return column
