"""The result of a `brb` job."""

from collections.abc import Mapping

import numpy as np

from riskmill.core.brb import front
from riskmill.core.brb.found import Base, Found
from riskmill.core.brb.moved import moved_rules
from riskmill.core.brb.short import words
from riskmill.core.brb.short.base import ShortBase
from riskmill.core.data.indicator import Indicator
from riskmill.core.data.targets import Number
from riskmill.core.data.training import Training
from riskmill.core.evaluation.metrics import brier_losses
from riskmill.core.plans import seeded
from riskmill.core.result import Result, Sheet
from riskmill.core.result.facts import input_key, rows_sheet
from riskmill.core.result.messages import counted, joined, say, sentences

MOST_CONTRARY, MOST_TRENDS_NAMED, MOST_ROWS_OBSERVED = 500, 4, 20_000


def describe(
    training: Training, found: Found, errors: Mapping[int, float], size: int, held_out: Mapping[str, float]
) -> Result:
    """Describe the base of `size` rules, and the front with its training `errors` and `held_out` ones."""
    base = found.bases[size]
    rules = base.tables(training.encoder, Number(name=training.target_name))
    caution = _how_to_read(base)
    if not errors:
        summary = say("{size} given rules assessed {rows:,} rows.", size=size, rows=len(training.y))
        return Result(summary=[summary, *caution], notices=list(found.notices), metrics={"n_rules": size}, tables=rules)

    if isinstance(base, ShortBase):
        rules[0] = _with_outcomes(rules[0], base, training)
    measure = say("Brier score") if training.grades else say("mean squared error")
    unseen = {count: held_out[front.variant_id(count)] for count in errors} if held_out else {}
    points = [{"n_rules": count, "mse": error} for count, error in errors.items()]
    for point, count in zip(points, errors, strict=True):
        point |= {name: by[count] for name, by in (("cv_rmse", unseen), ("estimated_rmse", found.estimates)) if by}
    if found.estimates:
        chart = front.held_out_chart(unseen or found.estimates, size)
    else:
        chart = front.chart(errors, _earlier_fronts(found), size, bool(training.grades))
    fit = say(
        "{size} rules predict {target} with a {measure} of {error:.4g} on the {rows:,} training rows.",
        size=size,
        target=training.target_name,
        measure=measure,
        error=errors[size],
        rows=len(training.y),
    )
    result = Result(
        summary=[fit, _held(training, found.trends), *caution],
        notices=list(found.notices),
        metrics={"n_rules": size, "train_mse": errors[size]},
        front=points,
        charts=[chart] if len(errors) > 1 else [],
        tables=[
            _front(points, (unseen or found.estimates) if found.estimates else errors, found, measure),
            *rules,
            _directions(training, found),
            *found.tables,
        ],
        history={
            f"mse_{k}_rules": [(step, best[k]) for step, best in found.history.items()] for k in errors if found.history
        },
    )
    if found.curve:
        result.history["islands_rmse"] = list(found.curve.items())
    if found.start:
        before = result.metrics["train_mse_before"] = training_error(found.start, training)
        result.summary.insert(1, say("Before training it was {error:.4g}.", error=before))
        result.tables.append(moved_rules(found.start, base))
    _add_contrary_rows(result, base, training)
    return result


def _how_to_read(base: Base) -> list[str]:
    if not (isinstance(base, ShortBase) and base.grades):
        return []
    return [
        say("A rule's percentages are weights of evidence, not frequencies; a row's chances come from all its rules.")
    ]


def _with_outcomes(in_words: Sheet, base: ShortBase, training: Training) -> Sheet:
    """Put beside each rule what its rows really had. Rules overlap, so its own conclusion does not tell that."""
    X, y = training.sample(MOST_ROWS_OBSERVED, seeded(0))
    grades, rows = training.grades, []
    for (number, count, says), matches in zip(in_words.rows, base.activation(X).T, strict=True):
        own = y[matches >= 0.5 - 1e-9]
        if not len(own):
            outcome = ""
        elif grades:
            outcome = words.beliefs_in_words(grades, np.bincount(own.astype(int) - 1, minlength=len(grades)).tolist())
        else:
            outcome = words.figure(own.mean(), np.ptp(y), 3)
        # Given rules may have been edited since their rows were counted.
        rows.append([number, len(own) if len(y) == len(training.y) else count, says, outcome])
    label = say("these rows had") if grades else say("these rows' mean")
    keys, columns = [*in_words.keys, "observed"], [*in_words.columns, label]
    return in_words.model_copy(update={"keys": keys, "columns": columns, "rows": rows})


def training_error(base: Base, training: Training) -> float:
    scores = base.score(training.X)
    if not training.grades:
        return float(np.mean((scores.prediction - training.y) ** 2))
    return float(brier_losses(np.asarray(scores.probabilities), training.y.astype(int) - 1).mean())


