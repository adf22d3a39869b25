import dataclasses

import numpy as np
import pandas as pd
import pytest

from riskmill.core import methods, plans
from riskmill.core.encoding import Target, Training
from riskmill.core.methods import Fit, Predictor, Scores
from riskmill.core.validation import Validation, assign_folds, cross_validate


class Nearest(Predictor):
    x: list[float]
    y: list[float]

    def score(self, X):
        return Scores(np.array(self.y)[np.abs(X - self.x).argmin(axis=1)])


def memorise(training, settings, seed):
    yield plans.Round([lambda: None], "Memorising")
    return Fit(Nearest(x=training.X[:, 0], y=training.y), training.target, None)


def training_of(x, y):
    return Training(pd.DataFrame({"x": x}), np.asarray(y, float), Target(name="y"), {"x": "auto"})


def test_errors_are_those_of_leaving_each_row_out():
    x, y = np.random.default_rng(0).random((2, 12))
    method = dataclasses.replace(methods.find("brb"), plan=memorise, seconds=lambda *_: 0)
    _, held_out = plans.run(cross_validate(method, training_of(x, y), None, 0, np.arange(12)))
    neighbours = (np.abs(x[:, None] - x) + 9 * np.eye(12)).argmin(axis=1)
    assert held_out.rmse == pytest.approx(np.sqrt(np.mean((y[neighbours] - y) ** 2)))
    assert held_out.baseline_rmse == pytest.approx(np.sqrt(np.mean(((y.sum() - y) / 11 - y) ** 2)))


def test_identical_rows_share_a_fold_and_folds_are_even():
    x = np.random.default_rng(0).permutation(np.repeat(np.arange(50.0), 3))
    folds = assign_folds(training_of(x, x), Validation(), None, 0)
    assert pd.Series(folds).groupby(x).nunique().max() == 1
    assert np.bincount(folds).tolist() == [30] * 5


def test_groups_and_time_order_are_honoured():
    training = training_of(np.arange(6.0), np.arange(6))
    assert assign_folds(training, Validation(folds=3, ordered=True), None, 0).tolist() == [0, 0, 1, 1, 2, 2]
    folds = assign_folds(training, Validation(), pd.Series(list("ababab")), 0)
    assert folds.tolist() in ([0, 1] * 3, [1, 0] * 3)
