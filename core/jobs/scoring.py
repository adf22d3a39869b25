"""Scoring or reviewing a large file, as a plan for the workers."""

import codecs
import json
from dataclasses import dataclass
from functools import partial
from typing import Literal

from pydantic import BaseModel, Field

from riskmill.core.jobs import costs
from riskmill.core.plans import Plan, Round
from riskmill.core.report import predictions
from riskmill.core.result.languages import Language, speaking
from riskmill.core.result.messages import AS_FACTS, from_facts, say, to_facts
from riskmill.core.scoring.model import Model
from riskmill.core.scoring.review import review, scoring_notices
from riskmill.core.scoring.rows import Rows
from riskmill.core.tables import Table

PREDICTIONS, NOTICES, REVIEW, PREVIOUS = "predictions.csv", "notices.json", "review.json", "previous"
_CELLS_PER_UNIT = 1_000_000


class ScoringSpec(BaseModel, extra="forbid"):
    """What to do with a file and a model, which the job keeps a copy of."""

    method: Literal["score", "review"]
    source: str | None = Field(None, description="The job whose model it is.")
    variant: str | None = Field(None, description="Which of that job's models, if it has several.")
    allow_absent: bool = False
    has_previous: bool = False
    language: Language = Field("en", description="That of the flags in the scored rows.")


def stored_notices(content: bytes) -> list[str]:
    return list(map(from_facts, json.loads(content)))


@dataclass(frozen=True)
class Scored:
    contents: dict[str, bytes]

    def files(self) -> dict[str, bytes]:
        return self.contents


@dataclass(frozen=True)
class Scoring:
    spec: ScoringSpec
    model: Model
    table: Table
    previous: Table | None

    @property
    def megabytes(self) -> float:
        return costs.scoring_megabytes(self.table)

    def plan(self) -> Plan[Scored]:
        if self.spec.method == "review":
            (found,) = yield Round([self._review], say("Reviewing"))
            return Scored({REVIEW: found})
        rows = self.model.read(self.table, self.spec.allow_absent)
        step = max(1, _CELLS_PER_UNIT // len(self.table.columns))
        parts = [partial(self._lines, rows, slice(start, start + step)) for start in range(0, len(rows), step)]
        stage = say("Scoring {count:,} rows", count=len(rows))
        notices, *lines = yield Round([partial(self._notices, rows), *parts], stage)
        return Scored({PREDICTIONS: b"".join([codecs.BOM_UTF8, *lines]), NOTICES: notices})

    def _review(self) -> bytes:
        found = review(self.model, self.table, self.previous, self.spec.allow_absent)
        return found.model_dump_json(context=AS_FACTS).encode()

    def _notices(self, rows: Rows) -> bytes:
        return json.dumps(list(map(to_facts, scoring_notices(self.model, self.table, rows)))).encode()

    def _lines(self, rows: Rows, part: slice) -> bytes:
        with speaking(self.spec.language):
            return predictions.csv_piece(self.model, self.table, rows, part)
