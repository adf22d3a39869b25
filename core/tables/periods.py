"""The order in time of periods as people write them: 2021年, 2021-03, Q1 2021, 一季度, Jan-21, month 10."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from riskmill.core.tables.keys import Key, key_of
from riskmill.core.tables.table import Table
from riskmill.core.tables.values import plain

_DIGITS = str.maketrans("〇零一二三四五六七八九", "00123456789")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})(?:r?uary|ch|il|[ey]|ust|t|t?ember|ober)?(?![a-z])")
_STEPS = [
    "上半年|上旬|年初|春|spring|first",
    "下半年|中旬|年中|夏|summer|second",
    "下旬|年[末底]|秋|autumn|fall|third",
    "冬|winter|fourth",
]
_YEAR = re.compile(r"(?<!\d)(?:19|20|21)\d\d(?!\d)")
_SHORT_YEAR = re.compile(r"(?:(?<=[a-z]{3}[-'])|(?<=[qh][1-4][-' /])|(?<=[1-4][qh]))\d\d$")
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d)(.*)")
_YEAR_AND_MONTH = r"(19|20)\d\d\.(0?[1-9]|1[0-2])"
_FILLERS = re.compile(r"[\W\d_年月日号第]|(?<=\d)(st|nd|rd|th)")
_Time = tuple[int, ...]


def periods_of(table: Table, name: str) -> tuple[Key, bool]:
    """Return the periods numbered by time, and whether that order is known and not just the file's."""
    key = key_of(table, name, "period")
    if name in table.reading.grades:
        given = pd.Index(table.column(name).categories).get_indexer(key.names)
        places: np.ndarray | None = np.unique(given, return_inverse=True)[1]
    else:
        places = places_in_time(key.names)
    if places is None:
        return key, False
    return Key(places[key.codes], key.names[np.unique(places, return_index=True)[1]]), True


def places_in_time(names: pd.Index) -> np.ndarray | None:
    """Number periods from 0 for the earliest, or return None if their names do not tell.

    They come in order of first appearance. Two spellings of one period get one number.
    """
    if (values := _numbers_or_dates(names)) is not None:
        return np.unique(values, return_inverse=True)[1]
    spelled = [_in_digits(plain(name)) for name in names]
    if all(map(_YEAR_LAST.fullmatch, spelled)):
        return _of_dates_with_year_last(spelled)
    times = list(map(_time, spelled))
    are_alike = len({_FILLERS.sub("", _MONTH.sub("", name)) for name in spelled}) == 1
    are_dated = all(map(_YEAR.search, spelled)) and len(set(times)) == len(times)
    if not all(times) or not (are_alike or are_dated) or _pass_new_year(spelled, times):
        return None
    return _numbered(times)


def _numbers_or_dates(names: pd.Index) -> np.ndarray | None:
    """Read what needs no loop. 2021.10 is October, and so no number."""
    if names.str.fullmatch(_YEAR_AND_MONTH).all():
        return None
    with suppress(ValueError):
        return names.astype("float64[pyarrow]").to_numpy(float)
    if names.str.match(r"\d{4}-\d\d-\d\d").all():
        with suppress(ValueError):
            return pd.to_datetime(names, format="ISO8601", utc=True).tz_localize(None).to_numpy()
    return None


def _in_digits(name: str) -> str:
    for number, step in enumerate(_STEPS, 1):
        name = re.sub(step, f" {number} ", name)
    name = name.replace("元月", "1月").translate(_DIGITS)
    return re.sub(r"(\d?)十(\d?)", lambda tens: f"{tens[1] or 1}{tens[2] or 0}", name)


def _time(name: str) -> _Time:
    """Return a name's numbers, with its year first and then its month."""
    leading = []
    if year := _YEAR.search(name) or _SHORT_YEAR.search(name):
        leading.append(int(year[0]))
        name = f"{name[: year.start()]} {name[year.end() :]}"
    if month := _MONTH.search(name):
        leading.append(_MONTHS.index(month[1]) + 1)
    return (*leading, *map(int, re.findall(r"\d{1,18}", name)))


def _of_dates_with_year_last(names: Sequence[str]) -> np.ndarray | None:
    """Read 03/04/2021 with the day first or the month. If both are possible, they must agree or one suit the file."""
    parts = [list(map(int, re.findall(r"\d{1,18}", name))) for name in names]
    day_first = [(year, second, first, *rest) for first, second, year, *rest in parts]
    month_first = [(year, first, second, *rest) for first, second, year, *rest in parts]
    orders = [_numbered(times) for times in (day_first, month_first) if all(time[1] <= 12 for time in times)]
    if orders and np.array_equal(orders[0], orders[-1]):
        return orders[0]
    return next((order for order in orders if (np.diff(order) > 0).all()), None)


def _pass_new_year(names: Sequence[str], times: Sequence[_Time]) -> bool:
    """Recognise months without a year that run on, as Nov, Dec, Jan do."""
    if any(len(time) > 1 for time in times) or not all("月" in name or _MONTH.search(name) for name in names):
        return False
    months = np.ravel(times)
    return bool(12 in months and (np.diff(months) % 12).sum() < np.ptp(months))


def _numbered(times: Sequence[_Time]) -> np.ndarray:
    places = {time: place for place, time in enumerate(sorted(set(times)))}
    return np.array([places[time] for time in times])
