"""The trade-off between the number of rules and the error."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskmill.core.result import Chart, Series
from riskmill.core.result.messages import say

SELECTOR = "n_rules"


def variant_id(size: int) -> str:
    return f"{SELECTOR}_{size}"


def non_dominated(errors: Mapping[int, float]) -> list[int]:
    """Return the rule counts whose error is lower than that of every smaller base."""
    kept: list[int] = []
    for size in sorted(errors):
        if not kept or errors[size] < errors[kept[-1]]:
            kept.append(size)
    return kept


def elbow(errors: Mapping[int, float]) -> int:
    """Return the point of the front farthest below the chord between its ends, or else its last."""
    sizes = np.array(non_dominated(errors))
    values = np.array([errors[size] for size in sizes])
    depth = np.interp(sizes, sizes[[0, -1]], values[[0, -1]]) - values
    return int(sizes[depth.argmax() if depth.max() > 0 else -1])


def chart(
    errors: Mapping[int, float],
    earlier: Sequence[tuple[str, Mapping[int, float]]] = (),
    shown: int | None = None,
    graded: bool = False,
) -> Chart:
    """Draw the front of training errors over named earlier states of the search. Ring `shown`, or else the elbow."""
    lines = [_series(name, values, sorted(values), "guide") for name, values in earlier]
    is_elbow = shown is None or shown == elbow(errors)
    ring = _series(say("Elbow") if is_elbow else say("This model"), errors, [shown or elbow(errors)], "highlight")
    return _chart([*lines, *_front(errors), ring], measure(graded))


def measure(graded: bool) -> str:
    return say("Training Brier score") if graded else say("Training MSE")


def held_out_chart(errors: Mapping[int, float], shown: int | None = None) -> Chart:
    """Draw the front of each size's RMSE on unseen rows."""
    ring = [] if shown is None else [_series(say("This model"), errors, [shown], "highlight")]
    return _chart([*_front(errors), *ring], say("RMSE on unseen rows"))


def islands_chart(curve: Mapping[int, float]) -> Chart:
    """Draw the islands' RMSE on the rows that they left out, by generation."""
    series = Series(name=say("Islands"), x=list(curve), y=list(curve.values()), style="curve")
    labels = {"x_label": say("Generation"), "y_label": say("RMSE on unseen rows")}
    return Chart(key="islands", title=say("The islands' error"), series=[series], **labels)


def _front(errors: Mapping[int, float]) -> list[Series]:
    front = non_dominated(errors)
    lines = [_series(say("Pareto front"), errors, front, "line")]
    if dominated := sorted(set(errors) - set(front)):
        lines.append(_series(say("No better than fewer rules"), errors, dominated, "points"))
    return lines


def _series(name: str, values: Mapping[int, float], sizes: Sequence[int], style: str) -> Series:
    heights = [values[size] for size in sizes]
    return Series(name=name, x=sizes, y=heights, style=style, variants=list(map(variant_id, sizes)))


def _chart(series: list[Series], measure: str) -> Chart:
    return Chart(key="front", title=say("Pareto front"), x_label=say("Rules"), y_label=measure, series=series)
