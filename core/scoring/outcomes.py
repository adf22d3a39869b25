"""The known outcomes in a file that a model is tried on."""

import numpy as np
import pandas as pd

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.targets import Target
from riskmill.core.errors import InputError
from riskmill.core.result.messages import listing, say
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table
from riskmill.core.tables.sought import bare_name
from riskmill.core.tables.values import place


def outcomes_in(table: Table, target: Target) -> np.ndarray:
    """Return the target's column as `y`, read as in training. It is NaN where blank, and everywhere if absent."""
    if bare_name(target.name) not in map(bare_name, table.cells):
        return np.full(len(table.frame), np.nan)
    reader = Encoder(indicators=[Indicator(name=target.name, categories=target.grades, notation=target.notation)])
    column: pd.Series = Rows.of_table(reader, table).frame[target.name]
    y = target.encode(column)
    if (unknown := np.isnan(y) & column.notna().to_numpy()).any():
        fault = say(
            "{place}: '{cell}' is not one of the grades {grades}. Correct the cell, leave it blank if the outcome is "
            "not known yet, or train again with it among the grades.",
            place=place(column, int(unknown.argmax())),
            cell=column[unknown].iloc[0],
            grades=listing(target.grades or ()),
        )
        raise InputError(fault, "file")
    return y
