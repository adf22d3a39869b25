"""Cells as numbers, gaps or categories, however people spell them."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.tables.grid import text
from riskmill.core.tables.limits import LARGEST_NUMBER

Decimal = Literal[".", ","]

_MISSING_WORDS = (
    "",
    "NA",
    "N/A",
    "N.A",
    "N./A",
    "#N/A",
    "<NA>",
    "NaN",
    "NULL",
    "missing",
    "缺失",
    "缺测",
    "暂无",
    "未知",
)
_DASHES = "-—–−/\\."
_ERRORS = r"#[a-zé/_0]+[!?]|#nv|#{3,}|err:\d{3}"  # A spreadsheet's, such as #DIV/0!
_MISSING = re.compile(
    "|".join([*(re.escape(word.lower()) for word in _MISSING_WORDS), r"\?+", f"[{re.escape(_DASHES)}]+", _ERRORS])
)
_NUMBER = re.compile(
    r"""(?P<open>\()? (?P<sign>[-+])? \s* (?:(?:us)?[$¥€£]\s*)? (?P<inner_sign>-)?
    (?P<digits>\d+(?:[.,]\d+|[ '’]\d{3}(?!\d))*[.]?|[.,]\d+) (?:[ed](?P<power>[-+]?\d{1,3}))?
    (?:\s*/\s*(?P<below>[1-9]\d*))? \s* (?P<unit>(?:[^\d\s.,:;+=<>~()/_-][^\d\s,;:()]{0,7}\d?)??)
    (?(open)\)|(?P<trailing_sign>-)?)""",
    re.VERBOSE | re.ASCII,
)
_GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:\{mark}\d{{2,3}})*\{mark}\d{{3}}") for mark in ".,"}
_MULTIPLES = {"万": 4, "万元": 4, "亿": 8, "亿元": 8}
_POWERS = {"%": -2, "‰": -3, **_MULTIPLES}
_NO_UNIT = {"€", "$", "£", "¥", "元", *_MULTIPLES}


def plain(cell: str) -> str:
    """Fold width, case, spacing and a full stop: ' Ｈigh  risk.' is 'high risk'."""
    return " ".join(unicodedata.normalize("NFKC", cell).casefold().split()).rstrip(".。")


def is_missing(cell: str | None) -> bool:
    return cell is None or _MISSING.fullmatch(plain(cell)) is not None


def perhaps_missing(cells: pa.Array) -> np.ndarray:
    """Mark quickly all the cells that are missing, and a few that are not."""
    pattern = rf"(?i)^[\s\p{{Z}}]*(#.*|{_MISSING.pattern})[\s\p{{Z}}.。]*$"
    return pc.match_substring_regex(pc.utf8_normalize(cells, "NFKC"), pattern).to_numpy(zero_copy_only=False)


def is_number(cell: str | None) -> bool:
    """Say whether a cell is a number with no unit but a percent or currency sign."""
    spelled = None if cell is None else spelling(cell)
    return spelled is not None and spelled.unit in ("", *_POWERS)


@dataclass(frozen=True, slots=True)
class Spelling:
    """A number as written: its value if the decimal mark is a point, if it is a comma, and its unit."""

    with_point: float | None
    with_comma: float | None
    unit: str

    def value(self, decimal: Decimal) -> float:
        """Return the value under that decimal mark, or under the other if only that one fits."""
        readings = (self.with_point, self.with_comma) if decimal == "." else (self.with_comma, self.with_point)
        return next(reading for reading in readings if reading is not None)

    @property
    def decimal(self) -> Decimal | None:
        """The decimal mark that this spelling proves."""
        return "," if self.with_point is None else "." if self.with_comma is None else None


@lru_cache(maxsize=4096)
def spelling(cell: str) -> Spelling | None:
    """Read 1,234.5, 1 234,5, 12%, (7), ¥3, 1/3, １２, 5 kg and the like; return None for anything else."""
    folded = plain(cell).translate({0x2212: "-", 0x2013: "-", 0x2044: "/", 0x3002: "."})
    match = _NUMBER.fullmatch(folded.removeprefix("=").strip("'\""))
    if match is None:
        return None
    negative = match["open"] or "-" in (match["sign"], match["inner_sign"], match["trailing_sign"])
    power = int(match["power"] or 0) + _POWERS.get(match["unit"], 0)
    digits = re.sub("[ '’]", "", match["digits"])

    def read(decimal: str, thousands: str) -> float | None:
        whole, _, fraction = digits.partition(decimal)
        if thousands in whole and match["power"]:
            return None
        if not (fraction or "0").isdigit() or (thousands in whole and not _GROUPED[thousands].fullmatch(whole)):
            return None
        value = float(f"{'-' if negative else ''}0{whole.replace(thousands, '')}.{fraction}e{power}")
        return value / float(match["below"] or 1) if abs(value) < np.inf else None

    with_point, with_comma = read(".", ","), read(",", ".")
    if with_point is None and with_comma is None:
        return None
    return Spelling(with_point, with_comma, "" if match["unit"] in _NO_UNIT else match["unit"])


class Codes:
    """Words and numbers that stand for something, however they are spelled: -999 is also -999.0."""

    def __init__(self, written: Collection[str]) -> None:
        self.written = list(written)
        self._words = {plain(code): code for code in written}
        self._numbers = {number: code for code in written if (number := _bare_number(code)) is not None}

    @property
    def numbers(self) -> list[float]:
        return list(self._numbers)

    def __contains__(self, cell: str) -> bool:
        return bool(self.written) and self._code_of(cell) is not None

    def among(self, cells: Iterable[str], numbers: np.ndarray) -> set[str]:
        """Return the codes that occur."""
        if not self.written:
            return set()
        by_value = {code for number, code in self._numbers.items() if (numbers == number).any()}
        return by_value | {code for code in map(self._code_of, cells) if code is not None}

    def blanked(self, numbers: np.ndarray) -> np.ndarray:
        """Replace the codes by NaN."""
        return np.where(np.isin(numbers, self.numbers), np.nan, numbers) if self._numbers else numbers

    def _code_of(self, cell: str) -> str | None:
        number = _bare_number(cell) if self._numbers else None
        return self._words.get(plain(cell)) if number not in self._numbers else self._numbers[number]


def _bare_number(cell: str) -> float | None:
    spelled = spelling(cell)
    return spelled.value(".") if spelled and not spelled.unit else None


def place(column: pd.Series, position: int) -> str:
    """Name a cell of a column whose index holds the rows' places in their file."""
    if column.index.name == "column":
        return say("Row '{name}', column {number}", name=column.name, number=column.index[position])
    return say("Column '{name}', row {number}", name=column.name, number=column.index[position])


def too_large(numbers: np.ndarray) -> np.ndarray:
    """Mark the numbers that cannot be computed with, infinity included."""
    return (numbers > LARGEST_NUMBER) | (numbers < -LARGEST_NUMBER)


def not_a_number(column: pd.Series, position: int) -> InputError:
    cell = text(column.iloc[position]) or ""
    spelled = spelling(cell)
    where = {"place": place(column, position), "cell": cell[:60]}
    if spelled and abs(spelled.value(".")) > LARGEST_NUMBER:
        fault = say(
            "{place}: '{cell}' is beyond ±{largest:g}, too large to compute with. "
            "Correct the cell, or list it as missing.",
            largest=LARGEST_NUMBER,
            **where,
        )
    elif spelled and spelled.with_point != spelled.with_comma and not spelled.decimal:
        fault = say(
            "{place}: '{cell}' could be {with_point:g} or {with_comma:g}. Write it so, or give the decimal mark.",
            with_point=spelled.with_point,
            with_comma=spelled.with_comma,
            **where,
        )
    elif spelled and spelled.unit:
        fault = say("{place}: '{cell}' is not a number in the unit of the other cells. Convert it.", **where)
    else:
        fault = say(
            "{place}: '{cell}' is not a number. "
            "Correct the cell, leave it blank, or list it among the words for missing.",
            **where,
        )
    return InputError(fault, "rows")


def number_in(cell: str | None) -> float | None:
    """Return the number in a single cell, or None. With no table around it to tell, 1,234 is none."""
    spelled = spelling(cell) if cell and is_number(cell) else None
    if spelled is None or (spelled.decimal is None and "," in plain(cell or "")):
        return None
    return spelled.value(".") if abs(spelled.value(".")) <= LARGEST_NUMBER else None


def distinct_cells(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return a code for each cell, -1 for a null, and the text that each code stands for."""
    codes, cells = pd.factorize(column.map(text) if column.dtype == object else column)
    return codes, category_names(cells)


def category_names(values: Iterable[object]) -> list[str]:
    """Spell categories as text."""
    return [(text(value) or "").strip() for value in values]


def category_codes(column: pd.Series, categories: Sequence[str]) -> np.ndarray:
    """Return each cell's position in `categories`, or NaN."""
    codes, cells = distinct_cells(column)
    positions = {name: position for position, name in enumerate(categories)}
    names = category_of_each(cells, categories, {})
    return np.array([*(positions.get(name or "", np.nan) for name in names), np.nan])[codes]


def category_of_each(cells: list[str], categories: Sequence[str], labels: Mapping[str, str]) -> list[str | None]:
    """Return the category that each cell stands for: as written, as its code, in `plain` form, or by value.

    A spreadsheet turns 02 into 2 and 10% into 0.1, so a value will do where only one category has it.
    """
    exact = {**labels, **{name: name for name in categories}}
    if exact.keys() >= set(cells):
        return [exact[cell] for cell in cells]
    by_form = {plain(cell): name for cell, name in exact.items()}
    by_value: dict[float, str | None] = {}
    for cell, name in exact.items():
        if (number := number_in(cell)) is not None:
            by_value[number] = name if by_value.get(number, name) == name else None

    def category(cell: str) -> str | None:
        number = number_in(cell) if by_value else None
        return exact.get(cell) or by_form.get(plain(cell)) or (None if number is None else by_value.get(number))

    return list(map(category, cells))
