"""Work on several parts of a long table at once. Arrow's and NumPy's kernels release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")
_BLOCK_ROWS = 50_000


def each(function: Callable[[Any], T], columns: Sequence[Any], rows: int) -> list[T]:
    """Map over columns, in threads if they have many `rows`."""
    if rows < 20_000:
        return list(map(function, columns))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, columns))


def by_blocks(function: Callable[[slice], T], rows: int) -> list[T]:
    """Map over blocks of rows, of which there is at least one."""
    blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, max(rows, 1), _BLOCK_ROWS)]
    return each(function, blocks, rows if len(blocks) > 1 else 0)
