"""Which end of grades such as 一级 to 四级 is the riskiest, where their names do not tell."""

from dataclasses import replace

import numpy as np

from riskmill.core.data.rank_fit import standard_ranks
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training

_MOST_ROWS, _CLEAR = 20_000, 3.0


def ordered_by_directions(training: Training) -> Training | None:
    """Turn the grades so that they rise with the stated directions. Return None unless those clearly tell."""
    target = training.target
    assert isinstance(target, Grades)
    trends = np.array([indicator.trend or 0 for indicator in training.encoder.indicators])
    if not trends.any():
        return None
    X, y = training.sample(_MOST_ROWS, np.random.default_rng(0))
    risk = standard_ranks(training.encoder.fill(X)) @ trends
    correlation = standard_ranks(risk) @ standard_ranks(y) / len(y)
    t = correlation * np.sqrt(max(len(y) - 2, 0) / max(1 - correlation**2, 1e-9))
    if abs(t) < _CLEAR:
        return None
    if t > 0:
        return training
    turned = Grades(name=target.name, grades=target.grades[::-1], notation=target.notation)
    return replace(training, y=len(target.grades) + 1 - training.y, target=turned)
