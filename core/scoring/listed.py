"""What a result says of the table's own rows: their ranking, their raters and their periods."""

import pandas as pd

from riskmill.core.result import Result
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.panel import add_panel
from riskmill.core.scoring.ranking import row_sheets
from riskmill.core.scoring.raters import add_raters
from riskmill.core.scoring.scored import Scored
from riskmill.core.tables import Table


def add_rows(result: Result, model: Model, table: Table, unseen: pd.DataFrame | None) -> None:
    """Add to a variant's result what its model says of the job's table."""
    scored = Scored(model, table)
    result.tables += row_sheets(scored, result.provenance["target"], unseen)
    if model.arrangement and model.arrangement.rater:
        add_raters(result, scored, model.arrangement)
    if model.arrangement and model.arrangement.period:
        add_panel(result, scored, model.arrangement)
