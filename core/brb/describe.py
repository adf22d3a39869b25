"""The result of a `brb` job."""

from collections.abc import Mapping

import numpy as np

from riskmill.core.brb import front
from riskmill.core.brb.found import Found
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.encoding import Target, Training
from riskmill.core.result import Result, Sheet, rows_sheet

MOST_CONTRARY = 500


def describe(training: Training, found: Found, errors: Mapping[int, float], size: int) -> Result:
    """Describe the base of `size` rules, and the front whose training errors are `errors`."""
    base = found.bases[size]
    rules = base.tables(training.encoder, Target(name=training.target_name))
    if not errors:
        summary = f"{size} given rules assessed {len(training.y):,} rows."
        return Result(summary=[summary], metrics={"n_rules": size}, tables=rules)

    measure = "Brier score" if training.grades else "mean squared error"
    remarks = dict.fromkeys(front.non_dominated(errors), "on the Pareto front") | {size: "the default model"}
    steps = sorted(found.history)
    earlier = [
        (f"After step {step}", found.history[step]) for step in sorted({*steps[:1], *steps[len(steps) // 3 :][:1]})
    ]
    result = Result(
        summary=[
            f"{size} rules predict {training.target_name} with a {measure} of {errors[size]:.4g} "
            f"on the {len(training.y):,} training rows.",
            _held(training, found.trends),
        ],
        notices=list(found.notices),
        metrics={"n_rules": size, "train_mse": errors[size]},
        front=[{"n_rules": k, "mse": error} for k, error in errors.items()],
        charts=[front.chart(errors, earlier)] if len(errors) > 1 else [],
        tables=[
            Sheet(
                key="front",
                title="Best rule base of each size",
                columns=["n_rules", "mse", "remark"],
                rows=[[k, error, remarks.get(k, "no better than fewer rules")] for k, error in errors.items()],
                note=f"mse is the {measure} on the training rows, which flatters every model.",
            ),
            *rules,
            _directions(training, found.trends),
            *found.tables,
        ],
        history={f"mse_{k}_rules": [(step, best[k]) for step, best in found.history.items()] for k in errors},
    )
    _add_contrary_rows(result, base, training)
    return result


def _held(training: Training, trends: np.ndarray) -> str:
    pairs = zip(training.encoder.indicators, trends, strict=True)
    held = [f"{each.label} {'rises' if trend > 0 else 'falls'}" for each, trend in pairs if trend]
    if not held:
        return "No direction was held."
    more = f", nor for {len(held) - 4} more indicators" if len(held) > 4 else ""
    return f"The prediction never falls as {' or as '.join(held[:4])}{more}."


def _directions(training: Training, trends: np.ndarray) -> Sheet:
    words = {1: "riskiest when higher", -1: "riskiest when lower", 0: "free"}
    rows = [
        [each.label, words[int(trend)], "as stated" if each.trend is not None else "a clear trend" if trend else ""]
        for each, trend in zip(training.encoder.indicators, trends, strict=True)
    ]
    return Sheet(key="directions", title="Directions held", columns=["indicator", "direction", "why"], rows=rows)


def _add_contrary_rows(result: Result, base: RuleBase, training: Training) -> None:
    """List the rows whose target is far from the prediction, both for this model and for this table."""
    predicted = base.predict(training.X)
    misses = np.abs(predicted - training.y)
    contrary = np.flatnonzero(misses > max(3 * np.sqrt(np.mean(misses**2)), 0.25 * np.ptp(training.y)))
    if len(contrary):
        worst = contrary[np.argsort(-misses[contrary], kind="stable")[:MOST_CONTRARY]]
        rows = training.frame.iloc[worst].copy()
        actual = np.array(training.grades)[training.y[worst].astype(int) - 1] if training.grades else training.y[worst]
        rows.insert(rows.shape[1], training.target_name, actual, allow_duplicates=True)
        rows.insert(rows.shape[1], "prediction", predicted[worst], allow_duplicates=True)
        result.tables.append(rows_sheet("contradictions", "Rows that contradict the model, the worst first", rows))
        result.notices.append(
            f"{len(contrary):,} rows contradict the model. Check whether they are labelled correctly."
        )
