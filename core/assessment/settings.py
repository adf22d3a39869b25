"""The settings that the assessing methods share."""

from typing import Any

from pydantic import BaseModel, Field

from riskmill.core.weighting.settings import Grading, Weighing


class _Assessing(BaseModel):
    n_grades: int = Field(5, ge=2, le=20, title="Grades", description="Without boundaries: equal parts of each range.")
    weight_doubt: float = Field(
        0.25, ge=0, le=1, description="For sureness: by what share of itself an average weight may be off. 0: none."
    )


class IndexSettings(_Assessing, Weighing):
    @property
    def deciding(self) -> dict[str, Any]:
        """The predictor's fields that say how a grade is chosen."""
        return {"rule": "index" if self.rule == "auto" else self.rule}


class MembershipSettings(_Assessing, Grading):
    paper_boundaries = {}

    @property
    def deciding(self) -> dict[str, Any]:
        """The predictor's fields that say how a grade is chosen."""
        usual = "maximum" if self.preset == "paper" else "confidence"
        rule = usual if self.rule == "auto" else self.rule
        usual_ties = "lower" if rule == "maximum" else "higher"
        ties = usual_ties if self.ties == "auto" else self.ties
        return {"rule": rule, "ties": ties, "confidence": self.confidence, "textbook": rule == "maximum"}


Settings = IndexSettings | MembershipSettings
