"""How a column's cells become numbers. Tables, files to score, typed rows and JSON all take this road."""

import re
from collections.abc import Collection, Set
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say, sentences
from riskmill.core.tables import nines
from riskmill.core.tables.column_text import ColumnText
from riskmill.core.tables.grid import text
from riskmill.core.tables.values import Codes, Decimal, not_a_number, place, plain, spelling, too_large

_SHARES = ("%", "‰")
_LARGEST_SHARE = 5
"""Bare numbers that run beyond this were not written as shares of 1."""

_BOUND = re.compile(r"(?P<side>[<>≤≥≦≧]|小于|大于|低于|高于)=?\s*(?P<number>.+)")
_UNDETECTED = re.compile(r"n\.?d|b\.?d\.?l|not detected|未检出|(< ?|低于)(lo[dq]|m?dl|检出限)")


class Notation(BaseModel, frozen=True, allow_inf_nan=False):
    """How one column was written. A model keeps it, so that later cells mean what the first ones did."""

    missing: list[str] = Field([], description="Words and codes for no value, beyond the usual ones.")
    unit: str | None = Field(None, description="What its numbers carried, if anything; null if that is not known.")
    decimal: Decimal | None = Field(None, description="The decimal mark, if a cell such as 1,234 needs it.")
    span: tuple[float, float] | None = Field(None, description="The range of its numbers.")
    labels: dict[str, str] = Field({}, description="The category that each code stands for.")

    def corrected(self, missing: Collection[str], not_missing: Collection[str]) -> Self:
        """Add what is known of one file: more missing codes, and codes that are values in it."""
        if not missing and not not_missing:
            return self
        values = Codes(not_missing)
        codes = [code for code in dict.fromkeys([*self.missing, *missing]) if code not in values]
        ends = [*(self.span or ()), *values.numbers]
        return self.model_copy(update={"missing": codes, "span": self.span and (min(ends), max(ends))})

    def numbers_of(self, column: pd.Series) -> np.ndarray:
        """Read a column that came from a program, naming the first cell that is neither a number nor a gap."""
        if not pd.api.types.is_numeric_dtype(column):
            return self.numbers(ColumnText.of_values(column, self.missing), column.index, str(column.name))
        numbers = self._without_nines(Codes(self.missing).blanked(column.to_numpy(float, na_value=np.nan)))
        self._refuse_lacking_unit(numbers, column)
        _refuse_bad_cells(numbers, column)
        return numbers

    def numbers(self, cells: ColumnText, index: pd.Index, name: str, marks: Set[Decimal] = frozenset()) -> np.ndarray:
        """Read a column of a file whose other cells prove the decimal `marks`."""
        is_plain = cells.all_sound and not cells.counts and "," not in (*marks, self.decimal)
        if is_plain and self.unit not in _SHARES:
            return self._without_nines(cells.bare)

        column = cells.written(index, name)
        unit = self._unit_of(cells, column)
        numbers = self._without_nines(self._values(cells, unit, marks))
        stated = self.model_copy(update={"unit": unit})
        stated._refuse_lacking_unit(np.where(np.isnan(numbers), np.nan, cells.bare), column)
        _refuse_bad_cells(numbers, column)
        return numbers

    @property
    def _largest(self) -> float:
        return max(map(abs, self.span or (0,)))

    def _without_nines(self, numbers: np.ndarray) -> np.ndarray:
        codes = nines.beyond(self.span, numbers) if self.span else []
        return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers

    def _unit_of(self, cells: ColumnText, column: pd.Series) -> str:
        """Return the unit that the cells may carry: the known one, or else their own."""
        own = cells.usual_unit
        if own == "l" and self.unit == "":  # 0.01L is a detection limit, even with no bare number beside it.
            return ""
        largest_share = 1 if own in plain(str(column.name)) else _LARGEST_SHARE  # As under 不良率(%)
        if own in _SHARES and self.unit == "" and self._largest > largest_share:
            cell = next(cell for cell, spelled in cells.spellings.items() if spelled.unit == own)
            raise _fault(
                say(
                    "'{cell}' has a {unit}, but the model learned from bare numbers up to {largest:g}. Remove it.",
                    cell=cell,
                    unit=own,
                    largest=self._largest,
                ),
                column,
                (column == cell).to_numpy(),
            )
        return self.unit or own

    def _values(self, cells: ColumnText, unit: str, table_marks: Set[Decimal]) -> np.ndarray:
        """Return each cell's value, and infinity for a bad one."""
        proved = cells.decimal_marks() or table_marks
        if self.decimal and len(proved) > 1:  # A file that shows both marks proves neither.
            proved = frozenset()
        decimal = decimal_mark(cells, proved) if proved or not self.decimal else self.decimal
        numbers = cells.by_cell({cell: _value(cell, unit, decimal) for cell in cells.counts})
        if decimal == "," and (proved or self._largest >= 1000):
            grouped = cells.may_be_grouped()
            numbers[grouped] = np.round(numbers[grouped] * 1000)
        return numbers

    def _refuse_lacking_unit(self, bare: np.ndarray, column: pd.Series) -> None:
        """Refuse a bare number that may be in another unit than the column's: 12 among shares such as 15%."""
        if self.unit in _SHARES:
            lacking = np.abs(bare) > max(1, 2 * self._largest)
        elif self.unit and not self.span:
            lacking = np.abs(bare) > 0
        else:
            return
        if lacking.any():
            cell = text(column.iloc[int(lacking.argmax())])
            words = say("'{cell}' lacks the {unit} of the other cells. Add it.", cell=cell, unit=self.unit)
            raise _fault(words, column, lacking)


