"""A table of votes as one row for each object, with a column of counts for each indicator and grade."""

from collections import Counter

import numpy as np
import pandas as pd

from riskmill.core.data.votes import Votes
from riskmill.core.errors import InputError, unknown
from riskmill.core.result.messages import say, sentences
from riskmill.core.tables import Table
from riskmill.core.tables.column_text import ColumnText
from riskmill.core.tables.derived import by_group
from riskmill.core.tables.keys import Groups, key_of
from riskmill.core.tables.notation import Notation
from riskmill.core.tables.sought import bare_name
from riskmill.core.tables.values import place
from riskmill.core.tables.vote_columns import VoteColumns

SOLE_INDICATOR = "votes"
"""The name of the one indicator where the rows are objects."""


def votes_in(table: Table, columns: VoteColumns) -> Votes:
    """Return the indicators of a table of votes, with their criteria and weights."""
    if columns.indicator is None:
        return Votes(indicators=[SOLE_INDICATOR], grades=columns.grades, paths=[[]])
    keys = [key_of(table, name) for name in (*columns.criteria, columns.indicator)]
    indicators = Groups.of(keys, len(table.frame))
    paths = [list(path) for path in zip(*(key.at(indicators.firsts) for key in keys), strict=True)]
    uses = Counter(path[-1] for path in paths)
    return Votes(
        indicators=[path[-1] if uses[path[-1]] == 1 else " ".join(path) for path in paths],
        grades=columns.grades,
        paths=[path[:-1] for path in paths],
        weights=_weights(table, columns.weights, indicators) if columns.weights else None,
    )


def _weights(table: Table, names: list[str], indicators: Groups) -> list[float]:
    """Return the last column of weights, times those of the criteria unless it adds up to a whole by itself."""
    own = table.checked(names)[names[-1]]
    weights = own.groupby(indicators.codes).first().to_numpy()
    of_row = weights[indicators.codes]
    if (bad := ~(of_row >= 0) | (own.notna() & (own != of_row)).to_numpy()).any():
        fault = say(
            "{place}: each indicator needs one weight, not below 0 and the same for all objects. Correct the cell.",
            place=place(own, int(bad.argmax())),
        )
        raise InputError(fault, "file")
    if not np.isclose(weights.sum(), [1, 100], rtol=0.02).any():
        weights = weights * table.frame[names[:-1]].ffill().iloc[indicators.firsts].prod(axis=1).to_numpy()
    return weights.tolist()


def tally(table: Table, columns: VoteColumns, votes: Votes, period: str | None) -> Table:
    """Arrange the counts. They are NaN where an indicator has no votes, and absent if it has no row at all."""
    rows, keys = len(table.frame), [*columns.objects, *filter(None, [period])]
    if columns.indicator is None:
        objects, indicators = Groups(np.arange(rows)), np.zeros(rows, int)
    else:
        objects, indicators = Groups.of((key_of(table, name) for name in keys), rows), _positions(table, columns, votes)
    if repeat := Groups(pd.factorize(objects.codes * len(votes.indicators) + indicators)[0]).first_repeat():
        first, second = table.frame.index[list(repeat)]
        fault = say(
            "Rows {first} and {second} both hold the votes on '{name}'. Add them up, or add a column that names each "
            "row's project.",
            first=first,
            second=second,
            name=votes.indicators[indicators[repeat[0]]],
        )
        raise InputError(fault, "file")

    counts = np.full((objects.count, len(votes.indicators), len(votes.grades)), np.nan)
    counts[objects.codes, indicators] = np.column_stack([_counts(table, name) for name in columns.grades])
    counts[counts.sum(axis=2) == 0] = np.nan
    values = pd.DataFrame(counts.reshape(objects.count, -1), table.frame.index[objects.firsts], votes.columns)
    has_rows = np.isin(np.arange(len(votes.indicators)), indicators).repeat(len(votes.grades))
    return by_group(table, objects, keys, (), values.loc[:, has_rows])


def _counts(table: Table, name: str) -> np.ndarray:
    cells = ColumnText(table.cells[name], table.reading.missing)
    counts = np.nan_to_num(Notation().numbers(cells, table.frame.index, name, table.marks))
    if (counts < 0).any():
        where = place(table.frame[name], int((counts < 0).argmax()))
        raise InputError(say("{place}: votes cannot be below 0. Correct the cell.", place=where), "file")
    return counts


def _positions(table: Table, columns: VoteColumns, votes: Votes) -> np.ndarray:
    """Return each row's indicator, which is named alone or together with its criteria."""
    assert columns.indicator
    keys = [key_of(table, name) for name in (*columns.criteria, columns.indicator)]
    groups = Groups.of(keys, len(table.frame))
    known = {bare_name(name): position for position, name in enumerate(votes.indicators)}
    known |= {name: position for position, name in enumerate(votes.indicators)}
    positions = []
    for row, *path in zip(groups.firsts, *(key.at(groups.firsts) for key in keys), strict=True):
        spellings = [path[-1], " ".join(path), bare_name(path[-1]), bare_name(" ".join(path))]
        if not (found := [known[each] for each in spellings if each in known]):
            where = say("{place} is not known to the model.", place=place(table.frame[columns.indicator], row))
            raise InputError(sentences(where, unknown(say("indicator"), path[-1], votes.indicators).message), "file")
        positions.append(found[0])
    return np.array(positions)[groups.codes]
