"""LS-SVM: the 10 x 10 grid with 10 folds, and accuracy on real tables."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from timing import header, real_table, row, timed

from riskmill.core import LSSVMRegressorCV

CS, WIDTHS, FOLDS = np.logspace(-1, 4, 10), np.logspace(0, 3, 10), KFold(10, shuffle=True, random_state=0)
TUNED_SVR = {"concrete": 5.873, "german_credit": 0.408}


def race(rows):
    from himalaya.kernel_ridge import KernelRidgeCV

    X, y = make_friedman1(rows, noise=1, random_state=0)
    X, repeats = scale(X), 3 if rows < 500 else 1
    ours, _ = timed(lambda: LSSVMRegressorCV(CS, WIDTHS, FOLDS, refine=False).fit(X, y), 3)
    grid = GridSearchCV(KernelRidge(kernel="rbf"), {"alpha": 1 / CS, "gamma": 1 / WIDTHS}, cv=FOLDS)
    sklearn, _ = timed(lambda: grid.fit(X, y), repeats)
    peers = [KernelRidgeCV(1 / CS, "rbf", {"gamma": 1 / w}, cv=FOLDS, fit_intercept=True, warn=False) for w in WIDTHS]
    himalaya, _ = timed(lambda: [peer.fit(X, y) for peer in peers], repeats)
    row(rows, ours, sklearn, sklearn / ours, himalaya, himalaya / ours)


def main():
    header("rows", "riskmill CPU s", "GridSearchCV(KernelRidge)", "ratio", "himalaya", "ratio")
    for rows in (200, 1_000, 2_000):
        race(rows)
    header("5-fold RMSE", "riskmill", "tuned SVR", "over SVR")
    for name, svr in TUNED_SVR.items():
        X, y = real_table(name)
        model, folds = make_pipeline(StandardScaler(), LSSVMRegressorCV()), KFold(5, shuffle=True, random_state=0)
        error = float(np.sqrt(np.mean((cross_val_predict(model, pd.get_dummies(X), y, cv=folds) - y) ** 2)))
        row(name, error, svr, error / svr)
