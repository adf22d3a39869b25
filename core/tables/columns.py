"""Typing one column of text: numbers, grades, categories, dates or free text."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from riskmill.core.errors import InputError
from riskmill.core.result.messages import counted, listing, say
from riskmill.core.tables import codes, grades, nines, words
from riskmill.core.tables.column_text import SAMPLE, ColumnText
from riskmill.core.tables.grid import Declared, text
from riskmill.core.tables.notation import Notation, decimal_mark, is_detection_limit
from riskmill.core.tables.table import Column, Reading
from riskmill.core.tables.values import Codes, Decimal, category_codes, place, plain

MOST_CATEGORIES = 200
_FEW = 20


@dataclass
class Typed:
    """A column's description, its values, how they were written, and notes on how they were read."""

    column: Column
    values: pd.Series
    notation: Notation
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Typer:
    """Types a table's columns. `marks` are the decimal marks that the whole table proves, or the one given."""

    index: pd.Index
    marks: set[Decimal]
    reading: Reading

    def type(self, name: str, cells: ColumnText, declared: Declared) -> Typed:
        order = self.reading.grades.get(name)
        gaps = len(cells) - cells.bare_count - sum(cells.counts.values())
        notation = Notation(missing=cells.missing.written, labels=declared.labels)
        column = Column(name=name, kind="number", missing=gaps)
        if gaps == len(cells):
            column.kind = "empty"
            return Typed(column, self._series(name, cells.bare), notation)
        if order is None and _mostly_dates(cells):
            column.kind = "date"
            return Typed(column, cells.written(self.index, name), notation)

        is_coded = codes.holds_codes(cells)
        if order is None and not is_coded and _mostly_numbers(cells):
            return self._numbers(column, cells, notation)
        values = self._categories(column, cells, order, declared, is_coded)
        if is_coded and column.kind == "text" and self.reading.roles.get(name) == "indicator":
            return self._numbers(Column(name=name, kind="number"), cells, notation)
        return Typed(column, values, notation)

    def _series(self, name: str, values: object) -> pd.Series:
        return pd.Series(values, self.index, name=name, copy=False)

    def _numbers(self, column: Column, cells: ColumnText, notation: Notation) -> Typed:
        """Read the numbers. If any cell is bad or in doubt, record that and keep the column as text."""
        try:
            numbers = notation.numbers(cells, self.index, column.name, self.marks)
        except InputError as error:
            column.problem = error.message
            return Typed(column, cells.written(self.index, column.name), notation)

        notes = _notes_on_limits(column.name, cells)
        span = _span(numbers)
        found = nines.unannounced(numbers, span) if span else []
        if unannounced := [code for code in found if code not in Codes(self.reading.not_missing).numbers]:
            is_code = np.isin(numbers, unannounced)
            notes.append(_note_on_codes(column.name, unannounced, int(is_code.sum())))
            numbers = np.where(is_code, np.nan, numbers)
            span = _span(numbers)
        if unannounced or not cells.all_sound:
            column.missing = int(np.isnan(numbers).sum())
        notation = Notation(
            missing=[*notation.missing, *(text(code) or "" for code in unannounced)],
            unit=cells.usual_unit,
            decimal=self._decimal_to_remember(cells),
            span=span,
        )
        return Typed(column, self._series(column.name, numbers), notation, notes)

    def _decimal_to_remember(self, cells: ColumnText) -> Decimal | None:
        """Return the decimal mark, unless the table has no comma to show what one would mean."""
        if "," in self.marks or any("," in plain(cell) for cell in cells.spellings):
            return decimal_mark(cells, cells.decimal_marks() or self.marks)
        return self.reading.decimal

    def _categories(
        self, column: Column, cells: ColumnText, order: list[str] | None, declared: Declared, is_coded: bool
    ) -> pd.Series:
        written = cells.written(self.index, column.name)
        if order is None and len(cells.counts) + is_coded * len(cells.distinct_bare) > MOST_CATEGORIES:
            column.kind = "text"
            return written
        counts = Counter({cell: n for cell, n in written.value_counts().sort_index().items() if not cells.is_gap(cell)})
        may_be_value = "NA" in cells.others and "NA" not in cells.missing
        if may_be_value and ("NA" in order if order else _names_regions(column.name, counts)):
            counts["NA"] = pc.sum(pc.equal(cells.text, "NA")).as_py()
        found = _distinct_categories(counts)
        if order is not None:
            _check_given_order(column.name, order, found)
        elif not is_coded or max(map(len, found)) <= 2:  # 01 to 12 count; 007 only names.
            order = _found_order(column, found, declared)
        if order is None and not is_coded:
            column.problem = _misspelt_grade(written, found, counts)
        if order is None and len(found) > max(1, 0.8 * counts.total()):
            column.kind = "text"
            return written
        column.kind, column.categories = "category" if order is None else "grade", order or found
        column.missing = len(cells) - counts.total()
        positions = category_codes(written.where(written.isin(list(counts))), column.categories)
        values = pd.Categorical.from_codes(
            np.nan_to_num(positions, nan=-1).astype(int), column.categories, order is not None
        )
        return self._series(column.name, values)


