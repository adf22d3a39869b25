"""How large a table may be."""

from zipfile import ZipFile

from riskmill.core.errors import InputError
from riskmill.core.result.messages import say

MOST_BYTES = 256 * 2**20
MOST_UNPACKED_BYTES = 512 * 2**20
MOST_ROWS = 5_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 130_000_000
# All formats but delimited text pass through a Python object for each cell.
MOST_OBJECT_CELLS = 20_000_000
# Squares and products of such numbers, and their sums over any table, are still finite.
LARGEST_NUMBER = 1e50


def check(what: str, amount: int, limit: int) -> None:
    """Refuse an amount that is over its limit. Counting may stop as soon as it is. `what` is a message."""
    if amount > limit:
        raise InputError(
            say(
                "The file has at least {amount:,} {what}, and the limit is {limit:,}. "
                "Remove what is not needed, or use a sample of the rows.",
                amount=amount,
                what=what,
                limit=limit,
            ),
            "file",
        )


def check_shape(rows: int, columns: int, most_cells: int | None = None) -> None:
    check(say("rows"), rows, MOST_ROWS)
    check(say("columns"), columns, MOST_COLUMNS)
    check(say("cells"), rows * columns, most_cells or MOST_CELLS)


def check_archive(archive: ZipFile) -> None:
    check(say("bytes when unpacked"), sum(part.file_size for part in archive.infolist()), MOST_UNPACKED_BYTES)


def check_lines(lines: int, columns: int) -> None:
    """Refuse text that is too large with its blank lines, each of which is held as a row of blank cells."""
    check(say("columns"), columns, MOST_COLUMNS)
    check(say("lines, counting blank ones"), lines, 3 * MOST_ROWS)
    check(say("cells, counting those of blank lines"), lines * columns, 3 * MOST_CELLS)
