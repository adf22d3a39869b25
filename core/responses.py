"""How a model's prediction responds to each indicator."""

import numpy as np

from riskmill.core.encoding import Training
from riskmill.core.model import Model
from riskmill.core.plans import seeded
from riskmill.core.result import Chart, Series

MOST_CHARTS, MOST_INDICATORS, ROWS, STEPS = 6, 120, 30, 31


def response_charts(model: Model, training: Training) -> list[Chart]:
    """Chart the mean prediction of some rows as one indicator sweeps its range, for those that matter most."""
    rows = model.encoder.fill(training.sample(ROWS, seeded(0))[0])
    charts = []
    for column, indicator in enumerate(model.encoder.indicators[:MOST_INDICATORS]):
        names = indicator.categories
        sweep = np.arange(len(names)) if names else np.unique(np.linspace(indicator.low, indicator.high, STEPS))
        varied = np.tile(rows, (len(sweep), 1))
        varied[:, column] = np.repeat(sweep, len(rows))
        means = model.target.shown(model.predictor.score(varied).risk).reshape(len(sweep), -1).mean(axis=1)
        series = Series(name="Mean prediction", x=sweep.tolist(), y=means.tolist(), style="line" if names else "curve")
        charts.append(
            Chart(
                key=f"response_{column + 1}",
                title=f"Response to {indicator.label}",
                x_label=indicator.label,
                y_label=model.target.scale if training.target else model.target.name,
                x_names=names,
                small=True,
                series=[series],
            )
        )
    strongest = sorted(charts, key=lambda chart: -np.ptp(chart.series[0].y))[:MOST_CHARTS]
    heights = [y for chart in strongest for y in chart.series[0].y]
    return [chart.model_copy(update={"y_range": (min(heights), max(heights))}) for chart in strongest]
