"""Several raters' rows as one row for each object."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from riskmill.core.data.directions import Direction
from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.tables import Table
from riskmill.core.tables.derived import by_group
from riskmill.core.tables.keys import Groups
from riskmill.core.tables.values import category_codes, place


def pool(
    scores: pd.DataFrame, objects: Groups, grades: Mapping[str, Sequence[str]], directions: Mapping[str, str]
) -> pd.DataFrame:
    """Return each object's mean, or the median of a column that has `grades`. A tie goes to the riskier grade."""
    pooled = {
        name: _median(scores[name], objects, grades[name], directions[name])
        if name in grades
        else _mean(scores[name], objects)
        for name in scores
    }
    return pd.DataFrame(pooled, scores.index[objects.firsts])


def pooled_table(table: Table, objects: Groups, keys: Sequence[str], rater: str, pooled: pd.DataFrame) -> Table:
    """Put the `pooled` scores beside the `keys`, and the other columns in which an object's rows all agree."""
    others = [name for name in table.frame if name not in (rater, *keys, *pooled)]
    return by_group(table, objects, keys, [name for name in others if _agree(table.frame[name], objects)], pooled)


def _agree(column: pd.Series, objects: Groups) -> bool:
    codes = pd.factorize(column)[0]
    return bool(((codes == codes[objects.firsts][objects.codes]) | (codes < 0)).all())


def _mean(column: pd.Series, objects: Groups) -> np.ndarray:
    scores = column.groupby(objects.codes)
    # Rounding must not carry three scores of 0.1 over a boundary at 0.1.
    return np.clip(scores.mean().to_numpy(), scores.min().to_numpy(), scores.max().to_numpy())


def _median(column: pd.Series, objects: Groups, grades: Sequence[str], direction: str) -> pd.Categorical:
    positions = category_codes(column, grades)
    if (unknown := np.isnan(positions) & column.notna().to_numpy()).any():
        fault = say(
            "{place}: '{cell}' is not one of the grades {grades}, so it cannot be pooled. Correct the cell.",
            place=place(column, int(unknown.argmax())),
            cell=column[unknown].iloc[0],
            grades=listing(grades),
        )
        raise InputError(fault, "file")
    riskier = "lower" if Direction.parse(direction).trend == -1 else "higher"
    medians = pd.Series(positions).groupby(objects.codes).quantile(0.5, interpolation=riskier)
    return pd.Categorical.from_codes(medians.fillna(-1).to_numpy(int), grades, ordered=True)