def _earlier_fronts(found: Found) -> list[tuple[str, Mapping[int, float]]]:
    """Return the front after the first step, and a third of the way."""
    steps = sorted(found.history)
    shown = sorted({steps[0], steps[len(steps) // 3]}) if steps else []
    return [(say("After step {step}", step=step), found.history[step]) for step in shown]


def _front(points: list[dict[str, float]], errors: Mapping[int, float], found: Found, measure: str) -> Sheet:
    labels = {
        "n_rules": say("rules"),
        "mse": say("training error"),
        "cv_rmse": say("RMSE on unseen rows"),
        "estimated_rmse": say("as the search estimated it"),
    }
    remarks = dict.fromkeys(errors, say("no better than fewer rules"))
    remarks |= dict.fromkeys(front.non_dominated(errors), say("on the Pareto front"))
    if len(errors) == 1:
        remarks = dict.fromkeys(errors, say("the only size"))
    elif found.default is None:
        remarks[front.elbow(errors)] = say("the elbow of the front")
    else:
        remarks[found.default] = say("the smallest that the search found about as good as the best")
    return Sheet(
        key="front",
        title=say("Best rule base of each size"),
        columns={**{key: labels[key] for key in points[0]}, "remark": say("remark")},
        rows=[[*point.values(), remark] for point, remark in zip(points, remarks.values(), strict=True)],
        note=say(
            "The training error is the {measure} on the training rows, which flatters every model.", measure=measure
        ),
    )


def _to_risk(indicator: Indicator, trend: int) -> str:
    if indicator.categories:
        names = indicator.categories if trend > 0 else indicator.categories[::-1]
        return say("{name} goes from {safest} to {riskiest}", name=indicator.label, safest=names[0], riskiest=names[-1])
    return say("{name} rises", name=indicator.label) if trend > 0 else say("{name} falls", name=indicator.label)


def _held(training: Training, trends: np.ndarray) -> str:
    held = [_to_risk(each, trend) for each, trend in zip(training.encoder.indicators, trends, strict=True) if trend]
    if not held:
        return say("The rules let the risk run either way with every indicator.")
    named, more = joined(held[:MOST_TRENDS_NAMED], say(", or as ")), len(held) - MOST_TRENDS_NAMED
    what = say("the risk") if training.grades else training.target_name  # Grades may count down as risk rises.
    course = say("Other things being equal, {what} rises or stays level as {trends}.", what=what, trends=named)
    others = counted(
        "{count} more indicator has a fixed direction.", "{count} more indicators have a fixed direction.", more
    )
    return sentences(course, others if more > 0 else None)


def _directions(training: Training, found: Found) -> Sheet:
    def direction(indicator: Indicator, trend: int) -> str:
        if trend and indicator.categories and not indicator.ordered:
            return say("riskiest when {category}", category=indicator.categories[-1 if trend > 0 else 0])
        return {1: say("riskiest when higher"), -1: say("riskiest when lower"), 0: say("free")}[trend]

    def why(column: int) -> str:
        if training.encoder.indicators[column].trend is not None:
            return say("as stated")
        if column in np.flatnonzero(found.dropped):
            return say("holding its trend would cost accuracy")
        return say("a clear trend") if found.trends[column] else ""

    return Sheet(
        key="directions",
        title=say("Directions held"),
        columns={"indicator": say("indicator"), "direction": say("direction"), "why": say("why")},
        rows=[
            [each.label, direction(each, int(trend)), why(column)]
            for column, (each, trend) in enumerate(zip(training.encoder.indicators, found.trends, strict=True))
        ],
    )


def _add_contrary_rows(result: Result, base: Base, training: Training) -> None:
    """List the rows whose target is far from the prediction, both for this model and for this table."""
    assert training.target
    predicted, actual = training.target.shown(base.score(training.X).prediction), training.target.on_scale(training.y)
    misses = np.abs(predicted - actual)
    if len(training.grades or ()) == 2:  # A rare event is unlikely in most rows where it happens, and no mistake.
        return
    contrary = np.flatnonzero(misses > max(3 * np.sqrt(np.mean(misses**2)), 0.25 * np.ptp(actual)))
    if not len(contrary):
        return
    worst = contrary[np.argsort(-misses[contrary], kind="stable")[:MOST_CONTRARY]]
    rows = training.frame.iloc[worst].copy()
    written = np.array(training.grades)[training.y[worst].astype(int) - 1] if training.grades else actual[worst]
    rows.insert(rows.shape[1], "actual", written, allow_duplicates=True)
    rows.insert(rows.shape[1], "prediction", predicted[worst], allow_duplicates=True)
    columns = {input_key(name): name for name in training.frame}
    columns |= {"actual": training.target_name, "prediction": say("prediction")}
    title = say("Rows that contradict the model, the worst first")
    result.tables.append(rows_sheet("contradictions", title, rows, columns))
    result.notices.append(
        counted(
            "{count:,} row contradicts the model. Check whether it is labelled correctly.",
            "{count:,} rows contradict the model. Check whether they are labelled correctly.",
            len(contrary),
        )
    )
