"""Tables whose indicators are in rows."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from riskmill.core.result.messages import listing, say
from riskmill.core.tables import words
from riskmill.core.tables.descriptors import find_descriptors
from riskmill.core.tables.grid import Row
from riskmill.core.tables.headers import is_unit_label, spread_groups, units_rows
from riskmill.core.tables.layout import Layout, tidy_layout
from riskmill.core.tables.values import is_missing, is_number, plain, spelling


def indicators_in_rows(layout: Layout) -> bool:
    """Say whether the rows clearly are indicators: each has a name, and they are unlike one another."""
    body = layout.body
    if not 2 <= len(body) <= 500 or len(body.columns) < 4 or body.named:
        return False
    described = find_descriptors(layout)
    if described.titled:
        return True
    if described.units and len(described.names) == 1:
        cases = [column for column in range(len(body.columns)) if column not in described.all()]
        layout = _with_columns(layout, described.names + cases)
    return len(layout.body.columns) >= 3 and _rows_are_unlike(layout)


def _with_columns(layout: Layout, kept: list[int]) -> Layout:
    body = replace(layout.body, columns=[layout.body.columns[column] for column in kept])
    return replace(layout, header=[[row[column] for column in kept] for row in layout.header], body=body)


def _rows_are_unlike(layout: Layout) -> bool:
    body = layout.body
    rows = replace(body, columns=body.columns[:200]).rows(0, len(body))
    names = [row[0] for row in rows]
    if any(name is None or is_number(name) for name in names) or len(set(names)) < len(names):
        return False
    if layout.header and words.INDICATORS.fullmatch(plain(layout.header[0][0] or "")):
        return True
    values = [[cell for cell in row[2:] if cell and not is_missing(cell)] for row in rows]
    numeric = np.array([sum(map(is_number, row)) / max(len(row), 1) for row in values if row])
    wide = len(body.columns) > len(body) + 1
    mixed = (numeric == 1).any() and (numeric == 0).any() and min(map(len, values)) > 2
    bare_and_very_wide = not layout.header and len(body.columns) > 2 * len(body) + 1
    if wide and (mixed or bare_and_very_wide):
        return True
    titles = [plain(cell or "") for cell in (layout.header or [[]])[-1][2:]]
    numbered = len({re.sub(r"\d+", "", title) for title in titles}) == 1 and not any(map(words.YEAR.match, titles))
    return wide and len(body) > 2 and (numbered or len(body.columns) > 3 * len(body)) and _rows_differ_in_scale(rows)


def _rows_differ_in_scale(rows: list[Row]) -> bool:
    def magnitude(cell: str | None) -> float:
        spelled = spelling(cell) if cell else None
        return np.log10(abs(spelled.value("."))) if spelled and spelled.value(".") else np.nan

    sizes = np.ma.masked_invalid([[magnitude(cell) for cell in row[1:]] for row in rows])
    by_row, by_column = (np.ma.median(sizes, axis).std() for axis in (1, 0))
    return bool(by_row > max(0.4, 2 * by_column))


def transpose(layout: Layout) -> tuple[Layout, int]:
    """Turn a layout. Also return how many of its first columns were header rows, and so name the cases."""
    header = spread_groups(layout.header)
    columns = [
        pa.chunked_array([pa.array(cells, pa.string()), *column.chunks])
        for column, *cells in zip(layout.body.columns, *header, strict=True)
    ]
    turned = replace(layout.body, columns=columns, places=np.arange(len(columns[0]))).transposed()
    described = find_descriptors(layout)
    names = [turned.rows(row, row + 1)[0] for row in described.names]
    units = [turned.rows(row, row + 1)[0] for row in described.units]
    for row in names:
        row[: len(header)] = [None if cell and _is_corner(cell) else cell for cell in row[: len(header)]]
    is_case = (turned.filled() > 0) & ~np.isin(np.arange(len(turned)), described.all())
    new_header = names + [_marked_as_units(row, len(header)) for row in units]

    notes = [*layout.notes, say("The indicators are in rows, so the table was transposed.")]
    if described.others:
        titles = [next(filter(None, turned.rows(row, row + 1)[0])) for row in described.others]
        notes.append(say("Left out as descriptions of the indicators: {names}.", names=listing(titles)))
    return tidy_layout(Layout(new_header, layout.header_places, turned.keep(is_case), notes)), len(header)


def _is_corner(cell: str) -> bool:
    return words.INDICATORS.fullmatch(plain(cell)) is not None or is_unit_label(cell)


def _marked_as_units(row: Row, titles: int) -> Row:
    """Drop a row's `titles`, but keep the word for "unit" where the units alone would pass for names."""
    bare: Row = [None] * titles + row[titles:]
    if not titles or units_rows([[], bare]):
        return bare
    return [next((cell for cell in row[:titles] if cell and is_unit_label(cell)), None), *bare[1:]]
