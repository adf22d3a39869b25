"""Tables whose indicators are in rows."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from riskmill.core.result.messages import say
from riskmill.core.tables import words
from riskmill.core.tables.grid import Row
from riskmill.core.tables.headers import spread_groups
from riskmill.core.tables.layout import Layout, find_layout
from riskmill.core.tables.notes import Note
from riskmill.core.tables.values import is_missing, is_number, plain, spelling


def indicators_in_rows(layout: Layout) -> bool:
    """Say whether the rows clearly are indicators: each has a name, and they are unlike one another."""
    body = layout.body
    if not 2 <= len(body) <= 500 or len(body.columns) < 4 or body.named:
        return False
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
    cases = len({re.sub(r"\d+", "", title) for title in titles}) == 1 and not any(map(words.YEAR.match, titles))
    return wide and len(body) > 2 and (cases or len(body.columns) > 3 * len(body)) and _rows_differ_in_scale(rows)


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
    leading = 0
    for row in turned.rows(0, 3):
        values = [cell for cell in row[len(header) :] if not is_missing(cell)]
        if values and any(map(is_number, values)):
            break
        leading += 1
    names = list(range(1, (leading if leading < 3 else 1) + 1))
    found = find_layout(replace(turned, named=False), names)
    for row in found.header:
        for column, cell in enumerate(row[: len(header)]):
            if cell and (words.INDICATORS.fullmatch(plain(cell)) or words.UNIT_LABEL.fullmatch(plain(cell))):
                row[column] = None
    notes = [*layout.notes, Note(say("The indicators are in rows, so the table was transposed.")), *found.notes]
    return replace(found, header_places=layout.header_places, notes=notes), len(header)
