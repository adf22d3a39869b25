"""The result of a `projection-pursuit` job."""

import numpy as np
import pandas as pd

from riskmill.core.data.training import Training
from riskmill.core.projection_pursuit import curve
from riskmill.core.projection_pursuit.projector import Projector
from riskmill.core.result import Chart, Result, Series, Sheet
from riskmill.core.result.messages import listing, say

MOST_POINTS = 1_000
CLEARLY_HEAVIER, CLEARLY_NEXT = 1.5, 1.25
"""By what factors a weight must exceed the mean of the rest, and the next one, to be named."""


def describe(training: Training, model: Projector, index: str, X: np.ndarray, y: np.ndarray) -> Result:
    """Describe the weights and the curve, from a sample `X`, `y` of the rows."""
    names, weights, scaling = model.indicators, np.array(model.weights), model.scaling
    B = scaling.apply(X)
    x, equal = B @ weights, B.mean(axis=1)
    order = np.argsort(-weights, kind="stable")
    sweep, shown = (
        np.linspace(min(x.min(), max(model.a, -1)), max(x.max(), min(model.b, 2 * x.max())), 80),
        slice(MOST_POINTS),
    )
    result = Result(
        summary=[_heaviest(names, weights, index)],
        metrics={"a": model.a, "b": model.b, "largest_weight_share": weights.max() ** 2},
        charts=[
            Chart.bars("weights", say("Weights"), say("Weight"), names, weights),
            Chart(
                key="curve",
                title=say("The risk curve, with the rows"),
                x_label=say("Projection"),
                y_label=training.target_name,
                series=[
                    Series(
                        name=say("Rows"),
                        x=x[shown],
                        y=_on_scale(training, y if training.target else model.risk_at(x))[shown],
                        style="points",
                    ),
                    Series(name=say("Curve"), x=sweep, y=_on_scale(training, model.risk_at(sweep)), style="curve"),
                ],
            ),
        ],
    )
    table = Sheet(
        key="weights",
        title=say("Weights"),
        columns={
            "indicator": say("indicator"),
            "weight": say("weight"),
            "squared_weight": say("squared weight"),
            "direction": say("riskiest when"),
            "scale": say("scaled as"),
        },
        rows=[
            [name, weight, weight**2, say("higher") if risky > safe else say("lower"), scaling.formula(column)]
            for column, (name, weight, safe, risky) in enumerate(
                zip(names, weights, scaling.safe, scaling.risky, strict=True)
            )
        ],
    )
    result.tables.append(table)
    if training.target:
        result.tables.append(_rivals(training, model, table, x, equal, X, y))
    else:
        agreement = pd.DataFrame({"own": x, "equal": equal}).corr("spearman").iloc[0, 1]
        result.metrics["agreement_with_equal_weights"] = np.nan_to_num(agreement)
        result.summary.append(
            say(
                "Equal weights would order the rows with a rank correlation of {agreement:.2f} to this.",
                agreement=agreement,
            )
        )
        result.notices.append(say("Without a target, risk is a score relative to this table, not a probability."))
    if weights.max() ** 2 > 0.9 and len(weights) > 1:
        heaviest = names[order[0]]
        result.notices.append(
            say("Nearly all the weight is on '{heaviest}'. Compare with index=equal.", heaviest=heaviest)
        )
    if flat := [name for name, safe, risky in zip(names, scaling.safe, scaling.risky, strict=True) if safe == risky]:
        result.notices.append(say("Left out as constant: {names}.", names=listing(flat)))
    return result


def _heaviest(names: list[str], weights: np.ndarray, index: str) -> str:
    """Name up to three indicators, if they stand clearly above the rest."""
    order = np.argsort(-weights, kind="stable")
    ranked = weights[order]
    for count in range(min(3, len(names) - 1), 0, -1):
        rest = ranked[count:]
        if ranked[count - 1] > max(CLEARLY_HEAVIER * rest.mean(), CLEARLY_NEXT * rest[0]):
            heaviest = listing(names[i] for i in order[:count])
            return say("Risk rests most on {names} ({index} index).", names=heaviest, index=index)
    if len(names) == 1:
        return say("Risk rests on '{name}' alone.", name=names[0])
    return say("The weights have no clear leaders ({index} index).", index=index)


def _on_scale(training: Training, risk: np.ndarray) -> np.ndarray:
    return training.target.on_scale(risk) if training.target else risk


def _rivals(
    training: Training, model: Projector, weights: Sheet, x: np.ndarray, equal: np.ndarray, X: np.ndarray, y: np.ndarray
) -> Sheet:
    """Set equal weights and the classic logistic model beside the fitted one, as the paper does."""
    span = model.top - model.floor
    scaled = (y - model.floor) / span
    a, b = curve.fit_ends(equal, scaled, model.shape)
    signed, (c1, c2), logistic = curve.classic_logistic(training.encoder.fill(X), scaled)
    weights.keys.append("logistic_weight")
    weights.columns.append(say("weight in the logistic model"))
    for row, weight in zip(weights.rows, signed.tolist(), strict=True):
        row.append(weight)

    def error(fitted: np.ndarray) -> float:
        return np.abs(_on_scale(training, model.floor + span * fitted) - _on_scale(training, y)).mean()

    fits = {
        say("S-shaped curve"): ((model.risk_at(x) - model.floor) / span, f"a = {model.a:.4g}, b = {model.b:.4g}"),
        say("S-shaped curve, equal weights"): (
            curve.s_curve((equal - a) / (b - a), model.shape),
            f"a = {a:.4g}, b = {b:.4g}",
        ),
        say("Classic logistic"): (logistic, f"c1 = {c1:.4g}, c2 = {c2:.4g}"),
    }
    return Sheet(
        key="models",
        title=say("Beside equal weights and the classic logistic model"),
        columns={"model": say("model"), "parameters": say("parameters"), "train_mae": say("training MAE")},
        rows=[[name, words, error(fitted)] for name, (fitted, words) in fits.items()],
        note=say("These errors are on the training rows, which flatters every model."),
    )
