"""What each column is for: an indicator, a label that travels with its row, or nothing."""

import numpy as np
import pandas as pd

from riskmill.core.tables import words
from riskmill.core.tables.table import Column
from riskmill.core.tables.values import plain, too_large

# Dates as whole numbers: years, a spreadsheet's day counts, 202101, 20210131 and Unix time.
_DATES = [(1900, 2100), (25_000, 55_000), (190_001, 210_012), (19e6, 21e6), (9e8, 3e9)]


def is_label(column: Column, values: pd.Series, first: bool) -> bool:
    """Say whether a column holds names, serial numbers, dates or an earlier prediction."""
    name = plain(column.name)
    if column.kind in ("text", "date") or words.IDENTIFIER.fullmatch(name) or words.PREDICTION.fullmatch(name):
        return True
    code, period = words.CODE.fullmatch(name), words.PERIOD.fullmatch(name)
    numbering = code or words.NUMBERING.fullmatch(name)
    if column.kind != "number" or not (first or numbering or period):
        return False
    if column.problem:
        values = pd.to_numeric(values, errors="coerce").astype(float)
        only_huge = values.isna().sum() == column.missing and too_large(values.to_numpy()).any()
        if not only_huge:
            return False
    # A huge number is a bad cell, and says nothing of what the column is for.
    numbers = values.dropna().to_numpy()
    sound = ~too_large(numbers)
    if (numbers != np.round(numbers)).any():
        return False
    if period and sound.any() and any(_between(numbers[sound], low, high) for low, high in _DATES):
        return True
    if numbering:
        rising = values[~too_large(values.to_numpy())].is_monotonic_increasing
        return bool(values.is_unique and len(numbers) > 2 and (code or rising))
    offsets = (numbers - np.arange(len(numbers)))[sound]
    return bool(first and len(numbers) >= 5 and sound.any() and offsets[0] in (0, 1) and (offsets == offsets[0]).all())


def _between(numbers: np.ndarray, low: float, high: float) -> bool:
    return bool(low <= numbers.min() and numbers.max() <= high)


def is_constant(values: pd.Series) -> bool:
    """Say whether all cells that have a value have the same."""
    if len(values) < 3:
        return False
    if values.dtype == float:
        # Many times quicker than pandas on a short column, which counts in a wide table.
        first = values.to_numpy()[:50]
        varies_early = np.fmin.reduce(first) < np.fmax.reduce(first)
    else:
        varies_early = values.iloc[:50].nunique() > 1
    return not varies_early and values.nunique() <= 1
