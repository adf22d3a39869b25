"""Columns whose digits name things and measure nothing: 007, K2, or the number of a card."""

import re

import numpy as np
import pyarrow.compute as pc

from riskmill.core.tables.column_text import SAMPLE, ColumnText
from riskmill.core.tables.notation import is_detection_limit

_PADDED = r"^0\d+$"
_TOO_LONG_FOR_A_FLOAT = r"^\d{15,40}[1-9]0{0,3}$"
_MOST_NUMBERED_THINGS = 12
_CODE = re.compile(r"[A-Za-z]{1,3}-?\d+[A-Za-z]?|\d+[A-Za-z]{1,3}")


def holds_codes(cells: ColumnText) -> bool:
    """Say whether cells that look like numbers must be kept as they were written."""
    first = cells.bare[:SAMPLE]
    if (first > np.floor(first)).any() or not cells.bare_count:
        return False
    if cells.counts:
        return _mixes_in_codes(cells)
    return _has_long_numbers(cells) or _is_padded(cells)


def _has_long_numbers(cells: ColumnText) -> bool:
    if not np.fmax.reduce(cells.bare) >= 1e15:
        return False
    return 2 * (pc.sum(pc.match_substring_regex(cells.text, _TOO_LONG_FOR_A_FLOAT)).as_py() or 0) > cells.bare_count


def _is_padded(cells: ColumnText) -> bool:
    """Recognise leading zeros that are meant. A lone 05 is a slip, and many numbers of two digits are a quantity."""
    if not (padded := _padded_count(cells)):
        return False
    widths = pc.binary_length(cells.text.filter(~np.isnan(cells.bare))).to_numpy()
    if widths.max() == 2:
        return bool(widths.min() == 2 and len(cells.distinct_bare) <= _MOST_NUMBERED_THINGS)
    return bool(widths.min() == widths.max() or (padded > 1 and widths.min() > 2))


def _padded_count(cells: ColumnText) -> int:
    with_zero = cells.text.filter(pc.starts_with(cells.text, "0"))
    return pc.sum(pc.match_substring_regex(with_zero, _PADDED)).as_py() or 0


def _mixes_in_codes(cells: ColumnText) -> bool:
    """Recognise 007, 010 and K2, or 1, 2 and K2. Among plain numbers, a lone code is more likely a slip."""
    if all(is_detection_limit(cell, "") for cell in cells.counts):
        return False
    words = [cell for cell in cells.counts if cell not in cells.spellings or _CODE.fullmatch(cell)]
    if words and _padded_count(cells) > 1:
        return True
    recurs = all(map(_CODE.fullmatch, cells.counts)) and max(cells.counts.values()) > 1
    return recurs and len(cells.distinct_bare) + len(cells.counts) <= _MOST_NUMBERED_THINGS
