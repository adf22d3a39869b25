"""A review of a model on a later file: whether its rows are like the old ones, and whether the model still holds."""

import numpy as np
from pydantic import BaseModel, Field

from riskmill.core.errors import InputError
from riskmill.core.evaluation.metrics import LABELS, prefixed
from riskmill.core.result import Sheet
from riskmill.core.result.facts import Cell
from riskmill.core.result.messages import Words, say, sentences
from riskmill.core.scoring.changes import Changes, changes
from riskmill.core.scoring.drift import FEWEST_ROWS, Stability
from riskmill.core.scoring.model import Assessed, Model
from riskmill.core.scoring.outcomes import outcomes_in
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table

FEWEST_OUTCOMES, FEW_OUTCOMES = 2, 30


class Review(BaseModel):
    """What a later file shows of a model."""

    holds: bool | None = Field(description="Whether it does as well as promised; null without outcomes or a promise.")
    summary: list[Words]
    notices: list[Words]
    metrics: dict[str, float] = Field(description="The figures on these rows, and with cv_ those promised.")
    drift: list[Stability] = Field(description="Each indicator, and last the model's own answers.")
    changes: Changes | None = Field(None, description="Given an earlier file.")

    def sheets(self) -> list[Sheet]:
        """Return its tables, for people."""
        found = [self._figures()] if self.metrics else []
        if self.changes and self.changes.rows:
            found.append(self._changes(self.changes))
        return [*found, self._stability()]

    def _figures(self) -> Sheet:
        shown = [name for name in LABELS if name in self.metrics]
        return Sheet(
            key="figures",
            title=say("Promised and found"),
            columns={"measure": say("measure"), "promised": say("promised"), "found": say("on these rows")},
            rows=[[LABELS[name], self.metrics.get(f"cv_{name}"), self.metrics[name]] for name in shown],
        )

    def _stability(self) -> Sheet:
        def row(each: Stability) -> list[Cell]:
            remark = say("gone blank") if each.gone_blank else say("drifted") if each.drifted else ""
            return [each.name, each.index, each.blank, each.blank_in_training, remark]

        return Sheet(
            key="drift",
            title=say("Stability"),
            columns={
                "name": say("column"),
                "index": say("stability index"),
                "blank": say("share blank"),
                "blank_in_training": say("in training"),
                "remark": say("remark"),
            },
            rows=list(map(row, self.drift)),
            note=say(
                "An index over 0.25 is a large shift. Small files reach it by chance; the remarks allow for that."
            ),
        )

    @staticmethod
    def _changes(found: Changes) -> Sheet:
        return Sheet(
            key="changes",
            title=say("Rows whose answer changed"),
            columns={
                "row": found.matched_by or say("row"),
                "before": say("before"),
                "now": say("now"),
                "why": say("why"),
            },
            rows=[[each.row, each.before, each.now, each.why] for each in found.rows],
        )


def review(model: Model, table: Table, previous: Table | None = None, allow_absent: bool = False) -> Review:
    """Review a model on a file, which may hold outcomes, and against a `previous` file."""
    rows = model.read(table, allow_absent)
    table = rows.table or table
    assessed = model.assess(rows)
    drift, on_drift = model.stability(assessed)
    found = Review(holds=None, summary=[], notices=rows.notices + on_drift, metrics={}, drift=drift)
    _add_outcomes(found, model, assessed, outcomes_in(table, model.target))
    if len(rows) < FEWEST_ROWS:
        found.summary.append(say("Drift cannot be told from under {fewest} rows.", fewest=FEWEST_ROWS))
    elif not found.notices:
        found.summary.append(say("The {rows:,} rows are not clearly unlike those of training.", rows=len(rows)))
    if previous:
        found.changes = changes(model, table, rows, previous)
        found.summary.append(found.changes.in_words())
    return found


def scoring_notices(model: Model, table: Table, rows: Rows) -> list[str]:
    """Return what a review would warn of, and what was left out of the file. Bad outcomes stop no scoring."""
    assessed = model.assess(rows)
    try:
        doubts = _doubts(model, assessed, outcomes_in(rows.table or table, model.target))
    except InputError as error:
        doubts = [sentences(say("The outcomes in this file were not checked."), error.message)]
    return [*doubts, *rows.notices, *model.stability(assessed)[1], *table.layout_notes]


def _doubts(model: Model, assessed: Assessed, y: np.ndarray) -> list[str]:
    known = ~np.isnan(y)
    if model.trust is None or known.sum() < FEWEST_OUTCOMES:
        return []
    doubts = model.kind.doubts({name: each[known] for name, each in assessed.answers.items()}, y[known])
    return [sentences(say("The model no longer holds."), *doubts)] if doubts else []


def _add_outcomes(found: Review, model: Model, assessed: Assessed, y: np.ndarray) -> None:
    known = ~np.isnan(y)
    if not known.any():
        words = say(
            "The file has no outcomes in '{name}', so it cannot show whether the model holds.", name=model.target.name
        )
        found.summary.append(words)
        return
    found.metrics = model.kind.metrics({name: each[known] for name, each in assessed.answers.items()}, y[known])
    if model.trust is None:
        found.summary.append(say("The model was not validated, so it made no promise to compare with."))
        return
    promised = {"rmse": model.trust.cv_rmse} | model.trust.promised
    found.metrics |= prefixed("cv_", {name: promised[name] for name in found.metrics if name in promised})
    doubts = _doubts(model, assessed, y)
    if doubts:
        found.holds, found.notices = False, doubts + found.notices
        found.summary.append(say("Train the model again on recent rows before relying on it."))
    elif not model.trust.has_learned:
        found.summary.append(say("The model had learned nothing that can be relied on, so it has no promise to keep."))
    elif known.sum() < FEWEST_OUTCOMES:
        found.summary.append(say("One outcome cannot show whether the model holds."))
    else:
        found.holds = True
        found.summary += _that_it_holds(model, y[known])


def _that_it_holds(model: Model, y: np.ndarray) -> list[str]:
    words: list[str] = [
        say("The model holds: on {count:,} outcomes it is not clearly worse than promised.", count=len(y))
    ]
    if model.kind.telling_rows(y) < FEW_OUTCOMES:
        words.append(say("So few outcomes, or so few of the riskiest, would show only a great change."))
    return words
