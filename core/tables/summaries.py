"""Telling a row of totals or statistics from a row of data with a name like one, such as "Max depth"."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskmill.core.tables.grid import Grid, Row
from riskmill.core.tables.values import Decimal, is_missing, is_number, plain, spelling

FEW_ROWS = 5
TOTAL = r"(?i)^((grand |sub[ -]?)?totals?|[合总小共]\s*计|总\s*和)\s*[:：]?$"
"""Names that no row of data has, wherever it stands."""
_STATISTIC = re.compile(
    r"(mean|average|avg|median|minimum|maximum|(std|standard)\.? ?dev(iation)?|(mean|average|min|max)\.? value"
    r"|平均[值数]?|均值|中位数|最[大小]值|标准差)( ?(:|\((n ?=.*|sd)\)|± ?sd))?"
)
_TOTAL_WITH_REMARK = re.compile(r"((grand |sub[ -]?)?totals?|[合总小共] ?计) ?([:=].*|\(n ?=.*)|[合小] ?计.{0,6}")
_SHORT_NAME = re.compile(r"(sum|min|max|std|sd|count|variance|方差)( ?[:(=].*)?")
_PLAIN_NUMBER = r"^-?\d{1,50}(\.\d+)?([eE][-+]?\d\d?)?$"
_MOST_COLUMNS, _MOST_CELLS = 24, 500_000

Formula = Callable[[np.ndarray], list[float]]


def _sum(values: np.ndarray) -> list[float]:
    return [values.sum()]


# Each statistic's names, its values, and the share of columns that must agree: a total row also holds rates.
_FORMULAS: list[tuple[re.Pattern[str], Formula, float]] = [
    (re.compile(r"\b((sub)?totals?|sum)\b|[合总小共累] ?计|总 ?[和数量额]"), _sum, 0.5),
    (re.compile(r"\b(mean|average|avg)\b|平均|均值"), lambda x: [x.mean()], 0.75),
    (re.compile(r"\bmedian\b|中位数"), lambda x: [np.median(x)], 1),
    (re.compile(r"\bmin(imum)?\b|最[小低]"), lambda x: [x.min()], 1),
    (re.compile(r"\bmax(imum)?\b|最[大高]"), lambda x: [x.max()], 1),
    (re.compile(r"\b(std|sd|stdev|deviation)\b|标准差"), lambda x: [x.std(), x.std(ddof=1)], 0.75),
    (re.compile(r"\bvariance\b|方差"), lambda x: [x.var(), x.var(ddof=1)], 0.75),
    (re.compile(r"\bcount\b|计数"), lambda x: [len(x)], 1),
]


def names_statistic(name: str) -> bool:
    """Say whether a name has a statistic's word in it. Only then can its row be a summary."""
    return any(pattern.search(plain(name)) for pattern, _, _ in _FORMULAS)


def is_summary(row: Row, above: Grid, under_summary: bool = False) -> bool:
    """Judge a row whose first cell names a statistic. `above` holds the rows of data."""
    column, name = next((column, plain(cell)) for column, cell in enumerate(row) if cell)
    if re.fullmatch(TOTAL, name) or _TOTAL_WITH_REMARK.fullmatch(name):
        return True
    names = [cell for cell in above.cells(column, 0, 80) if not is_missing(cell)]
    clear = _STATISTIC.fullmatch(name) is not None
    bare = clear or _SHORT_NAME.fullmatch(name) is not None
    among_numbers = 2 * sum(map(is_number, names)) > len(names)
    if bare and (among_numbers or under_summary):
        return True
    if _is_category(row[column] or "", above.columns[column], names):
        return False
    return (clear and len(above) >= FEW_ROWS) or holds_statistic(row, above)


def _is_category(name: str, column: pa.ChunkedArray, names: list[str | None]) -> bool:
    """Tell 'average' as one grade of several from the row of averages."""
    return bool(pc.any(pc.equal(column, name)).as_py()) or {"good", "poor"} <= {plain(each or "") for each in names}


def holds_statistic(row: Row, rows: Grid) -> bool:
    """Say whether a row's numbers are the statistic of `rows` that it names, to the digits that are written."""
    (_, name), *cells = [(column, cell) for column, cell in enumerate(row) if cell and not is_missing(cell)]
    # A summary has nothing to say in a column of words.
    if len(rows) < 2 or not cells or any(spelling(cell) is None and cell != name for _, cell in cells):
        return False
    numbers = [(column, cell) for column, cell in cells if spelling(cell)]
    sample = numbers[: max(2, min(_MOST_COLUMNS, _MOST_CELLS // len(rows)))]
    columns = [(cell, *_numbers(rows.columns[column], cell)) for column, cell in sample]
    # Any row of a constant column is its own minimum, maximum and mean.
    telling = any(len(np.unique(values)) > 1 for _, values, _ in columns)
    least = 1 if len(rows) >= FEW_ROWS else min(2, len(row) - 1)
    for pattern, formula, share in _FORMULAS:
        if telling and pattern.search(plain(name)):
            agreeing = sum(_agrees(cell, values, decimal, formula) for cell, values, decimal in columns)
            if agreeing >= max(least, share * len(columns)):
                return True
    return False


def _numbers(column: pa.ChunkedArray, summary: str) -> tuple[np.ndarray, Decimal]:
    """Return a column's numbers, and its decimal mark."""
    cells = column.drop_null()
    is_plain = pc.match_substring_regex(cells, _PLAIN_NUMBER)
    others = list(filter(None, map(spelling, cells.filter(pc.invert(is_plain)).to_pylist())))
    if any(each and each.decimal == "," for each in [*others, spelling(summary)]):
        return np.array([each.value(",") for each in map(spelling, cells.to_pylist()) if each]), ","
    plain_numbers = cells.filter(is_plain).cast(pa.float64()).to_numpy()
    return np.concatenate([plain_numbers, [each.value(".") for each in others]]), "."


def _agrees(cell: str, values: np.ndarray, decimal: Decimal, formula: Formula) -> bool:
    written = _value(cell, decimal)
    if len(values) < 2:
        return False
    # The cell with all digits 0 but a last 1 is the step that it was rounded to.
    step = abs(_value(re.sub(r"0(?=\D*$)", "1", re.sub(r"\d", "0", cell.replace(_thousands(decimal), ""))), decimal))
    rounding = 0 if re.search(r"\d[eE/]", cell) else step / 2
    with np.errstate(all="ignore"):
        # The parts of a sum may have been rounded too, after it was taken.
        if step < 1 and formula is _sum:
            rounding *= 1 + np.sqrt(len(values))
        return bool(np.isclose(formula(values), written, rtol=1e-3, atol=rounding).any())


def _thousands(decimal: Decimal) -> str:
    return "," if decimal == "." else "."


def _value(cell: str, decimal: Decimal) -> float:
    spelled = spelling(cell)
    return spelled.value(decimal) if spelled else 0
