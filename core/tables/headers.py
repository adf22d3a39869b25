"""Which of a grid's first rows are its header, and the names that they give."""

import re
from collections import Counter
from itertools import accumulate, pairwise
from statistics import median_high

import numpy as np

from riskmill.core.tables import words
from riskmill.core.tables.grid import Row
from riskmill.core.tables.values import is_missing, plain, spelling

MOST_HEADER_ROWS = 3
_UNIT_LABEL = re.compile(r"units? of measure(ment)?|measure(ment)? units?|uom|(计量|指标|度量)单位")
_UNIT_IN_WORDS = re.compile(
    r"((10+|10\^\d+|thousand|million|billion)s? ?)?(of )?"
    r"(euro|dollar|yuan|people|person|tonne|ton|ha|hectare|met(re|er)|lit(re|er)|per ?cent|usd|eur|km2?|m[23]|t)s?"
    r"|[十百千万亿]*(平方|立方)?(公里|千米|毫米|米|公顷|亩|千克|公斤|美元|千瓦时|人次|台|辆|起|家)"
)


def find_header(rows: list[Row], places: np.ndarray) -> tuple[list[int], int]:
    """Return the positions of the header's rows, and that of the body's first row.

    The body shows which columns hold numbers. The header ends at the last row above it that has words there.
    """
    top = _Top(rows, places)
    if not top.numeric:
        return top.header_over_words()
    first = top.first_row_of_values()
    last = top.last_row_of_names(above=first)
    if _numbers_as_names(rows[first], top.numeric, rows[first + 1 :], under_words=last in top.wide):
        last = first
    if last is None:
        return [], top.start_without_header(first)
    header = top.header_ending_at(last)
    return header, header[-1] + 1


