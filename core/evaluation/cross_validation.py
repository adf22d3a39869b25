"""Outer cross-validation, as a plan around any method's plan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.features import Features
from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import Fit, HeldOut, Method
from riskmill.core.methods.contract import Answers
from riskmill.core.numerics.ridge import Ridge
from riskmill.core.plans import Plan, Round, seeded, together, within
from riskmill.core.result.messages import say

# A place in the job's seed tree that no method uses.
_FOLD = 1_000_001
RIDGE_ROWS = 100_000
_CELLS_WORTH_A_UNIT = 100_000


def cross_validate(method: Method[Any], training: Training, settings: BaseModel, seed: int) -> Plan[Fit]:
    """Fit on all rows and, meanwhile, once without each fold. Every choice is made anew in each.

    Each variant of the fit comes back with what the same variant of each fold's fit said of that fold.
    """
    settings = method.settle(training, settings)
    fold_of = assign_folds(training, training.folds, seed)
    parts = [training.take(np.flatnonzero(fold_of != fold)) for fold in range(fold_of.max() + 1)]
    seeds = seeded(seed, _FOLD).integers(2**32, size=len(parts)).tolist()
    fitting = [method.fit(rows, settings, own) for rows, own in zip([training, *parts], [seed, *seeds], strict=True)]
    fit, *fits = yield from within(together(fitting), 0, 0.98)

    def answer(fold: int) -> list[Answers]:
        ids = [variant.id for variant in fit.offered]
        return _answers(parts[fold], fits[fold], ids, training.frame[fold_of == fold])

    units = [partial(answer, fold) for fold in range(len(parts))]
    if training.frame.size < _CELLS_WORTH_A_UNIT:
        (by_fold,) = yield Round([lambda: [unit() for unit in units]], say("Validating"), 0.98)
    else:
        by_fold = yield Round(units, say("Validating"), 0.98)
    naive, ridge, *by_variant = (_in_row_order(each, fold_of) for each in zip(*by_fold, strict=True))
    variants = [
        replace(variant, held_out=HeldOut(fold_of, answers, naive, ridge))
        for variant, answers in zip(fit.offered, by_variant, strict=True)
    ]
    return Fit.among(variants, fit.default.id)


def _answers(seen: Training, fit: Fit, ids: list[str], unseen: pd.DataFrame) -> list[Answers]:
    """Return the answers of the two baselines, and then of the variants with these ids."""
    assert seen.target
    kind, X = kind_of(seen.target), seen.encoder.encode(unseen)
    predictors = {variant.id: variant.predictor for variant in fit.offered}
    return [
        kind.naive(seen.y, len(X)),
        kind.from_estimates(_ridge(seen, X)),
        *(kind.answers(predictors[each].finite_scores(X, unseen.index)) for each in ids),
    ]


def _ridge(seen: Training, X: np.ndarray) -> np.ndarray:
    known, y = seen.sample(RIDGE_ROWS, seeded(0))
    features = Features.learn(seen.encoder, known)
    return Ridge.fit(features.transform(known), y).predict(features.transform(X))


def _in_row_order(by_fold: Sequence[Answers], fold_of: np.ndarray) -> Answers:
    back = np.argsort(np.argsort(fold_of, kind="stable"))
    return {name: np.concatenate([answers[name] for answers in by_fold])[back] for name in by_fold[0]}
