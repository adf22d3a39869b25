"""Measures of held-out answers, under the names that every method uses."""

import numpy as np

from riskmill.core.result.messages import say

LABELS = {
    "cv_rmse": say("RMSE"),
    "cv_mae": say("MAE"),
    "cv_r2": say("R²"),
    "cv_accuracy": say("accuracy"),
    "cv_too_safe": say("rated too safe"),
}


def rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))


def of_numbers(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    errors = predicted - actual
    return {
        "cv_rmse": rmse(errors),
        "cv_mae": float(np.abs(errors).mean()),
        "cv_r2": 1 - float(np.mean(errors**2) / actual.var()),
    }


def of_grades(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    """Both count from 0 for the safest."""
    return {"cv_accuracy": float(np.mean(predicted == actual)), "cv_too_safe": float(np.mean(predicted < actual))}


def standard_error_of_rmse(errors: np.ndarray, folds: np.ndarray) -> float:
    """Return the standard error of the mean of the folds' RMSEs."""
    by_fold = np.sqrt(np.bincount(folds, errors**2) / np.bincount(folds))
    return float(by_fold.std(ddof=1) / np.sqrt(len(by_fold)))


def advantage(errors: np.ndarray, rival_errors: np.ndarray, clusters: np.ndarray | None) -> float:
    """Return by how many standard errors the squared errors are below a rival's.

    Rows of one of the `clusters` are not independent, so the spread between clusters counts if it is larger.
    """
    gains = rival_errors**2 - errors**2
    standard_error = gains.std() / np.sqrt(len(gains))
    if clusters is not None:
        by_cluster = np.bincount(clusters, gains) / np.bincount(clusters)
        standard_error = max(standard_error, by_cluster.std(ddof=1) / np.sqrt(len(by_cluster)))
    return float(gains.mean() / standard_error) if standard_error > 0 else 0.0
