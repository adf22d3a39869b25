"""Projection pursuit: the entropy index against SciPy's differential evolution, scaling, and held-out error."""

import numpy as np
from scipy.optimize import differential_evolution
from scipy.special import entr
from sklearn.model_selection import RepeatedKFold, cross_val_score
from sklearn.preprocessing import minmax_scale
from timing import header, real_table, row, timed

from riskmill.core import ProjectionPursuitRisk

INDICES = ["joint", "entropy", "entropy_share", "entropy_density", "friedman_tukey", "std", "std_corr", "equal"]


def labelled_tables():
    floods, severity = real_table("china_floods")
    seeds, variety = real_table("wheat_seeds")
    cocomo, effort = real_table("cocomo81_projects")
    building, _ = real_table("residential_building")
    return {
        "china_floods": (floods.iloc[:, 2:], severity),
        "wheat_seeds": (seeds, variety.map({3: 1, 1: 2, 2: 3})),
        "cocomo81_projects": (cocomo.iloc[:, 2:-1], np.log(effort / cocomo["loc"])),
        "residential_building": (building.iloc[:, 5:31], real_table("residential_building")[1]),
    }


def race(name, X):
    B = minmax_scale(X)
    ours, model = timed(lambda: ProjectionPursuitRisk("entropy", "higher", log="none").fit(B), 3)
    bounds = [(0, 1)] * B.shape[1]
    theirs, found = timed(
        lambda: differential_evolution(lambda u: -entr(B @ u / np.linalg.norm(u)).sum(), bounds, rng=0)
    )
    row(name, ours, float(entr(B @ model.weights_).sum()), theirs, float(-found.fun), theirs / ours)


def main():
    tables, rng = labelled_tables(), np.random.default_rng(0)
    header("entropy index", "riskmill CPU s", "its value", "SciPy CPU s", "its value", "ratio")
    race("cocomo81, 63 x 15", tables["cocomo81_projects"][0])
    race("residential, 372 x 26", tables["residential_building"][0])
    race("skewed random, 200 x 20", rng.beta(1, 5, (200, 20)))
    race("uniform random, 1,000 x 15", rng.random((1_000, 15)))
    header("default without labels, 20 indicators: rows", "CPU s to fit and score")
    for rows in (10_000, 100_000, 1_000_000):
        X = rng.normal(size=(rows, 20)) + rng.normal(size=(rows, 1))
        row(f"{rows:,}", timed(lambda X=X: ProjectionPursuitRisk(directions="higher").fit(X).predict(X))[0])
    header("held-out MAE, target scaled to 0..1", *INDICES, "joint over the best other")
    folds = RepeatedKFold(n_splits=5, n_repeats=2, random_state=0)
    for name, (X, y) in tables.items():
        for directions in ("auto", "higher"):
            models = [ProjectionPursuitRisk(index, directions) for index in INDICES]
            errors = [
                -cross_val_score(m, X, minmax_scale(y), scoring="neg_mean_absolute_error", cv=folds).mean()
                for m in models
            ]
            row(f"{name}, {directions}", *map(float, errors), float(errors[0] / min(errors[1:])))