class _Top:
    """A grid's first rows, and what they show of the table's shape.

    Attributes
    ----------
    counts, usual
        How many cells each row fills, and how many a row of the body does.
    wide
        The rows that fill about as many.
    numeric
        The columns in which the body holds numbers.
    """

    def __init__(self, rows: list[Row], places: np.ndarray) -> None:
        self.rows, self.places = rows, places
        self.counts = [sum(cell is not None for cell in row) for row in rows]
        self.usual = median_high([count for count in self.counts[len(rows) // 3 :] if count > 1] or [1])
        self.wide = [row for row, count in enumerate(self.counts) if count >= 0.75 * self.usual]
        body = [rows[row] for row in self.wide[len(self.wide) // 2 :]]
        columns = list(zip(*body, strict=True))
        self.numeric = [i for i, cells in enumerate(columns) if sum(map(_numeric, cells)) > sum(map(_wordy, cells))]
        self.body_starts_at_margin = bool(body and body[0][0])

    def header_over_words(self) -> tuple[list[int], int]:
        """With no numbers to go by, the first wide row is the header unless most of its cells recur below."""
        first = self.wide[0]
        below = self.rows[first + 1 :]
        recurring = sum(any(cell == row[i] for row in below) for i, cell in enumerate(self.rows[first]) if cell)
        is_data = self.counts[first] > 1 and 2 * recurring > self.counts[first]
        return ([], first) if is_data else ([first], first + 1)

    def first_row_of_values(self) -> int:
        mostly_numbers = (row for row in self.wide if self._numbers_in(row) >= max(self._words_in(row), 1))
        first = next((row for row in mostly_numbers if not self._is_title(row)), len(self.rows) - 1)
        header = self._header_soon_after(first)
        return first if header is None else header + 1

    def _header_soon_after(self, first: int) -> int | None:
        """Lines such as "Year, 2020" above a narrow table look like data. Find the header that follows them."""
        near = (row for row in self.wide if first < row < min(first + 6, len(self.rows) - 2))
        header = next((row for row in near if self._words_in(row) == len(self.numeric)), None)
        if header is None or any(map(_numeric, self.rows[header])):
            return None
        starts_with_word = _wordy(self.rows[first][0])
        set_apart = self._follows_blank_line(header) or 0 in self.numeric
        return header if starts_with_word and set_apart else None

    def last_row_of_names(self, above: int) -> int | None:
        mostly_words = (row for row in reversed(range(above)) if self._words_in(row) > self._numbers_in(row))
        return next((row for row in mostly_words if not self._is_title(row)), None)

    def start_without_header(self, first: int) -> int:
        """Take in the rows above `first` that are short, but hold only numbers where the body does."""
        while first and not self._words_in(first - 1) and self._numbers_in(first - 1) and not self._is_title(first - 1):
            first -= 1
        return first

    def header_ending_at(self, last: int) -> list[int]:
        header = [last]
        while len(header) < MOST_HEADER_ROWS and self._has_names_above(header[0]):
            header.insert(0, header[0] - 1)
        if len(header) > 1 and self._is_row_with_bad_cell(last):
            header.pop()
        if self._is_dashes(header[-1] + 1):
            header.append(header[-1] + 1)
        return header

    def _has_names_above(self, row: int) -> bool:
        if row == 0 or self._follows_blank_line(row):
            return False
        return not self._is_title(row - 1) and any(map(_wordy, self.rows[row - 1]))

    def _is_row_with_bad_cell(self, row: int) -> bool:
        """A word in the first row of a table's only numeric column is a bad cell, not a second header."""
        under_full_header = self.counts[row - 1] >= self.counts[row]
        return len(self.numeric) == 1 and under_full_header and not _is_units(self.rows[row])

    def _is_dashes(self, row: int) -> bool:
        """Where nothing has a unit, the row of units is all dashes. So is the rule under a Markdown header."""
        if row >= len(self.rows) - 1 or self.counts[row] < 2:
            return False
        return not any(cell.strip(":-—/") for cell in self.rows[row] if cell)

    def _is_title(self, row: int) -> bool:
        cells, count = self.rows[row], self.counts[row]
        if count >= self.usual:
            return False
        # A lone cell is a title if it starts where the body does. Further in, it names a group of columns.
        starts_at_margin = cells[0] is not None
        stands_alone = count == 1 and starts_at_margin == self.body_starts_at_margin
        reads_as_note = words.NOTE.fullmatch(plain(next(filter(None, cells)))) is not None
        return stands_alone or reads_as_note

    def _follows_blank_line(self, row: int) -> bool:
        return bool(self.places[row] - self.places[row - 1] > 1)

    def _words_in(self, row: int) -> int:
        return sum(_wordy(self.rows[row][i]) for i in self.numeric)

    def _numbers_in(self, row: int) -> int:
        return sum(_numeric(self.rows[row][i]) for i in self.numeric)


def _numeric(cell: str | None) -> bool:
    """Say whether a cell is a number, with a unit or not. 2020年 is a date."""
    return cell is not None and spelling(cell) is not None and not words.DATE.fullmatch(plain(cell))


def _wordy(cell: str | None) -> bool:
    return not is_missing(cell) and not _numeric(cell)


def _numbers_as_names(row: Row, numeric: list[int], below: list[Row], under_words: bool) -> bool:
    """Say whether a row of numbers names the columns: years, a count, or anything after a telling corner."""
    cells = [row[i] or "" for i in numeric if _numeric(row[i])]
    later = [each[i] or "" for each in below[:5] for i in numeric]
    if len(cells) > 1 and all(map(words.YEAR.fullmatch, cells)):
        return 2 * sum(bool(words.YEAR.fullmatch(cell)) for cell in later) < len(later)
    if under_words or len(cells) < 2:
        return False
    if all(cell.isdecimal() for cell in cells) and cells[0] in ("0", "1") and len(cells) > 2:
        counting = all(int(after) - int(before) == 1 for before, after in pairwise(cells))
        if counting and (len(cells) > 5 or not all(cell.isdecimal() for cell in later)):
            return True
    corner = plain(row[0] or "")
    telling = not corner or any(
        p.fullmatch(corner) for p in (words.IDENTIFIER, words.CODE, words.NUMBERING, words.INDICATORS)
    )
    rows_are_named = 0 not in numeric and all(each[0] for each in below)
    distinct = len(set(cells)) == len(cells)
    return telling and rows_are_named and distinct


def is_unit(cell: str) -> bool:
    return any(pattern.fullmatch(plain(cell)) for pattern in (words.UNIT, _UNIT_IN_WORDS))


def is_unit_label(cell: str) -> bool:
    return any(pattern.fullmatch(plain(cell)) for pattern in (words.UNIT_LABEL, _UNIT_LABEL))


def _is_units(row: Row) -> bool:
    cells = [plain(cell) for cell in row if cell and not is_missing(cell.strip(":"))]
    return 2 * sum(map(is_unit, cells)) >= len(cells) or is_unit_label(cells[0])


def units_rows(header: list[Row]) -> list[int]:
    """Return the positions of the header's rows that give units, not names."""
    return [row for row in range(1, len(header)) if _is_units(header[row])]


def spread_groups(header: list[Row]) -> list[Row]:
    """Carry each name in an upper row across the columns that it was merged over."""
    spread = [accumulate(row, _cell_or_last) for row in header[:-1]]
    groups = [[cell if any(under) else None for cell, *under in zip(row, *header, strict=True)] for row in spread]
    return groups + header[-1:]


def _cell_or_last(last: str | None, cell: str | None) -> str | None:
    return cell or last


def column_names(header: list[Row], width: int) -> list[str | None]:
    """Name each column by its lowest header cell, with the group above it only where names would clash."""
    header = spread_groups([row for position, row in enumerate(header) if position not in units_rows(header)])
    if not header:
        return [None] * width
    paths = [[" ".join(cell.split()) for cell in dict.fromkeys(cells) if cell] for cells in zip(*header, strict=True)]
    clashes = Counter(path[-1] for path in paths if path)
    # Two full rows of names, say in two languages, are both kept.
    twofold = len(header) > 1 and len({path[0] for path in paths if path}) == len(paths)
    return [(" ".join(path) if twofold or clashes[path[-1]] > 1 else path[-1]) if path else None for path in paths]
