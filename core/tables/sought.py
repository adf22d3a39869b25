"""Finding a table by the names of the columns that a model needs."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace

from riskmill.core.tables.grid import Grid
from riskmill.core.tables.layout import HEAD_ROWS, Layout, find_layout
from riskmill.core.tables.table import Reading
from riskmill.core.tables.values import plain

_WIDEST = 300


def bare_name(name: object) -> str:
    """Fold a column's name, so that case, width and spacing need not agree."""
    return re.sub("[ _]", "", plain(str(name)))


def layout_with(wanted: Collection[str], grid: Grid, reading: Reading) -> Layout | None:
    """Return the layout whose header has all the `wanted` names, if there is one."""
    if grid.named or reading.header_rows is not None or len(grid.columns) > _WIDEST:
        return None
    head = replace(grid, columns=[column[:HEAD_ROWS] for column in grid.columns], places=grid.places[:HEAD_ROWS])
    rows = zip(head.places.tolist(), head.rows(0, HEAD_ROWS), strict=True)
    place = next((place for place, row in rows if _has_all(row, wanted)), None)
    if place is None:
        return None
    # The usual search also knows a row of units, and a group above the names.
    usual = find_layout(grid, None) if len(grid) > place + 1 else None
    if usual and place in usual.header_places and _has_all(usual.names(), wanted):
        return usual
    return find_layout(grid, [place])


def in_rows(wanted: Collection[str], layout: Layout) -> bool:
    """Say whether the `wanted` names run down the first column."""
    first = layout.body.cells(0, 0, 2 * len(wanted) + HEAD_ROWS)
    return len(wanted) > 1 and _has_all([*first, *(row[0] for row in layout.header)], wanted)


def _has_all(cells: Iterable[str | None], wanted: Collection[str]) -> bool:
    return set(map(bare_name, filter(None, cells))) >= set(map(bare_name, wanted))
