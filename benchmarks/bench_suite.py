"""Held-out error on ten public tables, over that of the best of four peers run beside ours."""

import os
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from jobs import job_for
from sklearn import ensemble, linear_model
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import SHARED, header, row

from riskmill.core import plans
from riskmill.core.compare.entry import numbers_in

FOLDER = Path(os.environ.get("SUITE", SHARED / "suite"))
"""Tables with the columns `target` and `fold`."""

ONLY = os.environ.get("MODELS", "").split()
PEERS = ("linear", "forest", "boosting", "ebm")
SMALL = "brb, at most 20 rules"


def peer(name, graded):
    if name == "ebm":
        from interpret import glassbox

        kind = glassbox.ExplainableBoostingClassifier if graded else glassbox.ExplainableBoostingRegressor
        return kind(outer_bags=4, n_jobs=1, random_state=0)
    if name == "boosting":
        return (ensemble.HistGradientBoostingClassifier if graded else ensemble.HistGradientBoostingRegressor)(
            random_state=0
        )
    if name == "forest":
        kind = ensemble.RandomForestClassifier if graded else ensemble.RandomForestRegressor
        return make_pipeline(SimpleImputer(strategy="median"), kind(200, min_samples_leaf=2, random_state=0))
    line = linear_model.LogisticRegression(max_iter=2_000) if graded else linear_model.RidgeCV(np.logspace(-3, 3, 13))
    return make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), line)


def by_peer(name, training, _table, seen):
    """Return by model the predictions for the other rows, the CPU time, and the count of numbers if it is readable."""
    X, model = pd.get_dummies(training.frame, dtype=float).to_numpy(), peer(name, training.grades)
    started = time.process_time()
    model.fit(X[seen], training.y[seen].astype(int) if training.grades else training.y[seen])
    seconds = time.process_time() - started
    predicted = model.predict_proba(X[~seen]) @ model.classes_ if training.grades else model.predict(X[~seen])
    return {name: (predicted, seconds, sum(map(np.size, model.term_scores_)) if name == "ebm" else np.nan)}


def by_method(name, training, table, seen):

    job = job_for(name, table[seen], target="target", folds=5 * (name == "compare"))
    started = time.process_time()
    outcome = plans.run(job.plan())
    seconds, models = time.process_time() - started, {name: outcome.model}
    if name == "brb":
        small = [model for model in outcome.models.values() if model.predictor.n_rules <= 20]
        models[SMALL] = max(small, key=lambda model: model.predictor.n_rules)
    if name == "compare":
        models["compare, best variant"] = next(iter(outcome.models.values()))
    return {
        label: (
            model.predict(table[~seen], drivers=False)["prediction"],
            seconds,
            numbers_in(model.predictor.model_dump()),
        )
        for label, model in models.items()
    }


def measure(path):
    """Return each model's pooled RMSE, and its mean CPU time and size, on one table."""
    table = pd.read_csv(path)
    folds, training = table.pop("fold").to_numpy(), job_for("pca-ann", table, target="target").training
    fits = {name: partial(by_peer, name) for name in PEERS}
    fits |= {name: partial(by_method, name) for name in ("brb", "rs-lssvm", "pca-ann", "early-warning", "compare")}
    actual, found = np.concatenate([training.y[folds == fold] for fold in np.unique(folds)]), {}
    for fit in (fit for name, fit in fits.items() if name in (ONLY or fits)):
        by_fold = [fit(training, table, folds != fold) for fold in np.unique(folds)]
        for name in by_fold[0]:
            predicted, seconds, numbers = zip(*(each[name] for each in by_fold), strict=True)
            found[name] = (
                np.sqrt(np.mean((np.concatenate(predicted) - actual) ** 2)),
                np.mean(seconds),
                np.mean(numbers),
            )
    return pd.DataFrame(found, ["rmse", "seconds", "numbers"]).T


def main():
    """MODELS narrows the run, as in "brb linear". Peers that are left out count by the suite's recorded errors."""
    recorded = (
        pd.read_csv(FOLDER / "peers.csv", index_col="table") if (FOLDER / "peers.csv").exists() else pd.DataFrame()
    )
    by_table = {}
    for path in sorted(set(FOLDER.glob("*.csv")) - {FOLDER / "peers.csv"}):
        found = measure(path)
        peers = recorded.reindex([path.stem], columns=PEERS).iloc[0].to_dict() | found["rmse"].filter(PEERS).to_dict()
        by_table[path.stem] = found.assign(ratio=found["rmse"] / np.nanmin(list(peers.values())))
    figures = pd.concat(by_table)
    means = np.exp(np.log(figures).groupby(level=1, sort=False).mean())
    header("model", "measure", "CPU s", "numbers", *by_table)
    for name, own in means.iterrows():
        row(name, own["ratio"], own["seconds"], own["numbers"], *figures["ratio"].xs(name, level=1))
