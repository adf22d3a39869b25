"""The paper's plan: search a grid with and without the reduct, choose, and fit."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from riskmill.core.data.features import Features
from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.plans import Fork, Plan, Round, seeded, within
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import discretise, exact, search
from riskmill.core.rs_lssvm.model import Lssvm
from riskmill.core.rs_lssvm.reduct import Reduct, reduce
from riskmill.core.rs_lssvm.search import MOST_EXACT_ROWS, MOST_SEARCH_ROWS, Machine, Tuned
from riskmill.core.rs_lssvm.settings import Settings


@dataclass(frozen=True)
class Trained:
    """What was tried, by "plain" and "reduced", and which was chosen. `errors` are the validated ones."""

    predictor: Lssvm
    tuned: dict[str, Tuned]
    errors: dict[str, float]
    chosen: str


def landmark_count(training: Training, settings: Settings) -> int | None:
    return (settings.landmarks or search.LANDMARKS) if len(training.y) > MOST_EXACT_ROWS else None


def error_measure(training: Training) -> str:
    """Name the search's error. It is in ranks, which for grades such as 0, 10, 20 is not the target's scale."""
    assert training.target
    on_scale = np.array_equal(training.target.on_scale(training.y), training.y)
    return search.RMSE if on_scale else say("RMSE in ranks")


def reduct_of(training: Training, settings: Settings) -> Reduct:
    """Discretise the original columns, with a gap as one more value, and reduce them."""
    classes = discretise.codes_of(training.y) if training.grades else discretise.decisions(training.y, settings.bins)
    bins = "mdlp" if settings.discretise == "mdlp" else settings.bins
    columns = [
        discretise.codes_of(values) if each.categories else discretise.discretise(values, bins, classes)
        for each, values in zip(training.encoder.indicators, training.X.T, strict=True)
    ]
    return reduce(columns, classes, prune=settings.preset != "paper")


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the search, the fit, and scoring the rows."""
    rows, landmarks = len(training.y), landmark_count(training, settings)
    centres, models = landmarks or rows, 1 if settings.reduce == "never" else 2
    widths = len(settings.sig2s or range(search.GRID)) + settings.refine * search.GRID
    distances = min(rows, MOST_SEARCH_ROWS) * training.width * (1e-8 + 5e-11 * centres)
    searching = widths * (models * search.width_seconds(rows, landmarks) + distances)
    fitting = rows * centres**2 * 7e-11
    scoring = rows * centres * (3e-9 + 5e-10 * training.width)
    return searching + fitting + scoring


def plan(training: Training, settings: Settings, reduct: Reduct, seed: int) -> Plan[Trained]:
    """Return the plan of one fit."""
    X, y = training.X, training.y
    policy = "always" if settings.preset == "paper" and settings.reduce == "auto" else settings.reduce
    columns = {"plain": list(range(X.shape[1]))}
    if policy != "never" and 0 < len(reduct.kept) < X.shape[1]:
        columns["reduced"] = reduct.kept
    features = {name: Features.learn(training.encoder, X, kept) for name, kept in columns.items()}
    folds = assign_folds(training, settings.cv, seed)
    sample = np.sort(seeded(seed, 0).permutation(len(y))[:MOST_SEARCH_ROWS])
    inputs = {name: each.transform(X[sample]) for name, each in features.items()}
    count = landmark_count(training, settings)
    landmarks = {name: search.draw_landmarks(each, count, seeded(seed, 1)) for name, each in inputs.items()}
    measure = error_measure(training)
    searches = [
        search.tune(
            inputs[name],
            y[sample],
            folds[sample],
            settings.Cs,
            settings.sig2s,
            settings.refine,
            landmarks[name],
            measure,
        )
        for name in columns
    ]
    tuned = dict(zip(columns, (yield Fork(searches, say("Searching with the reduct"), 0, 0.9)), strict=True))

    errors = {name: each.error for name, each in tuned.items()}
    if "reduced" in tuned and count is None:
        # The reduct has seen every row, and small tables reduce by chance. So reduce again within each fold.
        unit = partial(_error_with_own_reducts, training, settings, folds, tuned["reduced"], inputs["reduced"].shape[1])
        (errors["reduced"],) = yield Round(
            [unit], say("Validating the reduct"), 0.9, 0.95, tuned["reduced"].chart(measure)
        )
    use_reduct = "reduced" in tuned and (policy == "always" or errors["reduced"] <= errors["plain"])
    chosen = "reduced" if use_reduct else "plain"
    best = tuned[chosen]
    machine = yield from within(
        search.fit(features[chosen].transform(X), y, best.C, best.sig2, landmarks[chosen]), 0.95, 1
    )
    fields: dict[str, Any] = {name: np.asarray(value).tolist() for name, value in vars(machine).items()}
    predictor = Lssvm(features=features[chosen], grades=len(training.grades or ()), **fields)
    return Trained(predictor, tuned, errors, chosen)


def _error_with_own_reducts(
    training: Training, settings: Settings, folds: np.ndarray, tuned: Tuned, inputs: int
) -> float:
    X, y, total = training.X, training.y, 0.0
    for fold in np.unique(folds):
        seen = folds != fold
        part = training.take(np.flatnonzero(seen), same_encoding=True)
        features = Features.learn(training.encoder, X, reduct_of(part, settings).kept or None).transform(X)
        sig2 = tuned.sig2 * features.shape[1] / inputs
        machine = Machine(features[seen], *exact.fit(features[seen], y[seen], tuned.C, sig2), sig2)
        total += float(((machine.predict(features[~seen]) - y[~seen]) ** 2).sum())
    return total / len(y)
