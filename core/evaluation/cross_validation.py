"""Outer cross-validation, as a plan around any method's plan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.evaluation.kinds import kind_of
from riskmill.core.methods import Fit, HeldOut, Method, Scores
from riskmill.core.methods.contract import Answers
from riskmill.core.plans import Plan, Round, seeded, together, within
from riskmill.core.result.messages import say

# A place in the job's seed tree that no method uses.
_FOLD = 1_000_001
_CELLS_WORTH_A_UNIT = 100_000

_ByName = dict[str, Answers]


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

    def answer(fold: int) -> list[_ByName]:
        unseen = training.frame[fold_of == fold]
        return [baselines_for(parts[fold], unseen), _scores(fit, fits[fold], unseen)]

    units = [partial(answer, fold) for fold in range(len(parts))]
    if training.frame.size < _CELLS_WORTH_A_UNIT:
        (by_fold,) = yield Round([lambda: [unit() for unit in units]], say("Validating"), 0.98)
    else:
        by_fold = yield Round(units, say("Validating"), 0.98)
    baselines, scores = (_in_row_order(each, fold_of) for each in zip(*by_fold, strict=True))
    variants = [
        replace(variant, held_out=HeldOut(fold_of, Scores.of_arrays(scores[variant.id]), baselines))
        for variant in fit.offered
    ]
    return Fit.among(variants, fit.default.id)


def baselines_for(seen: Training, unseen: pd.DataFrame) -> _ByName:
    """Return the baselines' answers for the `unseen` rows."""
    assert seen.target
    return kind_of(seen.target).baselines(seen.with_gaps, seen.with_gaps.encoder.encode(unseen))


def _scores(fit: Fit, of_fold: Fit, unseen: pd.DataFrame) -> _ByName:
    """Score by the fold's like variants. A fold that had no use for so large a one answers with its last."""
    X, variants = of_fold.default.training.encoder.encode(unseen), {variant.id: variant for variant in of_fold.offered}
    if fit.chose_by_validation:
        variants[fit.default.id] = of_fold.default
    stand_ins = {variant.id: variants.get(variant.id, of_fold.offered[-1]) for variant in fit.offered}
    return {name: each.predictor.finite_scores(X, unseen.index).arrays() for name, each in stand_ins.items()}


def _in_row_order(by_fold: Sequence[_ByName], fold_of: np.ndarray) -> _ByName:
    back = np.argsort(np.argsort(fold_of, kind="stable"))

    def joined(parts: list[Answers]) -> Answers:
        shared = [figure for figure in parts[0] if all(figure in part for part in parts)]
        return {figure: np.concatenate([part[figure] for part in parts])[back] for figure in shared}

    return {name: joined([each[name] for each in by_fold]) for name in by_fold[0]}
