"""The simple models that every method is measured beside."""

import numpy as np

from riskmill.core.data.features import Features
from riskmill.core.data.training import Training
from riskmill.core.numerics.ordinal import Ordinal
from riskmill.core.numerics.ridge import Ridge
from riskmill.core.plans import seeded

RIDGE_ROWS, LOGISTIC_ROWS = 100_000, 30_000


def ridge(seen: Training, X: np.ndarray) -> np.ndarray:
    """Estimate `y` for the rows `X` by a straight line through the `seen` ones."""
    known, y = seen.sample(RIDGE_ROWS, seeded(0))
    features = Features.learn(seen.encoder, known)
    return Ridge.fit(features.transform(known), y).predict(features.transform(X))


def logistic(seen: Training, X: np.ndarray) -> np.ndarray:
    """Return each grade's probability for the rows `X`, by logistic regression on the `seen` ones."""
    features, model = fit_logistic(seen)
    return model.predict(features.transform(X))


def fit_logistic(seen: Training) -> tuple[Features, Ordinal]:
    known, y = seen.sample(LOGISTIC_ROWS, seeded(0))
    features = Features.learn(seen.encoder, known)
    return features, Ordinal.fit_by_evidence(features.transform(known), y.astype(int) - 1, len(seen.grades or ()))
