"""A result's metrics in words."""

from collections.abc import Mapping
from typing import Any

from riskmill.core.evaluation.metrics import LABELS
from riskmill.core.result.messages import from_facts, say
from riskmill.core.scoring.ranking import MOST_ROWS_KEPT

METRIC_LABELS: dict[str, str] = {
    **{f"cv_{name}": say("{figure}, on unseen rows", figure=label) for name, label in LABELS.items()},
    **{f"test_{name}": say("{figure}, on the test table", figure=label) for name, label in LABELS.items()},
}
"""The metrics that all methods share, in the order in which to show them."""


def headline(stored: Mapping[str, Any]) -> str:
    """Give the main figure of a result. It takes the stored JSON, since a list cannot afford to check whole results."""
    metrics = stored["metrics"]
    for prefix in ("cv_", "test_"):
        recall, alarms, rmse, r2 = (metrics.get(prefix + name) for name in ("recall", "false_alarms", "rmse", "r2"))
        if recall is not None and alarms is not None:
            return say("catches {recall:.0%}, with {alarms:.0%} false alarms", recall=recall, alarms=alarms)
        if rmse is not None and r2 is not None:
            return say("RMSE {rmse:.3g}, R² {r2:.2f}", rmse=rmse, r2=r2)
    sheet = next((each for each in stored["tables"] if each["key"] == "rows" and "grade" in each["keys"]), None)
    if sheet is None:
        return ""
    grades = [from_facts(row[sheet["keys"].index("grade")]) for row in sheet["rows"]]
    if len(grades) >= MOST_ROWS_KEPT:
        return say("the riskiest row is in {grade}", grade=grades[0])
    return say("{count:,} of {rows:,} in {grade}", count=grades.count(grades[0]), rows=len(grades), grade=grades[0])