def decimal_mark(cells: ColumnText, proved: Set[Decimal]) -> Decimal | None:
    """Return the mark to read by, or None if 1,234 is in doubt. With no proof, it is a thousand only beside 950."""
    if len(proved) == 1:
        return next(iter(proved))
    return "." if cells.bare_count and not cells.decimal_marks() else None


def is_detection_limit(cell: str, unit: str) -> bool:
    """Say whether a cell is such as <0.01, >50, 0.01L or 未检出."""
    return _limit(cell, unit) is not None


def _limit(cell: str, unit: str) -> tuple[str, bool] | None:
    """Return the limit that a cell states, and whether the value lies below it."""
    folded = plain(cell)
    if _UNDETECTED.fullmatch(folded):
        return "0", True
    if (bound := _BOUND.fullmatch(folded)) and spelling(bound["number"]):
        return bound["number"], bound["side"] in ("<", "≤", "≦", "小于", "低于")
    if unit != "l" and (spelled := spelling(cell)) and spelled.unit == "l":
        return folded.removesuffix("l"), True
    return None


def _value(cell: str, unit: str, decimal: Decimal | None) -> float:
    limit = _limit(cell, unit)
    number, is_below = limit or (cell, False)
    spelled = spelling(number)
    if spelled is None:
        return np.nan if plain(cell) == "none" else np.inf
    in_doubt = decimal is None and spelled.decimal is None and "," in plain(number)
    value = spelled.value(decimal or ".")
    if in_doubt or spelled.unit not in (unit, ""):
        return np.inf
    return value / 2 if is_below and value > 0 else value


def _refuse_bad_cells(numbers: np.ndarray, column: pd.Series) -> None:
    if (bad := too_large(numbers)).any():
        others = say("{count} cells of this column are like it.", count=int(bad.sum())) if bad.sum() > 1 else None
        raise InputError(sentences(not_a_number(column, int(bad.argmax())).message, others), "rows")


def _fault(words: str, column: pd.Series, at_fault: np.ndarray) -> InputError:
    return InputError(say("{place}: {fault}", place=place(column, int(at_fault.argmax())), fault=words), "rows")
