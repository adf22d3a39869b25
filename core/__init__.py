"""Tables, methods, validation and reports, with no knowledge of the service around them."""

from importlib import import_module
from typing import Any

# Imported on first use: scikit-learn and Numba take over a second to load.
_PUBLIC = {
    "BRBClassifier": "brb.estimators",
    "BRBRegressor": "brb.estimators",
    "CloudGrader": "cloud.estimators",
    "DiscriminantEntropySelector": "early_warning.estimators",
    "FuzzyGrader": "fuzzy.estimators",
    "GreyRanker": "grey.estimators",
    "InputError": "errors",
    "LSSVMRegressor": "rs_lssvm.estimators",
    "LSSVMRegressorCV": "rs_lssvm.estimators",
    "MaxEntropyClustering": "early_warning.estimators",
    "Model": "scoring.model",
    "PCANetworkRegressor": "pca_ann.estimators",
    "ProjectionPursuitRisk": "projection_pursuit.estimators",
    "RiskmillError": "errors",
    "RoughSetReducer": "rs_lssvm.estimators",
    "RuleBase": "brb.rule_base",
    "SPAGrader": "spa.estimators",
    "TOPSISRanker": "topsis.estimators",
    "ahp": "weighting.ahp",
    "read_table": "tables",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
