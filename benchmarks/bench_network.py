"""PCA and network, against 85% PCA with GridSearchCV(MLPRegressor): 5-fold RMSE of the log target."""

import warnings

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import SHARED, header, row, timed

from riskmill.core import PCANetworkRegressor, read_table

TABLES = {
    "nuclear_plant_costs": ("cost", []),
    "cocomo81_projects": ("actual", ["num"]),
    "residential_building": ("construction_cost", ["sale_price"]),
}


def measure(model, X, y):
    seconds, predicted = timed(lambda: cross_val_predict(model, X, y, cv=KFold(5, shuffle=True, random_state=0)))
    return float(np.sqrt(np.mean((predicted - y) ** 2))), seconds / 5


def main():
    warnings.filterwarnings("ignore", "Stochastic Optimizer")
    search = GridSearchCV(MLPRegressor(max_iter=500, random_state=0), {"hidden_layer_sizes": range(4, 14)}, cv=3)
    peer = TransformedTargetRegressor(make_pipeline(StandardScaler(), PCA(0.85), search), transformer=StandardScaler())
    header("table", "riskmill RMSE", "CPU s a fit", "peer RMSE", "CPU s a fit", "error over the peer's", "speed ratio")
    for name, (target, dropped) in TABLES.items():
        rows = read_table(SHARED / "data" / f"{name}.csv")
        X, y = pd.get_dummies(rows.drop(columns=[target, *dropped])), np.log(rows[target])
        ours, theirs = measure(PCANetworkRegressor(random_state=0), X, y), measure(peer, X, y)
        row(name, *ours, *theirs, ours[0] / theirs[0], theirs[1] / ours[1])
