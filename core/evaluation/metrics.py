"""Measures of answers against outcomes. A result prefixes their names with cv_ or test_."""

import numpy as np

from riskmill.core.evaluation.discrimination import Roc
from riskmill.core.result.messages import say

LABELS = {
    "recall": say("riskiest caught"),
    "false_alarms": say("false alarms"),
    "auc": say("AUC"),
    "ks": say("KS"),
    "brier": say("Brier score"),
    "balanced_accuracy": say("balanced accuracy"),
    "accuracy": say("accuracy"),
    "too_safe": say("rated too safe"),
    "rmse": say("RMSE"),
    "mae": say("MAE"),
    "r2": say("R²"),
    "coverage": say("within the interval"),
}
"""The figures that tables show, in their order."""


def prefixed(prefix: str, figures: dict[str, float]) -> dict[str, float]:
    return {prefix + name: value for name, value in figures.items()}


def of_numbers(predicted: np.ndarray, actual: np.ndarray) -> dict[str, float]:
    errors = predicted - actual
    figures = {"rmse": float(np.sqrt(np.mean(errors**2))), "mae": float(np.abs(errors).mean())}
    if np.ptp(actual):
        figures["r2"] = 1 - float(np.mean(errors**2) / actual.var())
    return figures


def confusion(decided: np.ndarray, actual: np.ndarray, grades: int) -> np.ndarray:
    """Count the rows by (actual, decided) grade. Both count from 0 for the safest."""
    return np.bincount(actual * grades + decided, minlength=grades**2).reshape(grades, grades)


def of_decisions(counts: np.ndarray) -> dict[str, float]:
    """Measure a confusion matrix. Recall and false alarms are those of the riskiest grade."""
    rows, total = counts.sum(axis=1), counts.sum()
    figures = {
        "accuracy": counts.trace() / total,
        "too_safe": np.tril(counts, -1).sum() / total,
        "balanced_accuracy": np.mean(counts.diagonal()[rows > 0] / rows[rows > 0]),
    }
    if rows[-1]:
        figures["recall"] = counts[-1, -1] / rows[-1]
    if rows[-1] < total:
        figures["false_alarms"] = counts[:-1, -1].sum() / (total - rows[-1])
    return {name: float(value) for name, value in figures.items()}


def brier_losses(probabilities: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Return each row's squared error over the grades. Of two grades, only the riskier counts, as is usual."""
    errors = probabilities - np.eye(probabilities.shape[1])[actual]
    return errors[:, 1] ** 2 if errors.shape[1] == 2 else (errors**2).sum(axis=1)


def roc_of(probabilities: np.ndarray, actual: np.ndarray) -> Roc | None:
    """Return the curve of the riskiest grade, if some rows have it and some do not."""
    is_event = actual == probabilities.shape[1] - 1
    return Roc.of(probabilities[:, -1], is_event) if 0 < is_event.sum() < len(actual) else None


def standard_error(by_fold: np.ndarray) -> float:
    return float(by_fold.std(ddof=1) / np.sqrt(len(by_fold)))


def fold_means(losses: np.ndarray, folds: np.ndarray) -> np.ndarray:
    return np.bincount(folds, losses) / np.bincount(folds)


def advantage(losses: np.ndarray, rival_losses: np.ndarray, clusters: np.ndarray | None) -> float:
    """Return by how many standard errors the losses are below a rival's.

    Rows of one of the `clusters` are not independent, so the spread between clusters counts if it is larger.
    """
    gains = rival_losses - losses
    error = gains.std() / np.sqrt(len(gains))
    if clusters is not None:
        error = max(error, standard_error(fold_means(gains, clusters)))
    return float(gains.mean() / error) if error > 0 else 0.0
