"""Outer cross-validation, as a plan around any method's plan."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import Fit, HeldOut, Method, Scores
from riskmill.core.methods.contract import Answers
from riskmill.core.plans import Fork, Plan, Round, seeded, within
from riskmill.core.result.messages import say

# A place in the job's seed tree that no method uses.
_FOLD = 1_000_001

_ByName = dict[str, Answers]


def cross_validate(
    method: Method[Any], training: Training, settings: BaseModel, seed: int, fit_seed: int | None = None
) -> Plan[Fit]:
    """Fit on all rows and, meanwhile, once without each fold. Every choice is made anew in each.

    Each variant of the fit comes back with what the same variant of each fold's fit said of that fold.
    A `fit_seed` changes the fits and not the folds.
    """
    settings = method.settle(training, settings)
    fold_of = assign_folds(training, training.folds, seed)
    seed = seed if fit_seed is None else fit_seed
    seeds = seeded(seed, _FOLD).integers(2**32, size=fold_of.max() + 1).tolist()
    folds = [_validate(method, training, fold_of == fold, settings, own) for fold, own in enumerate(seeds)]
    plans = [method.fit(training, settings, seed), *folds]
    fit, *by_fold = yield Fork(plans, say("Validating"), as_data=range(1, len(plans)))
    baselines = _in_row_order([each["baselines"] for each in by_fold], fold_of)
    scores = _in_row_order([_standing_in(fit, each) for each in by_fold], fold_of)
    variants = [
        replace(variant, held_out=HeldOut(fold_of, Scores.of_arrays(scores[variant.id]), baselines))
        for variant in fit.offered
    ]
    return Fit.among(variants, fit.default.id)


def _validate(
    method: Method[Any], training: Training, held: np.ndarray, settings: BaseModel, seed: int
) -> Plan[dict[str, Any]]:
    """Fit without the `held` rows, and return what the baselines and each variant say of them."""
    seen = training.take(np.flatnonzero(~held))
    fit = yield from within(method.fit(seen, settings, seed), 0, 0.98)

    def answer() -> dict[str, Any]:
        unseen = training.frame[held]
        X = fit.default.training.encoder.encode(unseen)
        scores = {each.id: each.predictor.finite_scores(X, unseen.index).arrays() for each in fit.offered}
        return {"baselines": baselines_for(seen, unseen), "scores": scores, "default": fit.default.id}

    (answers,) = yield Round([answer], say("Validating"), 0.98)
    return answers


def baselines_for(seen: Training, unseen: pd.DataFrame) -> _ByName:
    """Return the baselines' answers for the `unseen` rows."""
    assert seen.target
    return kind_of(seen.target).baselines(seen.with_gaps, seen.with_gaps.encoder.encode(unseen))


def _standing_in(fit: Fit, fold: dict[str, Any]) -> _ByName:
    """Take the scores of the fold's like variants. A fold that had no use for so large a one answers with its last."""
    scores, last = dict(fold["scores"]), list(fold["scores"].values())[-1]
    if fit.chose_by_validation:
        scores[fit.default.id] = scores[fold["default"]]
    return {variant.id: scores.get(variant.id, last) for variant in fit.offered}


def _in_row_order(by_fold: Sequence[_ByName], fold_of: np.ndarray) -> _ByName:
    back = np.argsort(np.argsort(fold_of, kind="stable"))

    def joined(parts: list[Answers]) -> Answers:
        shared = [figure for figure in parts[0] if all(figure in part for part in parts)]
        return {figure: np.concatenate([part[figure] for part in parts])[back] for figure in shared}

    return {name: joined([each[name] for each in by_fold]) for name in by_fold[0]}
