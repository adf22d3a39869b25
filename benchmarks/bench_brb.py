"""Belief rule bases: the default search, held directions and inference."""

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1, make_friedman2, make_friedman3
from timing import SHARED, header, real_table, row, timed

from riskmill.core import BRBRegressor, RuleBase

LEVELS = {
    "FlowDiff": {"NL": -10, "NM": -5, "NS": -3, "NVS": -1, "Z": 0, "PS": 1, "PM": 2, "PL": 3},
    "PressureDiff": {"NL": -0.01, "NM": -0.005, "NS": -0.002, "Z": 0, "PS": 0.002, "PM": 0.005, "PL": 0.01},
}


def five_seeds(X, y, **settings):
    fits = [
        timed(lambda s=seed: BRBRegressor(connective="or", random_state=s, **settings).fit(X, y)) for seed in range(5)
    ]
    return float(np.median([seconds for seconds, _ in fits])), [model for _, model in fits]


def records(X, y):
    header("pipeline, median of 5 seeds", "CPU s", *(f"MSE, {k} rules" for k in range(3, 9)))
    for directions, effort in [("free", "default"), ("free", "thorough"), ("auto", "default")]:
        seconds, models = five_seeds(X, y, directions=directions, effort=effort)
        row(f"{directions}, effort {effort}", seconds, *np.median([model.front_["mse"] for model in models], axis=0))
    header("trends held", "rules", "MSE", "at FlowDiff -9, PressureDiff 0")
    for model in models:
        leak = model.predict(pd.DataFrame({"FlowDiff": [-9], "PressureDiff": [0]}))[0]
        row(f"seed {model.random_state}", model.rule_base_.n_rules, model.result_.metrics["train_mse"], leak)


def against_the_paper():
    maternal, grades = real_table("maternal_risk")
    tables = {
        "concrete": real_table("concrete"),
        "maternal_risk": (maternal, grades.cat.codes),
        "Friedman 1, 30 x 5": make_friedman1(30, 5, noise=1, random_state=5),
        "Friedman 1, 1,000 x 20": make_friedman1(1_000, 20, noise=1, random_state=5),
        "Friedman 2, 500 x 4": make_friedman2(500, noise=100, random_state=5),
        "Friedman 3, 500 x 4": make_friedman3(500, noise=0.1, random_state=5),
        "Friedman 1, 1,000,000 x 10": make_friedman1(1_000_000, noise=1, random_state=5),
    }
    header("best training MSE, 3 to 8 rules", "free: CPU s", "MSE", "auto: CPU s", "MSE", "paper: CPU s", "MSE")
    for name, (X, y) in tables.items():
        cells = []
        for directions in ("free", "auto"):
            model = BRBRegressor((3, 8), connective="or", directions=directions, random_state=0)
            cells += [timed(lambda model=model, X=X, y=y: model.fit(X, y))[0], model.front_["mse"].min()]
        # The paper's search gets at least as much time: more runs, or on the largest table fewer generations.
        generations = 1_000 if len(y) < 10**5 else 10
        paper = BRBRegressor(preset="paper", runs=1, generations=generations, random_state=0)
        once, _ = timed(lambda paper=paper, X=X, y=y: paper.fit(X, y))
        paper.set_params(runs=int(np.ceil(max(cells[::2]) / once)))
        row(name, *cells, timed(lambda paper=paper, X=X, y=y: paper.fit(X, y))[0], paper.front_["mse"].min())


def against_desdeo(X, y):
    import desdeo_brb

    base = RuleBase.from_table(SHARED / "data/xu2007_expert_rules.csv", LEVELS)
    levels = [np.array(list(each.values()), float) for each in LEVELS.values()]
    indices = np.column_stack([np.searchsorted(v, c) for v, c in zip(levels, np.array(base.references).T, strict=True)])

    def peer(backend):
        rules = desdeo_brb.RuleBase(
            precedent_referential_values=levels,
            consequent_referential_values=np.array(base.utilities),
            belief_degrees=np.array(base.beliefs),
            rule_weights=np.full(56, 1 / 56),
            attribute_weights=np.ones((56, 2)),
            rule_antecedent_indices=indices,
        )
        return desdeo_brb.BRBModel(levels, np.array(base.utilities), rules, backend=backend)

    header("against desdeo-brb", "its CPU s", "its MSE", "our CPU s", "our MSE", "ratio")
    inside = np.clip(X.to_numpy(), [v[0] for v in levels], [v[-1] for v in levels])
    theirs, trained = timed(lambda: peer("jax").fit(inside, y.to_numpy(), method="L-BFGS-B"))
    ours, models = five_seeds(X, y, directions="free", effort=0.03)
    best = float(np.median([model.front_["mse"].min() for model in models]))
    row("training", theirs, float(np.mean((trained.predict_values(inside) - y) ** 2)), ours, best, theirs / ours)

    rows = np.random.default_rng(0).uniform([-10, -0.01], [3, 0.01], (1_000_000, 2))
    ours, predicted = timed(lambda: base.predict(rows), 3)
    for backend in ("numpy", "jax"):
        theirs, expected = timed(lambda model=peer(backend): np.asarray(model.predict_values(rows)), 2)  # noqa: B008
        assert np.abs(predicted - expected).max() < 1e-4
        row(f"inference, 1,000,000 rows, {backend}", theirs, "", ours, "", theirs / ours)


def main():
    X, y = real_table("pipeline_leak")
    BRBRegressor(connective="or", effort=0.01).fit(X, y)
    against_desdeo(X, y)
    records(X, y)
    against_the_paper()
