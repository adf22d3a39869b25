"""Where indicators are in rows, the columns that describe them: their names, units, criteria and numbers."""

import re
from dataclasses import dataclass

from riskmill.core.tables import words
from riskmill.core.tables.grid import Row
from riskmill.core.tables.headers import is_unit, is_unit_label
from riskmill.core.tables.layout import Layout
from riskmill.core.tables.values import is_missing, is_number, plain

_MOST_LEADING, _MOST_ROWS = 6, 500
_NAMES = re.compile(r"(indicator|variable|feature)s?( names?)?|.{0,4}(指标|变量|因素)(名称|层)?")
_CRITERIA = re.compile(r"criteri(on|a)( layer)?|dimensions?|(准则|目标|要素)层?|维度|一级指标")
_SERIAL = re.compile(r"no|nr|#|id|序号|编号")


@dataclass(frozen=True)
class Descriptors:
    """Positions of columns: those that name the indicators, the broadest first, their units, and the rest."""

    names: list[int]
    units: list[int]
    others: list[int]
    titled: bool = False
    """Whether the header says that the names are those of indicators."""

    def all(self) -> list[int]:
        return [*self.names, *self.units, *self.others]


def find_descriptors(layout: Layout) -> Descriptors:
    """Sort the columns of words that come before the values, and a column of units wherever it is."""
    width = len(layout.body.columns)
    titles = [[plain(row[column] or "") for row in layout.header] for column in range(width)]
    cells = [layout.body.cells(column, 0, _MOST_ROWS) for column in range(min(width, _MOST_LEADING + 1))]

    def titled(column: int, pattern: re.Pattern[str]) -> bool:
        return any(map(pattern.fullmatch, titles[column]))

    units = [column for column in range(width) if any(map(is_unit_label, titles[column]))]
    serial = [0] if titled(0, _SERIAL) and all(map(is_number, cells[0])) else []
    unsorted = [column for column in range(len(cells)) if column not in units + serial]
    values = next((column for column in unsorted if any(map(is_number, cells[column]))), None)
    if values is None:  # The values are words too, so only the titles can tell.
        values = 1 + max((i for i in unsorted if titled(i, _NAMES) or titled(i, _CRITERIA)), default=0)
    leading = [column for column in unsorted if column < values and any(cells[column])]
    units += [column for column in leading[1:] if not titled(column, _NAMES) and _are_units(cells[column])]
    leading = [column for column in leading if column not in units]
    if not leading:
        return Descriptors([], [], [])

    complete = [column for column in leading if _name_every_row(cells[column])]
    said = [i for i in complete if titled(i, _NAMES)] or [i for i in complete if titled(i, words.INDICATORS)]
    if said:
        names = said[-1:]
    elif complete and (len(leading) > 2 or complete[-1] != leading[-1] or titled(leading[0], _CRITERIA)):
        names = [next((column for column in complete if not titled(column, _CRITERIA)), complete[0])]
    else:
        names = leading if len(leading) <= 2 or any(titled(i, _NAMES) for i in leading) else leading[:1]
    # Under a criterion or a serial number, or beside units, the names need not come first to be believed.
    framed = bool(units or serial) or titled(0, _CRITERIA)
    others = [column for column in serial + leading if column not in names]
    return Descriptors(names, units, others, titled=bool(said) and framed)


def _name_every_row(cells: Row) -> bool:
    return None not in cells and len(set(cells)) == len(cells)


def _are_units(cells: Row) -> bool:
    written = [cell for cell in cells if cell and not is_missing(cell)]
    return 2 * sum(map(is_unit, written)) > len(written)
