"""The result of a set pair analysis."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.result import Chart, Result, Sheet
from riskmill.core.spa.grader import Grader
from riskmill.core.spa.scheme import Scheme
from riskmill.core.spa.settings import Grading
from riskmill.core.weighting.ahp import ACCEPTABLE

NUDGE, MOST_CHANGES = 0.1, 5_000


def describe(training: Training, scheme: Scheme, settings: Grading) -> Result:
    """Describe the weights, the grades that they give, and how firm those are."""
    grader, positions = scheme.grader, scheme.grader.positions(training.X)
    grade, tied, _ = grader.choose(*grader.sums(positions))
    counts = np.bincount(grade, minlength=len(grader.grades))
    changes, fragile = _sensitivity(grader, positions, grade, training)
    spread = ", ".join(f"{count:,} in {name}" for name, count in zip(grader.grades, counts, strict=True) if count)
    result = Result(
        summary=[
            f"With {scheme.weighting} weights the rows are graded, from the safest: {spread}.",
            f"{fragile:,} would change grade if one weight moved by {NUDGE:.0%}.",
        ],
        metrics={"mean_grade": grade.mean() + 1, "tied_rows": tied.sum(), "fragile_rows": fragile},
        charts=[Chart.bars("grades", "Rows in each grade", "Rows", grader.grades, counts)],
        tables=[changes],
    )
    add_scheme(result, scheme, settings)
    return result


def add_scheme(result: Result, scheme: Scheme, settings: Grading) -> None:
    """Add the weights, the boundaries and any AHP comparisons to a result."""
    grader = scheme.grader
    result.charts.append(
        Chart.bars("weights", f"Weights ({scheme.weighting})", "Weight", grader.indicators, grader.weights)
    )
    sheets = [
        Sheet(
            key="weights",
            title="Weights and boundaries",
            columns=["indicator", "weight", "riskiest when", "safe end", *(f"end of {name}" for name in grader.grades)],
            rows=[
                [name, weight, "higher" if ends[-1] > ends[0] else "lower", *ends]
                for name, weight, ends in zip(grader.indicators, grader.weights, grader.boundaries, strict=True)
            ],
        )
    ]
    if scheme.relative:
        result.notices.append(
            "No boundaries were given, so each indicator's range in this table was cut into equal parts. The grades "
            "only compare these rows with one another. Check each indicator's direction in the table of weights."
        )
    if scheme.nodes:
        sheets.append(_comparisons(result, scheme, settings))
    result.tables[:0] = sheets


def _comparisons(result: Result, scheme: Scheme, settings: Grading) -> Sheet:
    rows: list[list[int | float | str | None]] = []
    for node in scheme.nodes:
        judged = node.judged
        each = ", ".join(f"{ratio:.3f}" for ratio in judged.expert_ratios)
        rows += [
            [node.parent, name, weight, judged.lambda_max, judged.consistency_ratio, each]
            for name, weight in zip(node.names, judged.weights, strict=True)
        ]
        if judged.consistency_ratio >= ACCEPTABLE:
            row, column = judged.revisit
            result.notices.append(
                f"The judgements under '{node.parent}' contradict one another (consistency ratio "
                f"{judged.consistency_ratio:.3f}, not below {ACCEPTABLE}). Revisit '{node.names[row]}' against "
                f"'{node.names[column]}': it is {judged.matrix[row, column]:.3g}, and the weights suggest "
                f"{judged.weights[row] / judged.weights[column]:.3g}."
            )
        elif doubtful := [str(n) for n, ratio in enumerate(judged.expert_ratios, 1) if ratio >= ACCEPTABLE]:
            result.notices.append(f"Under '{node.parent}', expert {' and '.join(doubtful)} is not consistent.")
    result.metrics["consistency_ratio"] = max(node.judged.consistency_ratio for node in scheme.nodes)
    return Sheet(
        key="ahp",
        title="AHP comparisons",
        columns=["under", "item", "local weight", "lambda max", "consistency ratio", "each expert's ratio"],
        rows=rows,
        note=f"Weights by the {settings.priorities} method; Saaty's {settings.random_index} random index.",
    )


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
        title=f"Grades that change if one weight moves by {NUDGE:.0%}",
        columns=["row", "grade", "indicator", "change of its weight", "new grade"],
        rows=sorted(rows, key=lambda row: int(row[0] or 0)),
    )
    return sheet, int(fragile.sum())
