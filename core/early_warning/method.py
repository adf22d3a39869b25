"""The `early-warning` method, as the registry sees it."""

from functools import partial
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field
from scipy.spatial.distance import cdist

from riskmill.core.data.features import Features
from riskmill.core.data.targets import Grades
from riskmill.core.data.training import Training
from riskmill.core.data.trends import risk_signs
from riskmill.core.early_warning import annealing, examples, risk_index, selection
from riskmill.core.early_warning.describe import Found, describe
from riskmill.core.early_warning.levels import Levels, places
from riskmill.core.errors import InputError
from riskmill.core.evaluation.folds import row_hashes
from riskmill.core.methods import Example, Fit, Method
from riskmill.core.numerics.curves import Curves
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result.messages import say

MOST_SELECTION_ROWS, MOST_SILHOUETTE_ROWS = 100_000, 1_500
INDEX_LEVELS = 5


class Settings(BaseModel, extra="forbid", title="EarlyWarningSettings"):
    """Settings of an early-warning job."""

    preset: Literal["default", "paper"] = Field("default", description="paper: its row-scaled score and plain cooling.")
    levels: int | None = Field(
        None,
        ge=2,
        le=20,
        description="The number of warning levels. By default the target's grades if it has 3 to 6, or else 5. "
        "Without a target, the clearest of 2 to 6.",
        json_schema_extra={"x-basic": True},
    )
    k: int | None = Field(
        None,
        ge=1,
        title="Indicators to keep",
        description="With a target. By default those with a fifth of the top score, or a score beyond chance.",
    )


def _on_index(training: Training, settings: Settings) -> bool:
    """Whether the rows are clustered on a risk index that is fitted to the target."""
    return training.target is not None and settings.preset != "paper"


