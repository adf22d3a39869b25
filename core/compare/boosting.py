"""Gradient boosting as a reference, kept as a forest's arrays."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, logit

from riskmill.core.compare import forest
from riskmill.core.compare.ridge import NoSettings
from riskmill.core.data.features import Features
from riskmill.core.data.training import Training
from riskmill.core.methods import Fit, Method, Scores
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result import Result
from riskmill.core.result.messages import say

MOST_TREES, MOST_ROWS, MOST_FEATURES, RATE, LEAVES = 500, 10_000, 30, 0.06, 12
_FEWEST_TO_STOP_BY, _TREES_WITHOUT_STOPPING = 20, 80


class Boosted(forest.Forest):
    """With two grades, the trees add up to the log odds of the riskier."""

    def score(self, X: np.ndarray) -> Scores:
        scores = super().score(X)
        return Scores(1 + expit(scores.prediction)) if self.grades == 2 else scores

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        effects = super().effects(X, typical)
        if self.grades != 2:
            return effects
        log_odds = super().score(X).prediction[:, None]
        return expit(log_odds) - expit(log_odds - effects)


def _grow(Z: np.ndarray, y: np.ndarray, two_grades: bool, seed: int) -> dict[str, Any]:
    from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

    steps, unit = forest.in_steps(y)
    rarest = min(np.count_nonzero(y == y.min()), np.count_nonzero(y > y.min())) if two_grades else len(y) // 10
    is_classified, can_stop = two_grades and rarest > 0, rarest >= _FEWEST_TO_STOP_BY
    model = (GradientBoostingClassifier if is_classified else GradientBoostingRegressor)(
        n_estimators=MOST_TREES if can_stop else _TREES_WITHOUT_STOPPING,
        learning_rate=RATE,
        max_depth=None,
        max_leaf_nodes=LEAVES,
        min_samples_leaf=int(np.clip(len(y) // 30, 1, 10)),
        max_features=min(max(Z.shape[1] // 2, 2), MOST_FEATURES, Z.shape[1]),
        n_iter_no_change=20 if can_stop else None,
        tol=0,
        random_state=seed,
    ).fit(Z, steps)
    if is_classified:
        unit, intercept = 1.0, logit(model.init_.class_prior_[1])
    elif two_grades:  # This fold has only one of them.
        intercept = logit(np.clip(y[0] - 1, 1e-3, 1 - 1e-3))
    else:
        intercept = y.min() + unit * model.init_.constant_.item()
    # A forest takes the mean of its trees, so each is scaled up by their number.
    trees = [forest.arrays_of(each, unit * RATE * len(model)) for each in model.estimators_[:, 0]]
    return {"trees": trees, "intercept": float(intercept)}


def seconds(training: Training, settings: NoSettings) -> float:
    rows, features = min(len(training.y), MOST_ROWS), min(training.width / 2, MOST_FEATURES)
    return 0.1 + rows * features * 4e-5 + len(training.y) * MOST_TREES * 1e-8


def plan(training: Training, settings: NoSettings, seed: int) -> Plan[Fit]:
    X, y = training.sample(MOST_ROWS, seeded(seed))
    features, grades = Features.learn(training.encoder, X), len(training.grades or ())
    unit = partial(_grow, features.transform(X), y, grades == 2, int(seeded(seed, 1).integers(2**31)))
    (grown,) = yield Round([unit], say("Boosting"))
    assert training.target
    model = Boosted(features=features, intercept=grown["intercept"], grades=grades, **forest.nodes_of(grown["trees"]))
    return Fit(model, training.target, Result)


METHOD = Method(
    name="boosting",
    title=say("Gradient boosting"),
    task="",
    about=say("Small trees, each fitted to what those before it got wrong."),
    source=say("Friedman 2001, by scikit-learn."),
    settings=NoSettings,
    predictor=Boosted,
    seconds=seconds,
    plan=plan,
)
