"""Work on several columns at once; Arrow's kernels release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def each(function: Callable[[Any], T], columns: Sequence[Any], rows: int) -> list[T]:
    """Map over columns, in threads if they have many `rows`."""
    if rows < 20_000:
        return list(map(function, columns))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, columns))
