"""The trade-off between the number of rules and the error."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskmill.core.result import Chart, Series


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


def chart(errors: Mapping[int, float], earlier: Sequence[tuple[str, Mapping[int, float]]] = ()) -> Chart:
    """Draw the front and its elbow, over named earlier states of the search."""

    def series(name: str, values: Mapping[int, float], sizes: Sequence[int], style: str) -> Series:
        return Series(name=name, x=sizes, y=[values[size] for size in sizes], style=style)

    front = non_dominated(errors)
    lines = [series(name, values, sorted(values), "guide") for name, values in earlier]
    lines.append(series("Pareto front", errors, front, "line"))
    if dominated := sorted(set(errors) - set(front)):
        lines.append(series("No better than fewer rules", errors, dominated, "points"))
    lines.append(series("Elbow", errors, [elbow(errors)], "highlight"))
    return Chart(
        key="front", title="Pareto front", x_label="Rules", y_label="Training MSE", selects_size=True, series=lines
    )
