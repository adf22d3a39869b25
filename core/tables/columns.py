"""Typing one column of text: numbers, grades, categories, dates or free text."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say, sentences
from riskmill.core.tables import grades, words
from riskmill.core.tables.limits import LARGEST_NUMBER
from riskmill.core.tables.table import Column
from riskmill.core.tables.values import (
    Decimal,
    Spelling,
    category_codes,
    huge_number_in,
    is_missing,
    not_a_number,
    place,
    plain,
    spelling,
    too_large,
)

MOST_CATEGORIES = 200
_SAMPLE = 300
_BARE = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?$"
_MAY_BE_HUGE = r"[eEdD]\+?\d\d|\d{40}"


class ColumnText:
    """One column's text. Bare numbers are read by Arrow; Python sees each other spelling once."""

    def __init__(self, text: pa.ChunkedArray, missing: list[str]) -> None:
        self.text = _without(text, missing) if missing else text
        try:
            self.bare, others = self.text.cast(pa.float64()).to_numpy(), None
        except pa.ArrowInvalid:
            is_bare = pc.match_substring_regex(self.text, _BARE)
            self.bare = pc.if_else(is_bare, self.text, None).cast(pa.float64()).to_numpy()
            others = pc.if_else(is_bare, None, self.text).combine_chunks().dictionary_encode()
        self.all_sound = bool(self.bare.min() >= -LARGEST_NUMBER and self.bare.max() <= LARGEST_NUMBER)
        self.bare_count = len(self.bare) if self.all_sound else int(np.count_nonzero(~np.isnan(self.bare)))
        self.codes = None if others is None else others.indices.fill_null(-1).to_numpy()
        self.others: list[str] = [] if others is None else others.dictionary.to_pylist()

    def __len__(self) -> int:
        return len(self.bare)

    @cached_property
    def counts(self) -> dict[str, int]:
        """How often each word or spelling occurs, bare numbers and gaps aside."""
        counts = np.bincount(self.codes + 1)[1:] if self.codes is not None else np.zeros(0)
        return {cell: int(count) for cell, count in zip(self.others, counts, strict=True) if not is_missing(cell)}

    @cached_property
    def spellings(self) -> dict[str, Spelling]:
        """The other spellings that are numbers. Text is recognised from a sample."""
        sample = [cell for cell, _ in zip(self.counts, range(_SAMPLE), strict=False)]
        if not any(map(spelling, sample)):
            return {}
        return {cell: spelled for cell in self.counts if (spelled := spelling(cell))}

    def decimal_marks(self) -> set[Decimal]:
        """Return the decimal marks that this column's first cells prove."""
        first = self.text[:_SAMPLE].drop_null().cast(pa.string()).to_pylist()
        sample = [*map(spelling, first), *self.spellings.values()]
        return {spelled.decimal for spelled in sample if spelled and spelled.decimal}

    def by_cell(self, values: dict[str, float]) -> np.ndarray:
        """Spread a value for each other spelling over the rows; bare numbers stay."""
        if self.codes is None:
            return self.bare
        spread = np.array([*(values.get(cell, np.nan) for cell in self.others), np.nan])[self.codes]
        return np.where(self.codes < 0, self.bare, spread)


def _without(text: pa.ChunkedArray, missing: list[str]) -> pa.ChunkedArray:
    """Blank the cells that are listed as missing. A huge number goes by value: 1.7e308 is also 1.7E+308."""
    if huge := {number for word in missing if (number := huge_number_in(word))}:
        candidates = text.filter(pc.match_substring_regex(text, _MAY_BE_HUGE)).unique().to_pylist()
        missing = missing + [cell for cell in candidates if huge_number_in(cell) in huge]
    return pc.if_else(pc.is_in(text, pa.array(missing, pa.string())), None, text)


