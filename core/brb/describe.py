"""The result of a `brb` job."""

from collections.abc import Mapping

from riskmill.core.brb import front
from riskmill.core.brb.found import Found
from riskmill.core.brb.rule_base import RuleBase
from riskmill.core.encoding import Training
from riskmill.core.result import Result, Sheet


def describe(training: Training, found: Found, errors: Mapping[int, float]) -> Result:
    """Describe the front, whose training errors are `errors`, and the rule base at its elbow."""
    size, on_front = front.elbow(errors), front.non_dominated(errors)
    remarks = dict.fromkeys(on_front, "on the Pareto front") | {size: "elbow: the default model"}
    table = Sheet(
        key="front",
        title="Best rule base of each size",
        columns=["n_rules", "mse", "remark"],
        rows=[[k, error, remarks.get(k, "no better than fewer rules")] for k, error in errors.items()],
        note="mse is the mean squared error on the training rows.",
    )
    return Result(
        summary=[
            f"{size} rules predict {training.target.name} with a mean squared error of {errors[size]:.4g} "
            f"on the {len(training.y):,} training rows."
        ],
        notices=found.notices,
        metrics={"n_rules": size, "train_mse": errors[size]},
        front=[{"n_rules": k, "mse": error} for k, error in errors.items()],
        charts=[front.chart(errors)],
        tables=[table, _rules(found.bases[size], training), *found.tables],
        history={f"mse_{k}_rules": [(step, best[k]) for step, best in found.history.items()] for k in errors},
    )


def _rules(base: RuleBase, training: Training) -> Sheet:
    grades = training.target.grades or [f"{utility:.5g}" for utility in base.utilities]
    return Sheet(
        key="rules",
        title=f"The {base.n_rules} rules",
        columns=["rule", "weight", *base.indicators, *(f"belief in {grade}" for grade in grades)],
        rows=[
            [number, weight, *references, *beliefs]
            for number, (weight, references, beliefs) in enumerate(
                zip(base.weights, base.references, base.beliefs, strict=True), 1
            )
        ],
        note=f"IF the indicators are near these values, joined by {base.connective.upper()}, "
        f"THEN {training.target.name} is believed to be at these grades.",
    )
