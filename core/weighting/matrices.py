"""Cutting a grid of judgements into square matrices, each with its names and its title."""

from dataclasses import dataclass

from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.tables.cells import Cells
from riskmill.core.tables.grid import Row
from riskmill.core.tables.sought import bare_name
from riskmill.core.tables.values import is_missing, number_in

FIELD = "params.judgements"


@dataclass(frozen=True)
class Matrix:
    """Judgements whose rows and columns are in one order. `titles` are its corner cell and the words above it."""

    number: int
    cells: Cells
    names: list[str] | None
    titles: list[str]


@dataclass(frozen=True)
class _Line:
    """A row of judgements, which begin at the column `start`, and the rows of words just above it."""

    name: str | None
    cells: Row
    start: int
    above: Cells


def matrices_in(cells: Cells) -> list[Matrix]:
    """Cut the rows that hold numbers into square matrices. A matrix's first row, which is full, gives its size."""
    lines = _lines(cells)
    matrices: list[Matrix] = []
    while lines:
        number = len(matrices) + 1
        filled = [column for column, cell in enumerate(lines[0].cells) if cell]
        part, lines = lines[: len(filled)], lines[len(filled) :]
        if len(part) < len(filled) or any(any(line.cells[filled[-1] + 1 :]) for line in part):
            fault = say(
                "Matrix {number} is not square: its first row has {count} judgements.", number=number, count=len(filled)
            )
            raise InputError(fault, FIELD)
        matrices.append(_matrix(number, part, filled[0], filled[-1] + 1))
    return matrices


def _lines(cells: Cells) -> list[_Line]:
    lines: list[_Line] = []
    above: Cells = []
    for row in filter(any, cells):
        if all(number_in(cell) is None for cell in row):
            above.append(row)
            continue
        lead = next(column for column, cell in enumerate(row) if cell)
        is_named = number_in(row[lead]) is None and not is_missing(row[lead])
        start = lead + 1 if is_named else 0
        lines.append(_Line(row[lead] if is_named else None, row[start:], start, above))
        above = []
    return lines


def _matrix(number: int, lines: list[_Line], first: int, stop: int) -> Matrix:
    cells = [line.cells[first:stop] for line in lines]
    across, titles = _heading(lines[0], len(lines))
    down = [line.name for line in lines if line.name]
    for names in (across, down):
        refuse_repeats(number, names)
    if 0 < len(down) < len(lines):
        fault = say(
            "Matrix {number} names only the rows {names}. Name all or none.", number=number, names=listing(down)
        )
        raise InputError(fault, FIELD)
    if across and down:
        columns = _columns_of(number, down, across)
        cells = [[row[column] for column in columns] for row in cells]
    return Matrix(number, cells, down or across or None, titles)


def _heading(line: _Line, size: int) -> tuple[list[str], list[str]]:
    """Return the names over a matrix's columns, if it has any, and its titles, the nearest first."""
    rows = [[cell for cell in row if cell] for row in reversed(line.above)]
    titles = [" ".join(row) for row in rows]
    if not rows or len(rows[0]) not in (size, size + 1):
        return [], titles
    stands_over_numbers = any(line.above[-1][max(line.start, 1) :])
    if len(rows[0]) == 1 and not stands_over_numbers:
        return [], titles
    corner, names = rows[0][:-size], rows[0][-size:]
    return names, corner + titles[1:]


def refuse_repeats(number: int, names: list[str]) -> None:
    for position, name in enumerate(names):
        if name in names[:position]:
            fault = say("Matrix {number} names '{name}' twice. Give each its own name.", number=number, name=name)
            raise InputError(fault, FIELD)


def _columns_of(number: int, down: list[str], across: list[str]) -> list[int]:
    """Return each row's own column. A header that has none of the rows' names, such as C1, C2, is in their order."""
    if set(down) == set(across):
        return [across.index(name) for name in down]
    rows, columns = list(map(bare_name, down)), list(map(bare_name, across))
    if set(rows).isdisjoint(columns):
        return list(range(len(rows)))
    if sorted(rows) == sorted(set(columns)):
        return [columns.index(name) for name in rows]
    fault = say(
        "Matrix {number} has the rows {rows} but the columns {columns}. Give both the same names.",
        number=number,
        rows=listing(down),
        columns=listing(across),
    )
    raise InputError(fault, FIELD)
