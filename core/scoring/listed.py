"""What a result says of the table's own rows: their ranking, their raters and their periods."""

import pandas as pd

from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import say, sentences
from riskmill.core.scoring.advice import advice
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.panel import add_panel
from riskmill.core.scoring.ranking import MOST_ROWS_KEPT, Ranking, rankings
from riskmill.core.scoring.raters import add_raters
from riskmill.core.scoring.scored import Scored
from riskmill.core.tables import Table


def add_rows(result: Result, model: Model, table: Table, unseen: pd.DataFrame | None) -> None:
    """Add to a variant's result what its model says of the job's table."""
    scored = Scored(model, table)
    target = result.provenance["target"]
    ranked = rankings(scored, target, unseen)
    result.tables += map(_first_rows, ranked)
    result.advice += advice(ranked[0], has_outcomes=target is not None)
    if model.arrangement and model.arrangement.rater:
        add_raters(result, scored, model.arrangement)
    if model.arrangement and model.arrangement.period:
        add_panel(result, scored, model.arrangement)


def _first_rows(ranking: Ranking) -> Sheet:
    sheet = ranking.sheet(slice(MOST_ROWS_KEPT))
    if len(ranking) > MOST_ROWS_KEPT:
        cut = say("The first {kept:,} of {count:,}; predictions.csv has all.", kept=MOST_ROWS_KEPT, count=len(ranking))
        sheet.note = sentences(sheet.note, cut)
    return sheet
