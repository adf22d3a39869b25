"""How large a table may be."""

from riskmill.core.errors import InputError

MOST_BYTES = 256 * 2**20
MOST_UNPACKED_BYTES = 512 * 2**20
MOST_ROWS = 5_000_000
MOST_COLUMNS = 20_000
MOST_CELLS = 130_000_000
MOST_WORKBOOK_CELLS = 20_000_000


def check(what: str, amount: int, limit: int) -> None:
    """Refuse an amount that is over its limit."""
    if amount > limit:
        raise InputError(
            f"The file has {amount:,} {what}, and the limit is {limit:,}. "
            "Remove what is not needed, or use a sample of the rows.",
            "file",
        )


def check_shape(rows: int, columns: int, most_cells: int = MOST_CELLS) -> None:
    check("rows", rows, MOST_ROWS)
    check("columns", columns, MOST_COLUMNS)
    check("cells", rows * columns, most_cells)
