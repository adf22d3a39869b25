"""Finding the table in a grid of cells: where its header and its body are, and what is neither."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskmill.core.errors import InputError
from riskmill.core.result.messages import counted, joined, say
from riskmill.core.tables import summaries, words
from riskmill.core.tables.grid import Grid, Row
from riskmill.core.tables.headers import column_names, find_header
from riskmill.core.tables.values import is_missing, is_number, plain

HEAD_ROWS, FOOT_ROWS = 80, 30
# Judging by the first few hundred columns keeps very wide tables quick.
_HEAD_COLUMNS = 300
_NO_ROWS = say("No table was found: there are no rows of values under a header.")


@dataclass(frozen=True)
class Layout:
    """The header's rows and their places, the body under them, and notes on what was left out."""

    header: list[Row]
    header_places: list[int]
    body: Grid
    notes: list[str]

    def names(self) -> list[str | None]:
        return column_names(self.header, len(self.body.columns))


def find_layout(grid: Grid, header_rows: list[int] | None) -> Layout:
    """Find the table. `header_rows` gives the header's places, or is empty if there is none."""
    filled = grid.filled()
    grid = grid.keep(filled > 0)
    if not len(grid):
        raise InputError(say("The file is empty."), "file")
    head = replace(grid, columns=grid.columns[:_HEAD_COLUMNS]).rows(0, HEAD_ROWS)
    if header_rows:
        header = np.flatnonzero(np.isin(grid.places[: len(head)], header_rows)).tolist()
        if len(header) < len(set(header_rows)):
            raise InputError(
                say("The header cannot be at rows {rows}: one is empty or too far down.", rows=str(header_rows)),
                "header_rows",
            )
        start = header[-1] + 1
    elif grid.named:
        header, start = [0], 1
    else:
        header, start = find_header(head, grid.places)
        if header_rows is not None:
            header, start = [], min([*header, start])

    if start >= len(grid):
        raise InputError(_NO_ROWS, "file")
    notes: list[str] = []
    if above := [row for row in range(start) if row not in header]:
        notes.append(say("Left out above the table: {rows}.", rows=_quoted(grid, above)))
    body = grid.keep(np.arange(len(grid)) >= start)
    layout = Layout([grid.rows(row, row + 1)[0] for row in header], grid.places[header].tolist(), body, notes)
    return layout if grid.named else tidy_layout(layout)


def tidy_layout(layout: Layout) -> Layout:
    """Leave out the rows and columns under a header that are not part of the table."""
    if not len(layout.body):
        raise InputError(_NO_ROWS, "file")
    return _fit_columns(trim_body(layout))


def trim_body(layout: Layout) -> Layout:
    """Leave out the notes and statistics at the foot, and totals and repeated headers anywhere."""
    body = layout.body
    repeats = _totals_and_headers(body, layout.header)
    foot, kept = _foot(body, repeats), np.ones(len(body), bool)
    kept[foot] = False
    inner = np.flatnonzero(kept & repeats)
    kept[inner] = False
    if not kept.any():
        raise InputError(_NO_ROWS, "file")
    notes = list(layout.notes)
    if len(inner):
        rows = _quoted(body, inner.tolist())
        notes.append(say("Left out as totals or repeated headers: {rows}.", rows=rows))
    if foot:
        notes.append(say("Left out below the table: {rows}.", rows=_quoted(body, foot)))
    return replace(layout, body=body.keep(kept), notes=notes)


def _quoted(grid: Grid, rows: list[int], most: int = 5) -> str:
    """Name the first of some rows by their places and how they start."""

    def quote(row: int) -> str:
        cells = " ".join(cell for cell in grid.rows(row, row + 1)[0][:8] if cell)
        start = cells if len(cells) <= 40 else f"{cells[:40]}…"
        if grid.axis == "column":
            return say("column {number} ('{start}')", number=grid.places[row], start=start)
        return say("row {number} ('{start}')", number=grid.places[row], start=start)

    quoted = joined(map(quote, rows[:most]))
    return quoted if len(rows) <= most else say("{names} and {count} more", names=quoted, count=len(rows) - most)


