"""The settings of set pair analysis."""

from pydantic import Field

from riskmill.core.weighting.settings import Grading


class Settings(Grading, title="SpaSettings"):
    """Settings of a set pair analysis job."""

    n_grades: int = Field(5, ge=2, le=20, title="Grades", description="Without boundaries: equal parts of each range.")
