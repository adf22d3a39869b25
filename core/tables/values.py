"""Cells as numbers or categories."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from riskmill.core.errors import InputError


def gaps(column: pd.Series) -> np.ndarray:
    """Mark the cells that hold no value."""
    return column.isna().to_numpy()


def as_numbers(column: pd.Series) -> np.ndarray:
    """Return a column as finite numbers and NaN, naming the first cell that is neither."""
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    bad = np.flatnonzero(~np.isfinite(numbers) & ~gaps(column))
    if len(bad):
        raise InputError(
            f"Column '{column.name}', row {column.index[bad[0]]}: '{column.iloc[bad[0]]}' is not a number. "
            "Correct the cell or leave it blank.",
            "rows",
        )
    return numbers


def category_names(values: Iterable[object]) -> list[str]:
    """Spell categories as text."""
    return [str(value) for value in values]


def category_codes(column: pd.Series, categories: Sequence[str]) -> np.ndarray:
    """Return each cell's position in `categories`, or NaN."""
    return column.astype(object).map({name: code for code, name in enumerate(categories)}).to_numpy(float)