def _foot(grid: Grid, subtotals: np.ndarray) -> list[int]:
    """Return the rows at the end that are notes, totals or statistics."""
    notes, doubtful = set[int](), list[int]()
    for row in range(len(grid) - 1, max(1, len(grid) - FOOT_ROWS) - 1, -1):
        if _is_note(grid, row):
            notes.add(row)
        elif not summaries.names_statistic(next(filter(None, grid.rows(row, row + 1)[0]))):
            break
        doubtful.insert(0, row)

    # From the top, since a statistic is one of the data alone.
    foot, under_summary = list[int](), False
    for row in doubtful:
        is_data = ~subtotals & (np.arange(len(grid)) < row)
        is_data[foot] = False
        if row in notes:
            foot.append(row)
        elif summaries.is_summary(grid.rows(row, row + 1)[0], grid.keep(is_data), under_summary):
            foot.append(row)
            under_summary = True
        elif not under_summary:
            foot.clear()
    return foot


def _is_note(grid: Grid, row: int) -> bool:
    cells = {column: cell for column, cell in enumerate(grid.rows(row, row + 1)[0]) if cell is not None}
    column, lead = next(iter(cells.items()))
    if is_number(lead) or is_missing(lead) or words.DATE.fullmatch(plain(lead)):
        return False
    width = sum(each[:HEAD_ROWS].null_count < min(len(grid), HEAD_ROWS) for each in grid.columns)
    has_numbers = any(map(is_number, cells.values()))
    if has_numbers and len(cells) >= width:
        return False
    above = [cell or "" for cell in grid.cells(column, 0, min(row, HEAD_ROWS))]
    numeric = 2 * sum(map(is_number, above)) > len(above)
    breaks = np.flatnonzero(np.diff(grid.places) > 1) + 1
    # Text after a blank line is apart from the table, unless the whole table is spaced out.
    apart = 0 < len(breaks) <= 2 and row >= breaks[-1]
    lone = len(cells) == 1 < width or 3 * len(cells) <= width
    marked = words.NOTE.fullmatch(plain(lead)) and not words.NOTE.fullmatch(plain(above[0]))
    sentence = lone and (numeric or apart or len(lead) > 1.5 * max(map(len, above)) + 5)
    if not (marked or sentence):
        return False
    return numeric or plain(lead).endswith(":") or not _holds_values(grid, row, cells, width)


def _holds_values(grid: Grid, row: int, cells: dict[int, str], width: int) -> bool:
    """Say whether a row is filled like those above it, though its name reads like a note, as "Source B" does."""
    above = replace(grid, columns=grid.columns[:_HEAD_COLUMNS]).rows(0, min(row, 10))
    columns = [[cell for cell in column if not is_missing(cell)] for column in zip(*above, strict=True)]
    numeric = [i for i, column in enumerate(columns) if 2 * sum(map(is_number, column)) > len(column)]
    if not numeric:
        return len(cells) >= max(width, 3)
    numbers = sum(is_number(cells.get(column)) for column in numeric)
    return 2 * numbers > len(numeric) or (numbers > 0 and row < summaries.FEW_ROWS)


def _named_sums(grid: Grid, names: pa.ChunkedArray, totals: np.ndarray) -> np.ndarray:
    """Mark the rows named "Sum", if the first of them adds up those above it or below it. It may be a place."""
    named = pc.match_substring_regex(names, r"(?i)^sum\s*[:：]?$").fill_null(False).to_numpy()
    if not named.any():
        return named
    first, positions = int(named.argmax()), np.arange(len(grid))
    sides = (grid.keep(side & ~named & ~totals) for side in (positions < first, positions > first))
    return named & any(summaries.holds_statistic(grid.rows(first, first + 1)[0], side) for side in sides)


