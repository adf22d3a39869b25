"""What each column is for: an indicator, a label that travels with its row, or nothing."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from riskmill.core.tables import words
from riskmill.core.tables.table import Column
from riskmill.core.tables.values import plain, too_large

# Dates as whole numbers: years, a spreadsheet's day counts, 202101, 20210131 and Unix time.
_DATES = [(1900, 2100), (25_000, 55_000), (190_001, 210_012), (19e6, 21e6), (9e8, 3e9)]
_LONG_NUMBER = re.compile(r"\d{15,}[Xx]?")
_OXIDES = {"no2", "nox", "so2"}


def is_label(column: Column, values: pd.Series, first: bool, names: Collection[str]) -> bool:
    """Say whether a column holds names, serial numbers, dates or an earlier prediction. `names` are all columns'."""
    name = plain(re.sub(r"(?<=[a-z])(?=I[Dd]$|No$|Code$)", " ", column.name))
    if column.kind in ("text", "date") or words.PREDICTION.fullmatch(name):
        return True
    if column.categories and all(map(_LONG_NUMBER.fullmatch, column.categories)):
        return True
    if words.IDENTIFIER.fullmatch(name):
        return values.dtype != float or not _is_measured(name, values.dropna(), names)

    code, period = words.CODE.fullmatch(name), words.PERIOD.fullmatch(name)
    numbering = code or words.NUMBERING.fullmatch(name)
    names_objects = words.OBJECT.fullmatch(name)
    if column.kind != "number" or not (first or numbering or period or names_objects):
        return False
    numbers = _whole_numbers(column, values)
    if numbers is None:
        return False
    # A huge number is a bad cell, and says nothing of what the column is for.
    sound = ~too_large(numbers)
    if not sound.any():
        return False
    if period and any(low <= numbers[sound].min() and numbers[sound].max() <= high for low, high in _DATES):
        return True
    is_yes_or_no = np.isin(numbers, (0, 1)).all()
    if (names_objects and not is_yes_or_no) or (code and _have_one_length(numbers[sound])):
        return True
    if numbering:
        are_distinct = len(np.unique(numbers)) == len(values) > 2
        return bool(are_distinct and (code or (np.diff(numbers[sound]) > 0).all()))
    offsets = (numbers - np.arange(len(numbers)))[sound]
    return bool(first and len(numbers) >= 5 and offsets[0] in (0, 1) and (offsets == offsets[0]).all())


def _is_measured(name: str, values: pd.Series, names: Collection[str]) -> bool:
    """Tell nitric oxide from a serial number under NO, and an inner diameter from one under ID."""
    counts_up = values.is_monotonic_increasing and values.is_unique
    if counts_up or not (name == "no" or name.endswith("id")):
        return False
    has_fractions = (values != values.round()).any()
    is_oxide = name == "no" and any(re.sub(r"\W.*", "", plain(other)) in _OXIDES for other in names)
    return bool(has_fractions or is_oxide)


def _whole_numbers(column: Column, values: pd.Series) -> np.ndarray | None:
    """Return the numbers without their gaps, if all are whole."""
    if column.problem:
        values = pd.to_numeric(values, errors="coerce").astype(float)
        only_huge = values.isna().sum() == column.missing and too_large(values.to_numpy()).any()
        if not only_huge:
            return None
    numbers = values.dropna().to_numpy()
    return numbers if (numbers == np.round(numbers)).all() else None


def _have_one_length(numbers: np.ndarray) -> bool:
    """Say whether all have the same three or more digits, as codes do."""
    return bool(numbers.min() >= 100 and len(f"{numbers.min():.0f}") == len(f"{numbers.max():.0f}"))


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
