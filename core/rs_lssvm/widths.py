"""The default plan: find widths in each fold, choose among them by held-out error, and fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from riskmill.core.data.features import Features
from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.numerics import ordinal
from riskmill.core.numerics.magnitudes import deviation, mean
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result import Chart
from riskmill.core.result.messages import say
from riskmill.core.rs_lssvm import fixed_size
from riskmill.core.rs_lssvm.evidence import OWN_STEPS, SHARED_STEPS, Ascent, Scales, tally
from riskmill.core.rs_lssvm.model import Lssvm, expected_grade
from riskmill.core.rs_lssvm.pipeline import error_measure, reduct_of
from riskmill.core.rs_lssvm.reduct import Reduct
from riskmill.core.rs_lssvm.settings import Settings
from riskmill.core.rs_lssvm.warp import Warp

FOLDS, MOST_CLIMBED_ROWS, MOST_ROWS = 3, 600, 20_000
MODELS = {"plain": say("one width"), "widths": say("a width for each"), "reduced": say("reduced, a width for each")}
_SURER = 2
"""Laplace's approximation understates how sure a model of grades may be, so their C is multiplied by this."""


@dataclass(frozen=True)
class Candidate:
    """Scales for some columns, and the squared error that such scales gave on each held-out row."""

    columns: list[int]
    scales: Scales
    losses: np.ndarray


@dataclass(frozen=True)
class Found:
    """What was tried, and which was chosen. Errors are in units of `unit`.

    "plain" has one width, "widths" one for each indicator, and "reduced" one for each in the reduct.
    """

    predictor: Lssvm
    candidates: dict[str, Candidate]
    chosen: str
    unit: float


def landmark_count(training: Training, settings: Settings) -> int:
    """Return the model's size: every row up to 1,000. Past 2,000 rows or 50 features it falls, as far as 500."""
    rows = len(training.y)
    return min(rows, settings.landmarks or int(np.clip(min(2e6 / rows, 5e4 / training.width), 500, 1_000)))


def seconds(training: Training, settings: Settings) -> float:
    """Estimate the CPU time of the search, the fit, and scoring the rows."""
    rows, width = min(len(training.y), MOST_ROWS), training.width
    climbed, centres = min(rows * (FOLDS - 1) / FOLDS, MOST_CLIMBED_ROWS), landmark_count(training, settings)
    steps = SHARED_STEPS + (1 + OWN_STEPS) * (2 if settings.reduce == "auto" else 1)
    step = 2e-4 + climbed**2 * (1e-8 + 3e-11 * climbed + 6e-11 * width) + 1e-8 * climbed * width
    preparing = width * (1e-4 + 1e-7 * rows)
    fitting = rows * centres * (1e-8 + centres * (3e-10 if training.grades else 4e-11))
    scoring = len(training.y) * centres * (5e-9 + 5e-10 * width)
    return preparing + FOLDS * steps * step + fitting + scoring


def draw(y: np.ndarray, grades: int, most: int, rng: np.random.Generator) -> np.ndarray:
    """Draw rows, of each grade equally many while they last. That moves only an ordinal model's intercepts."""
    order = rng.permutation(len(y))
    if grades:
        turns = pd.Series(order).groupby(y[order]).cumcount().to_numpy()
        order = order[np.argsort(turns, kind="stable")]
    return np.sort(order[:most])


