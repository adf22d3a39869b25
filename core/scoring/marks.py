"""Words that apply to some of the rows: their flags, or their plausible grades."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from riskmill.core.data.encoder import Encoder
from riskmill.core.methods import Scores
from riskmill.core.result.messages import joined, say

Mark = tuple[str, np.ndarray]
"""Words, and a mask of the rows that they apply to."""


def flags(encoder: Encoder, frame: pd.DataFrame, X: np.ndarray, scores: Scores, learned: bool) -> Iterator[Mark]:
    """Yield the reasons to doubt a row's answer. The training range counts only if the model `learned` from it."""
    for column, indicator in enumerate(encoder.inputs):
        name, values = indicator.name, X[:, column]
        if (unknown := np.isnan(values)).any():
            blank = frame[name].isna().to_numpy()
            yield say("{name} is missing", name=name), blank
            if indicator.categories:
                yield say("{name} has a category not seen in training", name=name), unknown & ~blank
            else:
                yield say("{name} is uncertain", name=name), unknown & ~blank
        outside = ((values < indicator.low) | (values > indicator.high)) & learned
        if outside.any():
            yield say("{name} is outside the training range", name=name), outside
        if scores.beyond is not None and scores.beyond[:, column].any():
            yield say("{name} is beyond the model's range", name=name), scores.beyond[:, column] & ~outside
    yield from scores.flags.items()


def by_row(marks: Iterable[Mark], rows: int) -> list[list[str]]:
    """List each row's words."""
    list_of_row, lists = _distinct_lists(marks, rows)
    return [list(lists[number]) for number in list_of_row]


def in_words(marks: Iterable[Mark], rows: int) -> np.ndarray:
    """Join each row's words."""
    list_of_row, lists = _distinct_lists(marks, rows)
    phrase_of_row, in_use = pd.factorize(list_of_row)
    separator, phrases = say("; "), np.empty(len(in_use), object)
    for position, number in enumerate(in_use):
        phrases[position] = joined(lists[number], separator) if lists[number] else ""
    return phrases[phrase_of_row]


def _distinct_lists(marks: Iterable[Mark], rows: int) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Return the number of each row's list of words, and the lists. Rows with the same words share one."""
    list_of_row, lists = np.zeros(rows, int), [tuple[str, ...]()]
    for words, marked in marks:
        if marked.any():
            positions, extended = pd.factorize(list_of_row[marked])
            list_of_row[marked] = len(lists) + positions
            lists += [(*lists[number], words) for number in extended]
    return list_of_row, lists