def _counts(training: Training, settings: Settings) -> list[int]:
    classes = len(np.unique(training.y)) if training.target else 0
    if _on_index(training, settings) and not settings.levels and not 3 <= classes <= 6:
        return [int(np.clip(len(training.y) // 4, 2, INDEX_LEVELS))]
    if settings.levels or 2 <= classes <= 6:
        return [settings.levels or classes]
    return list(range(2, int(np.clip(len(training.y) // 4, 2, 6)) + 1))


def check(training: Training, settings: Settings) -> None:
    training.require_directions()
    if settings.k and not training.target:
        raise InputError(say("Choosing indicators needs a target. Give one, or leave k out."), "params.k")
    if _on_index(training, settings) and not settings.levels:
        return  # The plan takes no more levels than the index has values.
    if (count := _counts(training, settings)[0]) > len(np.unique(row_hashes(training.frame[:100_000]))):
        raise InputError(
            say("{count} levels need at least as many distinct rows. Ask for fewer.", count=count), "params.levels"
        )


def seconds(training: Training, settings: Settings) -> float:
    rows, columns = training.frame.shape
    selecting = 1e-4 * columns + 2e-7 * min(rows, MOST_SELECTION_ROWS) * columns
    # With a target, only the indicators that are kept are clustered. A long table shows most of them to be noise.
    kept = settings.k or (np.sqrt(training.width) if training.target and rows > columns else training.width)
    if _on_index(training, settings):
        fitted = min(rows, risk_index.MOST_ROWS)
        ramps = kept * (risk_index.piece_count(fitted, int(kept)) + 3)
        indexing = fitted * ramps * (1e-7 + 1e-10 * min(fitted, ramps)) + 5e-8 * rows * kept
        return 2 * selecting + indexing + 0.01 + 1e-5 * min(rows, annealing.SAMPLE_ROWS) + 5e-7 * rows
    dimensions = min(kept, rows)
    swapping = 0.01 + 3e-6 * min(rows, annealing.SAMPLE_ROWS) * dimensions
    finishing = 5e-8 * rows * dimensions
    rotating = 1e-9 * rows**2 * kept if kept > rows else 0
    return selecting + len(_counts(training, settings)) * (swapping + finishing + rotating)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Fit]:
    paper, indicators, X, y = settings.preset == "paper", training.encoder.indicators, training.X, training.y
    some_X, some_y = training.sample(MOST_SELECTION_ROWS, seeded(seed, 0))
    some_X = training.encoder.fill(some_X)
    scores = selection.score_indicators(some_X, some_y, paper) if training.target else None
    kept = None if scores is None else _kept(scores, some_X, some_y, settings)
    features = Features.learn(training.encoder, X, kept)
    curves = (yield from _index(training, features, seed)) if _on_index(training, settings) else None
    Z = places(features.transform(X), curves)
    # A fold, or the chosen indicators, may have fewer distinct rows than the table.
    distinct = _distinct(Z, curves)
    counts = sorted({min(count, distinct) for count in _counts(training, settings)})

    def attempt(count: int) -> dict[str, Any]:
        rng = seeded(seed, 1, count)
        found = annealing.cluster(Z, count, paper, rng)
        if len(counts) == 1:
            return {**found, "silhouette": 0.0}
        return {**found, "silhouette": _silhouette(Z[rng.permutation(len(Z))[:MOST_SILHOUETTE_ROWS]], found["centres"])}

    outputs = yield Round([partial(attempt, count) for count in counts], say("Annealing"), start=0.5 if curves else 0)
    attempts = dict(zip(counts, outputs, strict=True))
    best = max(attempts.values(), key=lambda each: each["silhouette"])
    signs = risk_signs(indicators, some_X, some_y)[features.sources] * [code is None for code in features.categories]
    temperature = annealing.soft_temperature(best["distortion"], *Z.shape)
    unordered = Levels(features=features, centres=best["centres"], temperature=temperature, curves=curves)
    model = _ordered(training, unordered, signs, X, y)
    found = Found(model, signs, scores, best["path"], {count: each["silhouette"] for count, each in attempts.items()})
    target = training.target or Grades(
        name="warning level", grades=[f"level {n + 1}" for n in range(len(model.centres))]
    )
    return Fit(model, target, partial(describe, training, found))


def _kept(scores: np.ndarray, X: np.ndarray, y: np.ndarray, settings: Settings) -> list[int]:
    """Choose the indicators. The index weighs them, so it can also use a weak one that is not noise."""
    kept = selection.best(scores, settings.k)
    if settings.k is None and settings.preset != "paper":
        kept |= selection.beyond_chance(X, selection.classes_of(y))
        kept &= selection.best(scores, risk_index.MOST_INDICATORS)
    return np.flatnonzero(kept).tolist()


def _index(training: Training, features: Features, seed: int) -> Plan[Curves]:
    def fit() -> dict[str, Any]:
        X, y = training.sample(risk_index.MOST_ROWS, seeded(seed, 2))
        return risk_index.fit(features.transform(X), y, len(training.grades or ())).model_dump()

    (curves,) = yield Round([fit], say("Fitting the risk index"), end=0.5)
    return Curves(**curves)


def _distinct(Z: np.ndarray, curves: Curves | None) -> int:
    """Count the places that rows have. Those of a long table count as distinct, unless they are on an index."""
    if curves:
        return len(np.unique(Z.round(6)))
    return len(np.unique(Z, axis=0)) if len(Z) <= 5_000 else len(Z)


def _silhouette(Z: np.ndarray, centres: np.ndarray) -> float:
    """Return how much nearer the rows are to their own cluster than to the next; 0 if that has no meaning."""
    from sklearn.metrics import silhouette_score

    labels = cdist(Z, centres).argmin(axis=1)
    return float(silhouette_score(Z, labels)) if 2 <= len(np.unique(labels)) < len(Z) else 0.0


def _ordered(training: Training, model: Levels, signs: np.ndarray, X: np.ndarray, y: np.ndarray) -> Levels:
    """Order the clusters by their mean target or, without one, by how far their centres lie towards risk."""
    centres, fields = np.array(model.centres), dict[str, np.ndarray]()
    if training.target:
        level, count = model.score(X).columns["level"] - 1, len(centres)
        sizes = np.maximum(np.bincount(level, minlength=count), 1)
        fields["means"] = y.min() + np.bincount(level, y - y.min(), count) / sizes
        if training.grades:
            tallies = [np.bincount(level, y == grade + 1, count) for grade in range(len(training.grades))]
            fields["shares"] = np.transpose(tallies) / sizes[:, None]
    order = np.argsort(fields["means"] if fields else centres @ signs, kind="stable")
    return Levels(
        **model.model_dump() | {name: each[order].tolist() for name, each in (fields | {"centres": centres}).items()}
    )


METHOD = Method(
    name="early-warning",
    title=say("Entropy early warning"),
    task=say("Set warning levels"),
    about=say(
        "Groups the rows into ordered warning levels by maximum-entropy clustering. With a target it first chooses "
        "the indicators that tell its classes apart, and clusters on a risk index that is fitted to it."
    ),
    source=say(
        "A published early-warning model for construction quality, by discriminant entropy and maximum-entropy "
        "clustering; annealing after Rose 1998."
    ),
    settings=Settings,
    unused=lambda training, settings: () if training.target else ("k",),
    predictor=Levels,
    check=check,
    seconds=seconds,
    plan=plan,
    example=Example("Road works", examples.road_works, examples.JOB),
    needs_target=lambda settings: False,
    situations=("indicators", "outcomes"),
    suits=lambda training: len(np.unique(training.y)) <= 10,
)
