"""Missing codes that nobody announced: runs of nines, far from a column's other numbers."""

import re

import numpy as np

_NINES = re.compile(r"-99(\.9+)?|-?9{3,9}(\.9+)?")
_ROUND = 10.0 ** np.arange(2, 10)
_FAR = 9
"""A code is more than so many times as large as any value, or negative where no value is."""

_FEWEST_VALUES, _LONGEST_SCALE, _NO_ANSWER = 5, 10, 99.0


def beyond(span: tuple[float, float], numbers: np.ndarray) -> list[float]:
    """Return the codes among `numbers`, for a column whose values lie within `span`."""
    low, high = span
    reach = _FAR * max(abs(low), abs(high))
    is_far = (numbers > reach) | (numbers < (0 if low >= 0 else -reach))
    return _runs_of_nines(numbers[is_far]) if is_far.any() else []


def unannounced(numbers: np.ndarray, span: tuple[float, float]) -> list[float]:
    """Return the codes in a column that is read for the first time. `span` is its range, codes included."""
    if span[1] == _NO_ANSWER and _is_short_scale(numbers):
        return [_NO_ANSWER]
    if not any(map(_is_run_of_nines, span)):
        return []
    suspects = _runs_of_nines(numbers)
    values = numbers[~np.isin(numbers, suspects) & ~np.isnan(numbers)]
    if len(values) < _FEWEST_VALUES or values.min() == values.max():
        return []
    return beyond((values.min(), values.max()), np.array(suspects))


def _is_short_scale(numbers: np.ndarray) -> bool:
    """Recognise answers such as 1 to 5, among which 99 stands for none more than once."""
    answers = numbers[numbers < _NO_ANSWER]
    if len(answers) < _FEWEST_VALUES or np.count_nonzero(numbers == _NO_ANSWER) < 2:
        return False
    return bool(0 <= answers.min() < answers.max() <= _LONGEST_SCALE and (answers == np.round(answers)).all())


def _runs_of_nines(numbers: np.ndarray) -> list[float]:
    next_round = np.floor(np.abs(numbers)) + 1
    return [number for number in np.unique(numbers[np.isin(next_round, _ROUND)]).tolist() if _is_run_of_nines(number)]


def _is_run_of_nines(number: float) -> bool:
    return _NINES.fullmatch(f"{number:.15g}") is not None
