"""What a table of experts' votes is about."""

from riskmill.core.data.parts import Part


class Votes(Part):
    """Indicators on which experts voted for grades, the safest first.

    As rows, each object has a column of counts for each indicator and grade: the first indicator's, then the next's.
    `paths` name each indicator's criteria, the broadest first, and `weights` are the indicators', if the table has any.
    """

    indicators: list[str]
    grades: list[str]
    paths: list[list[str]]
    weights: list[float] | None = None

    @property
    def columns(self) -> list[str]:
        return [f"{indicator}: {grade}" for indicator in self.indicators for grade in self.grades]