@dataclass(frozen=True)
class Typer:
    """Types a table's columns. `marks` are the decimal marks that the whole table proves, or the one given."""

    index: pd.Index
    marks: set[Decimal]

    def type(self, name: str, cells: ColumnText, order: list[str] | None) -> tuple[Column, pd.Series]:
        """Describe a column and return its values. `order` makes it a column of those grades."""
        bare = cells.bare_count
        column = Column(name=name, kind="number", missing=len(cells) - bare - sum(cells.counts.values()))
        sample = [plain(cell) for cell, _ in zip(cells.counts, range(_SAMPLE), strict=False)]
        if column.missing == len(cells):
            column.kind = "empty"
            return column, self._series(name, cells.bare)
        mostly_dates = 2 * sum(bool(words.DATE.fullmatch(cell)) for cell in sample) > len(sample) + bare
        if order is None and mostly_dates:
            column.kind = "date"
            return column, self.text(name, cells)
        if order is None and self._numeric(cells, bare):
            return column, self._numbers(column, cells)
        return column, self._categories(column, cells, order)

    def text(self, name: str, cells: ColumnText) -> pd.Series:
        """Return the cells as they were written."""
        return self._series(name, pd.array(cells.text.cast(pa.string()), "str"))

    def _series(self, name: str, values: object) -> pd.Series:
        return pd.Series(values, self.index, name=name, copy=False)

    @staticmethod
    def _numeric(cells: ColumnText, bare: int) -> bool:
        """Say whether numbers outweigh words, in rows or in variety. 1级 and 2级 are words."""
        if len(cells.counts) <= 20 and not bare and len(grades.ranks(cells.counts)) == len(cells.counts):
            return all(cell in cells.spellings and not cells.spellings[cell].unit for cell in cells.counts)
        unit = _usual_unit(cells)
        alike = [cell for cell, spelled in cells.spellings.items() if spelled.unit in (unit, "", "%")]
        numbers, others = bare + sum(cells.counts[cell] for cell in alike), len(cells.counts) - len(alike)
        if not others or 2 * numbers >= bare + sum(cells.counts.values()):
            return True
        return len(np.unique(cells.bare[~np.isnan(cells.bare)])) + len(alike) > 2 * others

    def _numbers(self, column: Column, cells: ColumnText) -> pd.Series:
        """Read the numbers. If any cell is bad or in doubt, record that and keep the column as text."""
        if not cells.counts and "," not in self.marks and cells.all_sound:
            return self._series(column.name, cells.bare)
        own = cells.decimal_marks()
        marks, unit = own or self.marks, _usual_unit(cells)
        decimal: Decimal = "," if marks == {","} else "."
        # With nothing to go by, 1,234 is a thousand only beside whole numbers such as 950.
        doubtful = len(marks) != 1 and (bool(own) or not cells.bare_count)

        def value(cell: str) -> float:
            spelled = cells.spellings.get(cell)
            if spelled is None:
                return np.nan if plain(cell) == "none" else np.inf
            open_to_doubt = doubtful and "," in plain(cell) and spelled.decimal is None
            return np.inf if open_to_doubt or spelled.unit != unit else spelled.value(decimal)

        numbers = cells.by_cell({cell: value(cell) for cell in cells.counts}).copy()
        if decimal == ",":
            grouped = (
                pc.match_substring_regex(cells.text.cast(pa.string()), r"^-?[1-9]\d{0,2}\.\d{3}$")
                .fill_null(False)
                .to_numpy()
            )
            numbers[grouped] = np.round(numbers[grouped] * 1000)
        text = self.text(column.name, cells)
        if unit and (unsigned := np.abs(cells.bare) > (unit in ("%", "‰"))).any():
            position = int(unsigned.argmax())
            column.problem = say(
                "{place}: '{cell}' lacks the {unit} of the other cells. Add it.",
                place=place(text, position),
                cell=text.iloc[position],
                unit=unit,
            )
        elif (bad := too_large(numbers)).any():
            others = say("{count} cells of this column are like it.", count=int(bad.sum())) if bad.sum() > 1 else None
            column.problem = sentences(not_a_number(text, int(bad.argmax())).message, others)
        column.missing = int(np.isnan(numbers).sum())
        return text if column.problem else self._series(column.name, numbers)

    def _categories(self, column: Column, cells: ColumnText, order: list[str] | None) -> pd.Series:
        text = self.text(column.name, cells)
        if order is None and len(cells.counts) > MOST_CATEGORIES:
            column.kind = "text"
            return text
        counts = Counter({cell: n for cell, n in text.value_counts(sort=False).items() if not is_missing(cell)})
        # Spellings that differ only in case or width are one category, except in short codes such as Aa and AA.
        usual = {plain(cell): cell for cell, _ in reversed(counts.most_common())}
        ranks = grades.ranks(usual.values())
        found = list(dict.fromkeys(usual[plain(c)] if len(c) > 3 or usual[plain(c)] in ranks else c for c in counts))
        if order is None and len(set(ranks.values())) == len(found) > 1:
            order = sorted(found, key=ranks.__getitem__)
        codes = category_codes(text, order or found)
        if order is not None and len(set(order)) < len(order):
            raise InputError(
                say("The grades of '{name}' are given with one of them twice.", name=column.name), "grades"
            )
        if order is not None and (unlisted := [c for c in found if np.isnan(category_codes(pd.Series([c]), order)[0])]):
            raise InputError(
                say(
                    "The order given for '{name}' leaves out {grades}. Add it.",
                    name=column.name,
                    grades=listing(unlisted),
                ),
                "grades",
            )
        strays = [cell for cell in found if cell not in ranks]
        few_strays = 0 < sum(counts[cell] for cell in strays) <= 0.1 * counts.total()
        if order is None and len(ranks) > 1 and few_strays:
            position = int((text == strays[0]).to_numpy().argmax())
            column.problem = say(
                "{place}: '{cell}' is not one of the grades {grades}. "
                "Correct the cell, or give the order of all the grades.",
                place=place(text, position),
                cell=strays[0],
                grades=listing(ranks),
            )
        if order is None and len(found) > max(1, 0.8 * counts.total()):
            column.kind = "text"
            return text
        column.kind, column.categories = "category" if order is None else "grade", order or found
        values = pd.Categorical.from_codes(
            np.nan_to_num(codes, nan=-1).astype(int), column.categories, order is not None
        )
        return self._series(column.name, values)


def _usual_unit(cells: ColumnText) -> str:
    """Return the unit that most of the numbers carry; a percent sign if any does."""
    units = Counter({"": cells.bare_count})
    for cell, spelled in cells.spellings.items():
        units[spelled.unit] += cells.counts[cell]
    return "%" if units["%"] else units.most_common(1)[0][0]
