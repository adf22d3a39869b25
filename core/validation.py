"""Outer cross-validation, as a plan around any method's plan."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, field_validator

from riskmill.core.encoding import Training
from riskmill.core.methods import Fit, Method
from riskmill.core.plans import Plan, seeded, side_by_side

# Places in the job's seed tree that no method uses.
_SHUFFLE, _FOLD = 1_000_000, 1_000_001


class Validation(BaseModel, extra="forbid"):
    """How to measure the error on rows that the model did not see."""

    folds: int = Field(5, ge=0, le=100, description="Number of folds; 0 turns validation off.")
    group: str | None = Field(None, description="Rows that share this column's value stay in one fold.")
    ordered: bool = Field(False, description="The rows are in time order: folds are blocks, not shuffled.")

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError("One fold leaves nothing to train on. Use 2 or more, or 0 for no validation")
        return folds


@dataclass(frozen=True)
class HeldOut:
    """Root mean squared errors on held-out rows: of the method, of each size of model, and of the mean."""

    folds: int
    rmse: float
    rmse_by_size: dict[int, float]
    baseline_rmse: float


def assign_folds(training: Training, validation: Validation, groups: pd.Series | None, seed: int) -> np.ndarray:
    """Return each row's fold. Without `groups` or an order, identical rows stay together."""
    rows = len(training.y)
    if groups is not None:
        group = pd.factorize(groups, use_na_sentinel=False)[0]
    elif validation.ordered:
        group = np.arange(rows)
    else:
        cells = pd.util.hash_pandas_object(training.frame, index=False).to_numpy()
        group = pd.factorize(cells ^ (pd.util.hash_array(training.y) >> np.uint64(1)))[0]
    sizes = np.bincount(group)
    folds = min(validation.folds, len(sizes))
    if validation.ordered:
        return (np.arange(len(sizes)) * folds // len(sizes))[group]
    # Dealing the shuffled groups out from the largest keeps the folds about equal.
    order = seeded(seed, _SHUFFLE).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    return (np.argsort(order) % folds)[group]


def cross_validate(
    method: Method[Any], training: Training, settings: BaseModel, seed: int, fold_of: np.ndarray
) -> Plan[tuple[Fit, HeldOut]]:
    """Fit on all rows and, side by side, once without each fold. Encoding is learned anew in each."""
    folds = range(fold_of.max() + 1)
    parts = [training.take(np.flatnonzero(fold_of != fold)) for fold in folds]
    seeds = seeded(seed, _FOLD).integers(2**32, size=len(parts)).tolist()
    fit, *fits = yield from side_by_side(
        [method.fit(rows, settings, own) for rows, own in zip([training, *parts], [seed, *seeds], strict=True)]
    )

    chosen, baseline = np.empty((2, len(training.y)))
    by_size = {size: np.empty(len(training.y)) for size in fit.sizes if all(size in f.sizes for f in fits)}
    for fold, part, fitted in zip(folds, parts, fits, strict=True):
        unseen = fold_of == fold
        X = part.encoder.encode(training.frame[unseen])
        chosen[unseen] = fitted.predictor.score(X).prediction
        baseline[unseen] = part.y.mean()
        for size, predicted in by_size.items():
            predicted[unseen] = fitted.sizes[size].score(X).prediction

    def rmse(predicted: np.ndarray) -> float:
        return float(np.sqrt(np.mean((predicted - training.y) ** 2)))

    return fit, HeldOut(len(parts), rmse(chosen), {k: rmse(v) for k, v in by_size.items()}, rmse(baseline))