class _Rows:
    """The rows that the search and the fit see, with their features warped and a numeric target standardised."""

    def __init__(self, training: Training, seed: int) -> None:
        grades = len(training.grades or ())
        self.seed, self.grades = seed, grades if grades > 1 else 0
        self.training = training.take(draw(training.y, self.grades, MOST_ROWS, seeded(seed, 0)), same_encoding=True)
        X, y = self.training.X, self.training.y
        self.features = Features.learn(training.encoder, X)
        standardised = self.features.transform(X)
        self.warp = Warp.learn(self.features, standardised)
        self.Z = self.warp.transform(standardised)
        self.origin, self.unit = (0.0, 1.0) if self.grades else (float(mean(y)), float(deviation(y)) or 1.0)
        self.y = (y - self.origin) / self.unit
        self.folds = assign_folds(self.training, FOLDS, seed)

    def of_columns(self, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Return the features of some columns, and for each its column's place among them."""
        own = np.flatnonzero(np.isin(self.features.sources, columns))
        return own, np.searchsorted(columns, np.take(self.features.sources, own))

    def offsets(self, wanted: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        """Return what turns the intercepts for the `drawn` targets into those for the `wanted` ones."""
        return np.log(tally(wanted, self.grades) / tally(drawn, self.grades))


def plan(training: Training, settings: Settings, reduct: Reduct, seed: int) -> Plan[Found]:
    """Return the plan of one fit."""
    rows, everything = _Rows(training, seed), list(range(training.frame.shape[1]))
    reduces = settings.reduce != "never" and 0 < len(reduct.kept) < len(everything)
    columns = reduct.kept if reduces and settings.reduce == "always" else everything
    folds = np.unique(rows.folds).tolist()
    units = [partial(_climb, rows, fold, columns, [False, True]) for fold in folds]
    if reduces and settings.reduce == "auto":
        units += [partial(_climb_own_reduct, rows, fold, settings) for fold in folds]
    outputs = yield Round(units, say("Searching the widths"), end=0.8)

    with_shared, with_own = zip(*outputs[: len(folds)], strict=True)
    candidates = {"plain": _averaged(with_shared, columns, rows), "widths": _averaged(with_own, columns, rows)}
    if with_reducts := [own for (own,) in outputs[len(folds) :]]:
        candidates["reduced"] = _averaged(with_reducts, reduct.kept, rows)
    chosen = choose(candidates)
    preview = _chart(candidates, rows.unit, error_measure(training))
    predictor = yield from _fit(training, rows, candidates[chosen], landmark_count(training, settings), preview)
    return Found(predictor, candidates, chosen, rows.unit)


def _chart(candidates: dict[str, Candidate], unit: float, measure: str) -> Chart:
    errors = [unit * np.sqrt(each.losses.mean()) for each in candidates.values()]
    names, label = [MODELS[name] for name in candidates], say("validated {measure}", measure=measure)
    return Chart.bars("models", say("The models that were tried"), label, names, errors)


def choose(candidates: dict[str, Candidate]) -> str:
    """Take a width for each indicator, unless another model's held-out error is lower by two standard errors.

    The prior already draws the widths together, so they seldom cost much, and a close call is mostly noise.
    """

    def handicapped(name: str) -> float:
        excess = candidates[name].losses - candidates["widths"].losses
        return excess.mean() + 2 * excess.std() / np.sqrt(len(excess))

    return min(candidates, key=handicapped)


def _climb(rows: _Rows, fold: int, columns: list[int], stages: list[bool]) -> list[dict[str, np.ndarray]]:
    """Climb without a fold, in stages with or without own widths. Return the move and the losses after each."""
    own, owners = rows.of_columns(columns)
    seen, unseen = np.flatnonzero(rows.folds != fold), np.flatnonzero(rows.folds == fold)
    drawn = seen[draw(rows.y[seen], rows.grades, MOST_CLIMBED_ROWS, seeded(rows.seed, 1, fold))]
    ascent = Ascent(rows.Z[np.ix_(drawn, own)], rows.y[drawn], rows.grades, owners)
    start, results = ascent.scales.logs, []
    for own_widths in stages:
        ascent.climb(own_widths)
        predictions = ascent.values_at(rows.Z[np.ix_(unseen, own)])
        if rows.grades:
            intercepts = ascent.intercepts + rows.offsets(rows.y[seen], rows.y[drawn])
            predictions = expected_grade(ordinal.probabilities(predictions, intercepts))
        move = np.zeros(2 + rows.training.frame.shape[1])
        move[_entries(columns)] = ascent.scales.logs - start
        results.append({"move": move, "losses": (predictions - rows.y[unseen]) ** 2})
    return results


def _entries(columns: list[int]) -> list[int]:
    """Return where the scales of some columns lie among those of all."""
    return [0, 1, *(2 + column for column in columns)]


def _climb_own_reduct(rows: _Rows, fold: int, settings: Settings) -> list[dict[str, np.ndarray]]:
    """The reduct has seen every row, and small tables reduce by chance. So reduce again without the fold."""
    part = rows.training.take(np.flatnonzero(rows.folds != fold), same_encoding=True)
    return _climb(rows, fold, reduct_of(part, settings).kept or list(range(part.frame.shape[1])), [True])


def _averaged(by_fold: Sequence[dict[str, np.ndarray]], columns: list[int], rows: _Rows) -> Candidate:
    """Average the folds' moves, which steadies them, and on a long table lets more rows speak."""
    move = np.mean([each["move"] for each in by_fold], axis=0)
    logs = Scales.usual(len(columns), rows.grades).logs + move[_entries(columns)]
    if rows.grades:
        logs[0] += np.log(_SURER)
    return Candidate(columns, Scales(logs), np.concatenate([each["losses"] for each in by_fold]))


def _fit(training: Training, rows: _Rows, candidate: Candidate, landmarks: int, preview: Chart) -> Plan[Lssvm]:
    own, owners = rows.of_columns(candidate.columns)
    scales, drawn = candidate.scales, draw(rows.y, rows.grades, landmarks, seeded(rows.seed, 2))

    def fit() -> dict[str, Any]:
        places = rows.Z[:, own] * scales.stretches[owners]
        return fixed_size.fit(places, rows.y, rows.grades, scales.C, places[drawn])

    (fitted,) = yield Round([fit], say("Fitting"), 0.8, preview=preview)
    warp = rows.warp.stretched(own, scales.own[owners])
    return Lssvm(
        features=Features(**{name: [values[each] for each in own] for name, values in rows.features}),
        kernel="matern",
        warp=warp,
        centres=(rows.Z[np.ix_(drawn, own)] * warp.stretches).tolist(),
        sig2=scales.sig2,
        coefficients=(fitted["coefficients"] * rows.unit).tolist(),
        bias=fitted["bias"] * rows.unit + rows.origin,
        grades=len(training.grades or ()),
        intercepts=(fitted["intercepts"] + rows.offsets(training.y, rows.y)).tolist() if rows.grades else [],
    )
