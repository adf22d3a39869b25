"""Which of a grid's first rows are its header, and the names that they give."""

from collections import Counter
from itertools import accumulate, pairwise
from statistics import median_high

import numpy as np

from riskmill.core.tables import words
from riskmill.core.tables.grid import Row
from riskmill.core.tables.values import is_missing, plain, spelling

MOST_HEADER_ROWS = 3


def find_header(rows: list[Row], places: np.ndarray) -> tuple[list[int], int]:
    """Return the positions of the header's rows, and that of the body's first row.

    The body shows which columns hold numbers. The header ends at the last row above it that has words there.
    """
    counts = [sum(cell is not None for cell in row) for row in rows]
    usual = median_high([count for count in counts[len(rows) // 3 :] if count > 1] or [1])
    wide = [row for row, count in enumerate(counts) if count >= 0.75 * usual]
    columns = list(zip(*(rows[row] for row in wide[len(wide) // 2 :]), strict=True))
    numeric = [i for i, cells in enumerate(columns) if sum(map(_numeric, cells)) > sum(map(_wordy, cells))]
    if not numeric:
        first = wide[0]
        recurring = sum(any(cell == row[i] for row in rows[first + 1 :]) for i, cell in enumerate(rows[first]) if cell)
        return ([], first) if 2 * recurring > counts[first] > 1 else ([first], first + 1)

    def words_in(row: int) -> int:
        return sum(_wordy(rows[row][i]) for i in numeric)

    def numbers_in(row: int) -> int:
        return sum(_numeric(rows[row][i]) for i in numeric)

    def is_title(row: int) -> bool:
        lead = next(filter(None, rows[row]))
        alone = counts[row] == 1 < usual and any(cells[0] for cells in columns[:1]) is (rows[row][0] is not None)
        return alone or (counts[row] < usual and bool(words.NOTE.fullmatch(plain(lead))))

    first = next((row for row in wide if numbers_in(row) >= max(words_in(row), 1) and not is_title(row)), len(rows) - 1)
    # Lines such as "Year, 2020" above a narrow table look like data, but a header follows them.
    follows = [row for row in wide if first < row < min(first + 6, len(rows) - 2) and words_in(row) == len(numeric)]
    apart = follows and (places[follows[0]] - places[follows[0] - 1] > 1 or 0 in numeric)
    if apart and _wordy(rows[first][0]) and not any(map(_numeric, rows[follows[0]])):
        first = follows[0] + 1
    last = next(
        (row for row in range(first - 1, -1, -1) if words_in(row) > numbers_in(row) and not is_title(row)), None
    )
    if _numbers_as_names(rows[first], numeric, rows[first + 1 :], under_words=last is not None and last in wide):
        last = first
    if last is None:
        while first and not words_in(first - 1) and numbers_in(first - 1) and not is_title(first - 1):
            first -= 1
        return [], first

    header = [last]
    while header[0] and len(header) < MOST_HEADER_ROWS:
        above = header[0] - 1
        if places[above] < places[header[0]] - 1 or is_title(above) or not any(map(_wordy, rows[above])):
            break
        header.insert(0, above)
    lowest = rows[last]
    # A word in the first row of a table's only numeric column is a bad cell, not a second header.
    if len(header) > 1 and len(numeric) == 1 and counts[last - 1] >= counts[last] and not _is_units(lowest):
        header.pop()
    after = header[-1] + 1
    # Where nothing has a unit, the row of units is all dashes. So is the rule under a Markdown header.
    if after < len(rows) - 1 and counts[after] > 1 and not any((cell or "").strip(":-—/") for cell in rows[after]):
        header.append(after)
    return header, header[-1] + 1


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
    return 0 not in numeric and telling and len(set(cells)) == len(cells) and all(each[0] for each in below)


def _is_units(row: Row) -> bool:
    cells = [plain(cell) for cell in row if cell and not is_missing(cell.strip(":"))]
    units = sum(bool(words.UNIT.fullmatch(cell)) for cell in cells)
    return 2 * units >= len(cells) or bool(words.UNIT_LABEL.fullmatch(cells[0]))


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
