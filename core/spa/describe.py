"""The result of a set pair analysis."""

import numpy as np

from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.result import Chart, Result, Sheet
from riskmill.core.result.messages import joined, say
from riskmill.core.spa.grader import Grader
from riskmill.core.weighting.describe import add_system
from riskmill.core.weighting.settings import Grading
from riskmill.core.weighting.system import System

NUDGE, MOST_CHANGES = 0.1, 5_000


def describe(training: Training, grader: Grader, target: Grades, system: System, settings: Grading) -> Result:
    """Describe the weights, the grades that they give, and how firm those are."""
    positions = grader.positions(training.X)
    grade, tied, _ = grader.choose(*grader.sums(positions))
    counts = np.bincount(grade, minlength=len(grader.grades))
    changes, fragile = _sensitivity(grader, positions, grade, training)
    spread = joined(
        say("{count:,} in {grade}", count=count, grade=name)
        for name, count in zip(grader.grades, counts, strict=True)
        if count
    )
    result = Result(
        summary=[
            say(
                "With {weighting} weights the rows are graded, from the safest: {spread}.",
                weighting=system.weighting,
                spread=spread,
            ),
            say("{count:,} would change grade if one weight moved by {nudge:.0%}.", count=fragile, nudge=NUDGE),
        ],
        metrics={"mean_grade": target.on_scale(grade + 1).mean(), "tied_rows": tied.sum(), "fragile_rows": fragile},
        charts=[Chart.bars("grades", say("Rows in each grade"), say("Rows"), grader.grades, counts)],
        tables=[changes],
    )
    add_system(result, system, settings)
    return result


def _sensitivity(grader: Grader, positions: np.ndarray, grade: np.ndarray, training: Training) -> tuple[Sheet, int]:
    """List the grades that change when one weight moves, and count their rows."""
    sums, present = grader.sums(positions)
    rows: list[list[int | float | str | None]] = []
    fragile = np.zeros(len(grade), bool)
    for name, weight, position in zip(grader.indicators, grader.weights, positions.T, strict=True):
        degrees, known = grader.degrees(position), ~np.isnan(position)
        for nudge in (-NUDGE, NUDGE):
            moved = grader.choose(sums + nudge * weight * degrees, present + nudge * weight * known)[0]
            fragile |= moved != grade
            rows += [
                [
                    int(training.frame.index[row]),
                    grader.grades[grade[row]],
                    name,
                    f"{nudge:+.0%}",
                    grader.grades[moved[row]],
                ]
                for row in np.flatnonzero(moved != grade)[: MOST_CHANGES - len(rows)]
            ]
    sheet = Sheet(
        key="sensitivity",
        title=say("Grades that change if one weight moves by {nudge:.0%}", nudge=NUDGE),
        columns={
            "place": say("row"),
            "grade": say("grade"),
            "indicator": say("indicator"),
            "change": say("change of its weight"),
            "new_grade": say("new grade"),
        },
        rows=sorted(rows, key=lambda row: int(row[0] or 0)),
    )
    return sheet, int(fragile.sum())
