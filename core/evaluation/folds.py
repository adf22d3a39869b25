"""Which rows go into which fold."""

import numpy as np
import pandas as pd
from pydantic import BaseModel, Field, field_validator

from riskmill.core.data.training import Training
from riskmill.core.plans import seeded
from riskmill.core.result.messages import say

# A place in the job's seed tree that no method uses.
_SHUFFLE = 1_000_000
_FEW_COLUMNS = 50


class Validation(BaseModel, extra="forbid"):
    """How to measure the error on rows that the model did not see."""

    folds: int = Field(5, ge=0, le=100, description="Number of folds; 0 turns validation off.")
    group: str | None = Field(None, description="Rows that share this column's value stay in one fold.")
    ordered: bool | None = Field(
        None,
        title="In time order",
        description="Folds are then blocks, not shuffled. By default read from the residuals.",
    )
    test: str | None = Field(
        None,
        max_length=1_000,
        description="The id of an uploaded table, with outcomes, on which to measure as well.",
        json_schema_extra={"x-input": "none"},
    )

    @field_validator("folds")
    @classmethod
    def _not_one(cls, folds: int) -> int:
        if folds == 1:
            raise ValueError(say("One fold leaves nothing to train on. Use 2 or more, or 0 for no validation"))
        return folds


def assign_folds(training: Training, folds: int, seed: int) -> np.ndarray:
    """Return each row's fold. Identical rows, and rows of one group, stay together.

    There are fewer folds than asked if there are fewer groups.
    """
    group = _groups(training)
    sizes = np.bincount(group)
    folds = min(folds, len(sizes))
    if training.ordered:
        order = np.argsort(np.bincount(group, np.arange(len(group))) / sizes, kind="stable")
        blocks = (np.cumsum(sizes[order]) - sizes[order] / 2) * folds // len(group)
        return np.unique(blocks, return_inverse=True)[1][np.argsort(order)][group]
    # Dealt out grade by grade and the largest first, so that folds are even and a rare grade is spread over them.
    order = seeded(seed, _SHUFFLE).permutation(len(sizes))
    typical = np.bincount(group, training.y) / sizes
    strata = training.target.strata(typical) if training.target else np.zeros(len(sizes))
    order = order[np.lexsort((-sizes[order], strata[order]))]
    return (np.argsort(order) % folds)[group]


def row_hashes(frame: pd.DataFrame) -> np.ndarray:
    """Return numbers that are equal for identical rows only."""
    # Hashing has a price for each column, and a few columns usually tell all rows apart.
    hashes = pd.util.hash_pandas_object(frame.iloc[:, :_FEW_COLUMNS], index=False)
    if frame.shape[1] > _FEW_COLUMNS and not hashes.is_unique:
        hashes = pd.util.hash_pandas_object(frame, index=False)
    return hashes.to_numpy()


def _groups(training: Training) -> np.ndarray:
    if training.groups is not None and training.groups.min() < training.groups.max():
        return pd.factorize(training.groups)[0]
    twins = pd.factorize(row_hashes(training.frame) ^ (pd.util.hash_array(training.y) >> np.uint64(1)))[0]
    return twins if twins.max() else np.arange(len(twins))