def _totals_and_headers(grid: Grid, header: list[Row]) -> np.ndarray:
    first = next(column for column in grid.columns if column.null_count < len(column))
    found = pc.match_substring_regex(first, summaries.TOTAL).fill_null(False).to_numpy()
    found = found | _named_sums(grid, first, found)
    # One name among many is a total. If half the rows say so, it is a category.
    found = found & (2 * found.sum() < len(grid))
    for row in header:
        named = [(column, name) for column, name in zip(grid.columns, row, strict=True) if name][:8]
        repeats = np.full(len(grid), any(not is_number(name) for _, name in named))
        for column, name in named:
            if repeats.any():
                repeats &= pc.equal(column, name).fill_null(False).to_numpy()
        found |= repeats
    return found


def _fit_columns(layout: Layout) -> Layout:
    """Check that rows line up with the header, and drop the columns that are not part of the table."""
    body, header, notes = layout.body, layout.header, list(layout.notes)
    odd = {int(place): body.widths[place] for place in body.places[np.isin(body.places, list(body.widths))]}
    # Between spaces, a blank cell leaves no trace, so a short row could lack any of its cells.
    usual, spaced = body.usual_width, body.delimiter == " "
    if header and usual:
        written = body.widths.get(layout.header_places[-1], usual)
        last_is_full = not odd and not body.columns[-1].null_count
        last_is_unnamed = header[-1][-1] is None
        last_is_mostly_filled = body.columns[-1].null_count < len(body) / 2
        if written == usual - 1 and last_is_full and last_is_unnamed and _distinct(body.columns[0]):
            header = [[None, *row[:-1]] for row in header]  # R writes no name over its row names.
        elif written < usual and last_is_mostly_filled and last_is_unnamed:
            raise _misaligned(int(body.places[~np.isin(body.places, list(odd))][0]), usual, written)
        elif spaced and written > usual:
            raise _misaligned(int(body.places[0]), usual, written)
        usual = max(usual, written)
    longer = [place for place, width in odd.items() if width > usual]
    longer = [place for place in longer if _overflows(body, place, usual)]
    if wrong := longer or (spaced and list(odd)):
        raise _misaligned(wrong[0], odd[wrong[0]], usual)
    if short := [place for place, width in odd.items() if width < usual]:
        early = counted(
            "Row {row} ends early; its last cells count as missing.",
            "{count} rows end early, such as row {row}; their last cells count as missing.",
            len(short),
            row=short[0],
        )
        notes.append(early)

    names = column_names(header, len(body.columns))
    share = [1 - column.null_count / len(body) for column in body.columns]
    kept = [i for i, name in enumerate(names) if name or share[i] > (0.25 if header else 0)]
    dropped = sorted(set(range(len(names))) - set(kept))
    if stray := [body.columns[i].drop_null()[0].as_py() for i in dropped if share[i]]:
        notes.append(say("Left out cells beside the table, under no header, such as '{cell}'.", cell=stray[0][:40]))
    header = [[row[i] for i in kept] for row in header]
    return Layout(header, layout.header_places, replace(body, columns=[body.columns[i] for i in kept]), notes)


def _distinct(column: pa.ChunkedArray) -> bool:
    return pc.count_distinct(column).as_py() == pc.count(column, "all").as_py()


def _overflows(body: Grid, place: int, usual: int) -> bool:
    row = int(np.searchsorted(body.places, place))
    return any(column[row].is_valid for column in body.columns[usual:])


def _misaligned(place: int, cells: int, expected: int) -> InputError:
    return InputError(
        say(
            "Row {row} has {cells} cells where {expected} are expected, so its values cannot be matched to columns. "
            "Put quotes around any cell that holds the delimiter, and write NA for a missing one.",
            row=place,
            cells=cells,
            expected=expected,
        ),
        "file",
    )
