"""How a model's prediction responds to each indicator."""

import numpy as np

from riskmill.core.data.training import Training
from riskmill.core.plans import seeded
from riskmill.core.result import Chart, Series
from riskmill.core.result.messages import say
from riskmill.core.scoring.model import Model

MOST_CHARTS, MOST_INDICATORS, ROWS, STEPS = 6, 120, 30, 31
WIDE_ROWS = 10


def response_charts(model: Model, training: Training) -> list[Chart]:
    """Chart the mean prediction of some rows as one indicator sweeps its range, for those that matter most."""
    rows, columns = _to_sweep(model, training)
    charts = []
    for column in columns:
        indicator = model.encoder.indicators[column]
        names = indicator.categories
        sweep = np.arange(len(names)) if names else np.unique(np.linspace(indicator.low, indicator.high, STEPS))
        varied = np.tile(rows, (len(sweep), 1))
        varied[:, column] = np.repeat(sweep, len(rows))
        means = model.target.shown(model.predictor.score(varied).risk).reshape(len(sweep), -1).mean(axis=1)
        series = Series(
            name=say("Mean prediction"), x=sweep.tolist(), y=means.tolist(), style="line" if names else "curve"
        )
        charts.append(
            Chart(
                key=f"response_{column + 1}",
                title=say("Response to {indicator}", indicator=indicator.label),
                x_label=indicator.label,
                y_label=model.target.axis_label if training.target else model.target.name,
                x_names=names,
                small=True,
                series=[series],
            )
        )
    strongest = sorted(charts, key=lambda chart: -np.ptp(chart.series[0].y))[:MOST_CHARTS]
    heights = [y for chart in strongest for y in chart.series[0].y]
    return [chart.model_copy(update={"y_range": (min(heights), max(heights))}) for chart in strongest]


def _to_sweep(model: Model, training: Training) -> tuple[np.ndarray, list[int]]:
    """Return the rows to vary, and the columns to vary in them."""
    rows = model.encoder.fill(training.sample(ROWS, seeded(0))[0])
    length, width = training.frame.shape
    if width <= max(length, MOST_INDICATORS):
        return rows, list(range(min(width, MOST_INDICATORS)))
    # Each sweep scores whole rows, which on a wide table is dear. The drivers say which indicators are worth one.
    strength = np.abs(model.predictor.effects(rows, model.encoder.typical)).mean(axis=0)
    return rows[:WIDE_ROWS], np.argsort(-strength, kind="stable")[:MOST_CHARTS].tolist()
