"""Several numbers in one field, as people type them: 0; 50; 60, or 40%, 30%, or 6-16, or 0-50, 50-60."""

import re
from itertools import pairwise
from unicodedata import normalize

from riskmill.core.result.messages import say
from riskmill.core.tables.values import number_in

_BETWEEN = re.compile(r"[,;、\n]|(?<=[\d%])\s*<\s*(?=[-+.\d])|(?<=[\d%])\s+(?=[-+]?\.?\d)")
_TO = re.compile(r"(?<=[\d%])(?:-|\s+-\s+|\s*(?:\.\.|[~–—至到])\s*)(?=[-+−]?\.?\d)")


def numbers_in(typed: str) -> list[float]:
    """Return the numbers, or the ends of ranges that follow one another. Raise `ValueError` for anything else."""
    text = normalize("NFKC", typed).strip().strip("[]()")
    if text.startswith(("<", "≤", ">", "≥")):
        raise ValueError(say("Give both outer ends as numbers, such as 0-50, 50-60, 60-100"))
    if ";" in text and re.search(r"\d,\d", typed):  # A Chinese comma is no decimal mark.
        raise ValueError(say("Use either commas or semicolons between the numbers, and a point for decimals"))
    ranges = [list(map(number, _TO.split(part.strip()))) for part in _BETWEEN.split(text) if part.strip()]
    if len(ranges) == 1 or all(len(ends) == 1 for ends in ranges):
        return [end for ends in ranges for end in ends]
    for chain in (ranges, [ends[::-1] for ends in ranges]):
        if min(map(len, chain)) > 1 and all(before[-1] == after[0] for before, after in pairwise(chain)):
            return [chain[0][0], *(end for ends in chain for end in ends[1:])]
    raise ValueError(say("Each range must begin where the one before it ends, such as 0-50, 50-60"))


def number(typed: str) -> float:
    """Return one number, such as 0.4, 40% or 2/5."""
    value = number_in(typed)
    if value is None:
        raise ValueError(say("'{text}' is not a number", text=typed))
    return value
