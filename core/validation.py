"""Outer cross-validation, as a plan around any method's plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from riskmill.core.encoding import Training
from riskmill.core.features import Features
from riskmill.core.folds import assign_folds
from riskmill.core.methods import Fit, Method, Scores
from riskmill.core.plans import Plan, Round, seeded, side_by_side, within
from riskmill.core.ridge import Ridge

# A place in the job's seed tree that no method uses.
_FOLD = 1_000_001
RIDGE_ROWS = 100_000


@dataclass(frozen=True)
class HeldOut:
    """What models said of rows that they had not seen.

    Each answer has `prediction`; for grades also `grade`, from 0, and `strangeness` (rows, grades): how
    badly each grade would suit it.
    """

    folds: np.ndarray
    answers: dict[str, np.ndarray]
    by_size: dict[int, dict[str, np.ndarray]]
    baselines: dict[str, np.ndarray]


def cross_validate(
    method: Method[Any], training: Training, settings: BaseModel, seed: int
) -> Plan[tuple[Fit, HeldOut]]:
    """Fit on all rows and, side by side, once without each fold. Every choice is made anew in each."""
    fold_of = assign_folds(training, training.folds, seed)
    folds = range(fold_of.max() + 1)
    parts = [training.take(np.flatnonzero(fold_of != fold)) for fold in folds]
    seeds = seeded(seed, _FOLD).integers(2**32, size=len(parts)).tolist()
    fitting = [method.fit(rows, settings, own) for rows, own in zip([training, *parts], [seed, *seeds], strict=True)]
    fit, *fits = yield from within(side_by_side(fitting), 0, 0.98)
    sizes = [size for size in fit.sizes if all(size in each.sizes for each in fits)]

    def answer(fold: int) -> list[dict[str, np.ndarray]]:
        unseen = training.frame[fold_of == fold]
        X, grades = parts[fold].encoder.encode(unseen), len(training.grades or ())
        predictors = [fits[fold].predictor, *(fits[fold].sizes[size] for size in sizes)]
        answers = [_answer(each.finite_scores(X, unseen.index), grades) for each in predictors]
        return [_baselines(parts[fold], X), *answers]

    units = [partial(answer, fold) for fold in folds]
    if training.frame.size < 100_000:
        (by_fold,) = yield Round([lambda: [unit() for unit in units]], "Validating", 0.98)
    else:
        by_fold = yield Round(units, "Validating", 0.98)
    baselines, answers, *others = (_joined(each, fold_of) for each in zip(*by_fold, strict=True))
    return fit, HeldOut(fold_of, answers, dict(zip(sizes, others, strict=True)), baselines)


def _answer(scores: Scores, grades: int) -> dict[str, np.ndarray]:
    if not grades or scores.grade is None:
        return {"prediction": scores.prediction}
    return {"prediction": scores.prediction, "grade": scores.grade, "strangeness": scores.strangeness(grades)}


def _baselines(part: Training, X: np.ndarray) -> dict[str, np.ndarray]:
    """Answer with the mean, the commonest grade and a ridge regression."""
    known, y = part.sample(RIDGE_ROWS, seeded(0))
    features = Features.learn(part.encoder, known)
    commonest = np.bincount(part.y.astype(int)).argmax() - 1 if part.grades else 0
    return {
        "mean": np.full(len(X), part.y.mean()),
        "majority": np.full(len(X), commonest),
        "ridge": Ridge.fit(features.transform(known), y).predict(features.transform(X)),
    }


def _joined(parts: Sequence[dict[str, np.ndarray]], fold_of: np.ndarray) -> dict[str, np.ndarray]:
    """Put the folds' answers back in the rows' order."""
    back = np.argsort(np.argsort(fold_of, kind="stable"))
    return {name: np.concatenate([part[name] for part in parts])[back] for name in parts[0]}
