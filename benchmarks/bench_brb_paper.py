"""The paper's search, 100 individuals for 1000 generations, against row-vectorised NumPy."""

import numpy as np
from timing import header, real_table, row, timed

from riskmill.core import BRBRegressor
from riskmill.core.brb.evolution import evolve, random_population

LOW, HIGH, UTILITIES = np.array([-10, -0.02]), np.array([2, 0.04]), np.arange(0, 10, 2.0)


def numpy_error(genes, x, y):
    references, weights, beliefs = genes[:, :2].copy(), np.maximum(genes[:, 2], 1e-12), genes[:, 3:] + 1e-300
    beliefs /= beliefs.sum(axis=1, keepdims=True)
    activation = np.zeros((len(genes), x.shape[1]))
    for column, values in zip(references.T, x, strict=True):
        column[column.argmin()], column[column.argmax()] = 0, 1
        levels, level_of = np.unique(column, return_inverse=True)
        position = np.interp(values, levels, np.arange(len(levels)))
        activation += np.maximum(0, 1 - np.abs(position - level_of[:, None]))
    activation *= weights[:, None]
    activation /= activation.sum(axis=0)
    masses = (1 - activation[:, None] * (1 - beliefs[:, :, None])).prod(axis=0) - (1 - activation).prod(axis=0)
    return np.mean((UTILITIES @ masses / masses.sum(axis=0) - y) ** 2)


def numpy_search(X, y):
    x, rng = ((X - LOW) / (HIGH - LOW)).T.copy(), np.random.default_rng(0)

    def score(genes, sizes):
        return np.array([numpy_error(each[:size], x, y) for each, size in zip(genes, sizes, strict=True)])

    start = random_population(np.resize(range(3, 9), 100), (8, 8), score, rng)
    return evolve(start, score, 1000, 0.8, 0.8, rng)["errors"].min()


def main():
    X, y = real_table("pipeline_leak")
    bounds = dict(zip(X, zip(LOW, HIGH, strict=True), strict=True))
    model = BRBRegressor(preset="paper", runs=1, bounds=bounds, utilities=list(UTILITIES), random_state=0)
    ours, _ = timed(lambda: model.fit(X, y), 3)
    theirs, best = timed(lambda: numpy_search(X.to_numpy(), y.to_numpy()))
    header("search", "CPU s", "best MSE", "ratio")
    row("NumPy", theirs, best, "")
    row("riskmill", ours, model.front_["mse"].min(), theirs / ours)
