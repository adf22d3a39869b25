"""Work on several columns at once; Arrow's kernels release the GIL."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")


def each(function: Callable[[Any], T], columns: Sequence[Any]) -> list[T]:
    """Map over columns, in threads if they are long."""
    if not columns or len(columns[0]) < 20_000:
        return list(map(function, columns))
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(function, columns))