def _mostly_dates(cells: ColumnText) -> bool:
    sample = [plain(cell) for cell, _ in zip(cells.counts, range(SAMPLE), strict=False)]
    return 2 * sum(bool(words.DATE.fullmatch(cell)) for cell in sample) > len(sample) + cells.bare_count


def _mostly_numbers(cells: ColumnText) -> bool:
    """Say whether numbers outweigh words, in rows or in variety."""
    if not cells.counts:
        return True
    unit = cells.usual_unit
    alike = [cell for cell, spelled in cells.spellings.items() if spelled.unit in (unit, "", "%")]
    if not cells.bare_count and unit and _are_names(cells, alike):
        return False
    numbers = cells.bare_count + sum(cells.counts[cell] for cell in alike)
    if not numbers:
        return False
    others = cells.counts.keys() - set(alike)
    if all(is_detection_limit(cell, unit) for cell in others):
        return True
    if 2 * numbers >= cells.bare_count + sum(cells.counts.values()):
        return True
    return len(cells.distinct_bare) + len(alike) > 2 * len(others)


def _are_names(cells: ColumnText, alike: list[str]) -> bool:
    """Tell names that start with a digit, such as 1级, 3PL or 4WD, from numbers with a unit."""
    if words.NAMING_UNIT.fullmatch(cells.usual_unit):
        return True
    if len(cells.counts) > _FEW:
        return False
    are_grades = len(grades.known(cells.counts)) == len(cells.counts)
    beside_words = len(alike) < len(cells.counts)
    return are_grades or (len(alike) <= 2 and (beside_words or not words.UNIT.fullmatch(cells.usual_unit)))


def _span(numbers: np.ndarray) -> tuple[float, float] | None:
    low, high = float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))
    return None if np.isnan(low) else (low, high)


def _notes_on_limits(name: str, cells: ColumnText) -> list[str]:
    limits = {cell: count for cell, count in cells.counts.items() if is_detection_limit(cell, cells.usual_unit)}
    if not limits:
        return []
    note = say(
        "In '{name}', {cells} are detection limits ({count:,} in all). A cell below a limit was read as half of it, "
        "one above as the limit, and one not detected as 0.",
        name=name,
        cells=listing(limits, 4),
        count=sum(limits.values()),
    )
    return [note]


def _note_on_codes(name: str, found: list[float], count: int) -> str:
    return counted(
        "In '{name}', {codes} was read as missing in {count:,} cell. If it is a value, list it as not missing.",
        "In '{name}', {codes} was read as missing in {count:,} cells. If it is a value, list it as not missing.",
        count,
        name=name,
        codes=listing(map(text, found)),
    )


def _names_regions(name: str, others: Counter[str]) -> bool:
    """Say whether NA is North America or Namibia, as it is among other codes for regions."""
    are_codes = bool(others) and all(cell.isupper() and len(cell) <= 5 for cell in others)
    return are_codes and bool(words.REGION.fullmatch(plain(name)) or others.keys() & words.REGION_CODES)


def _distinct_categories(counts: Counter[str]) -> list[str]:
    """Sort the categories, so that the order of the rows means nothing.

    Spellings that differ only in case or width are one category, except in short codes such as Aa and AA.
    """
    usual = {plain(cell): cell for cell, _ in reversed(counts.most_common())}
    graded = set(grades.known(usual.values()))
    return sorted({usual[plain(cell)] if len(cell) > 3 or usual[plain(cell)] in graded else cell for cell in counts})


def _found_order(column: Column, found: list[str], declared: Declared) -> list[str] | None:
    natural = grades.natural_order(found, graded=bool(words.GRADED.fullmatch(plain(column.name))))
    if natural:
        column.ambiguous = natural.ambiguous
        return natural.grades
    labels = [label for label in dict.fromkeys(declared.labels.values()) if label in found]
    return labels if declared.ordered and len(labels) == len(found) else None


def _check_given_order(name: str, order: list[str], found: list[str]) -> None:
    if len(set(order)) < len(order):
        raise InputError(say("The grades of '{name}' are given with one of them twice.", name=name), "grades")
    unlisted = np.array(found)[np.isnan(category_codes(pd.Series(found), order))]
    if len(unlisted):
        fault = say("The order given for '{name}' leaves out {grades}. Add it.", name=name, grades=listing(unlisted))
        raise InputError(fault, "grades")


def _misspelt_grade(written: pd.Series, found: list[str], counts: Counter[str]) -> str | None:
    known = grades.known(found)
    strays = [cell for cell in found if cell not in known]
    if len(known) < 2 or not 0 < sum(counts[cell] for cell in strays) <= 0.1 * counts.total():
        return None
    position = int(written.isin(strays).to_numpy().argmax())
    order = grades.natural_order(known)
    return say(
        "{place}: '{cell}' is not one of the grades {grades}. Correct the cell, or give the order of all the grades.",
        place=place(written, position),
        cell=written.iloc[position],
        grades=listing(order.grades if order else known),
    )
