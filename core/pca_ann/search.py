"""The plan of a `pca-ann` fit: compare candidates on inner folds, then train the best on all rows."""

from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from riskmill.core.data.encoder import Encoder
from riskmill.core.data.features import Features, log_origin
from riskmill.core.data.parts import require_length, require_width
from riskmill.core.data.targets import Target
from riskmill.core.data.training import Training
from riskmill.core.evaluation.folds import assign_folds
from riskmill.core.methods import Scores, nearest_grade
from riskmill.core.methods.additive import Additive
from riskmill.core.numerics.magnitudes import without_rounding
from riskmill.core.pca_ann import network
from riskmill.core.pca_ann.components import Components
from riskmill.core.pca_ann.settings import Settings
from riskmill.core.plans import Plan, Round, seeded
from riskmill.core.result.messages import say

SEARCH_ROWS, FINAL_ROWS, FOLDS, SEEDS = 3_000, 20_000, 3, 3
PAPER_GOAL, PAPER_EPOCHS = 0.1, 10_000


class Candidate(NamedTuple):
    """A share of the variance, a number of hidden units, and a penalty or None for the evidence's."""

    variance: float
    units: int
    penalty: float | None


class Ensemble(Additive):
    """Networks averaged into one wide layer, with the principal components folded into its weights.

    If `logarithmic`, they give the logarithm of the target's height above `origin`.
    """

    hidden: list[list[float]] = Field(min_length=1)
    biases: list[float]
    output: list[float]
    intercept: float
    logarithmic: bool
    origin: float = 0.0
    grades: int

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.hidden), "row of 'hidden'", biases=self.biases, output=self.output)
        require_width(len(self.features.sources), "feature", hidden=self.hidden)
        return self

    def check_against(self, encoder: Encoder, target: Target) -> None:
        super().check_against(encoder, target)
        target.require_grades(self.grades, "grades")

    def score(self, X: np.ndarray) -> Scores:
        # einsum, unlike BLAS, rounds a row the same wherever it stands in the batch.
        sums = np.einsum("if,uf->iu", np.ascontiguousarray(self.features.transform(X)), self.array("hidden"))
        values = self.risk_from(sums) + (self.origin if self.logarithmic else self.intercept)
        return Scores(values, grade=nearest_grade(values, self.grades) if self.grades else None)

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        span = np.exp(self.intercept) if self.logarithmic else np.abs(self.output).max()
        return without_rounding(super().effects(X, typical), span)

    def terms(self, Z: np.ndarray) -> np.ndarray:
        return Z[:, :, None] * self.array("hidden").T

    def risk_from(self, sums: np.ndarray) -> np.ndarray:
        """Leave out the constant term, which would cost small effects their digits."""
        values = (np.tanh(sums + self.array("biases")) * self.array("output")).sum(axis=1)
        return np.exp(values + self.intercept) if self.logarithmic else values


@dataclass(frozen=True)
class Trained:
    """`tried` has each candidate's inner RMSE, on the scale that was fitted, and OAA (None if undefined)."""

    predictor: Ensemble
    components: Components
    chosen: Candidate
    tried: dict[Candidate, tuple[float, float | None]]
    networks: list[network.Network]


def overall_accuracy(predicted: np.ndarray, actual: np.ndarray) -> float | None:
    """The paper's OAA: 1 less the mean relative error. It is undefined where a target is 0."""
    return float(1 - np.mean(np.abs(predicted / actual - 1))) if actual.all() else None


def candidates(settings: Settings, components: Components) -> list[Candidate]:
    paper, thorough = settings.preset == "paper", settings.effort == "thorough"
    shares = [settings.variance] if settings.variance else [0.85] if paper else [1.0, 0.99, 0.85]
    shares = sorted({components.count(share): share for share in shares}.values())
    first = round(np.sqrt(components.count(shares[0]) + 1)) + 1
    sizes = range(first, first + 10) if paper else [2, 3, 5, 8] if thorough else [3]
    sizes = range(min(settings.hidden), max(settings.hidden) + 1) if settings.hidden else sizes
    penalties = [0.0] if paper else [None, 0.1, 1.0, 10.0] if thorough else [None]
    return [Candidate(*each) for each in product(shares, sizes, penalties)]


def _target_origin(training: Training, settings: Settings) -> float | None:
    """Return the origin of the target's logarithm, or None to fit the target as it is."""
    if settings.log_target is not None:
        return 0.0 if settings.log_target else None
    return None if settings.preset == "paper" or training.grades else log_origin(training.y)


def plan(training: Training, settings: Settings, seed: int) -> Plan[Trained]:
    """Return the plan of one fit. Each candidate is a unit."""
    rows = np.sort(seeded(seed, 0).permutation(len(training.y))[:FINAL_ROWS])
    used, paper = training.take(rows, same_encoding=True), settings.preset == "paper"
    origin = _target_origin(training, settings)
    X = used.X
    features = Features.learn(training.encoder, X, logs=not paper)
    Z, y = features.transform(X), used.y if origin is None else np.log(used.y - origin)
    mean, spread, components = y.mean(), y.std() or 1.0, Components.of(Z)

    def train(scores: np.ndarray, y: np.ndarray, candidate: Candidate, steps: int, *place: int) -> network.Network:
        # An unpenalised network seldom reaches the paper's goal on many rows, so its epochs are bounded by work too.
        steps, goal = (int(np.clip(3e5 / len(y), 50, PAPER_EPOCHS)), PAPER_GOAL) if paper else (steps, 0.0)
        return network.train(
            scores, (y - mean) / spread, candidate.units, candidate.penalty, steps, goal, seeded(seed, *place)
        )

    def validate(candidate: Candidate) -> list[float | None]:
        some = np.sort(seeded(seed, 1).permutation(len(y))[:SEARCH_ROWS])
        folds, predicted = assign_folds(used.take(some), FOLDS, seed), np.empty(len(some))
        for fold in range(folds.max() + 1):
            seen = some[folds != fold]
            own = Components.of(Z[seen])
            scores = (Z[some] - own.means) @ own.projection(candidate.variance)
            fitted = train(scores[folds != fold], y[seen], candidate, 15 if candidate.penalty is None else 40, 2, fold)
            predicted[folds == fold] = mean + spread * network.respond(fitted, scores[folds == fold])
        error = float(np.sqrt(np.mean((predicted - y[some]) ** 2)))
        return [error, overall_accuracy(predicted if origin is None else origin + np.exp(predicted), used.y[some])]

    options = candidates(settings, components)
    outputs = yield Round([partial(validate, each) for each in options], say("Comparing networks"), end=0.7)
    tried = {each: (error, accuracy) for each, (error, accuracy) in zip(options, outputs, strict=True)}
    chosen = min(
        tried, key=lambda each: -(tried[each][1] or 0) if paper and tried[each][1] is not None else tried[each][0]
    )
    projection = components.projection(chosen.variance)
    scores = (Z - components.means) @ projection
    units = [partial(train, scores, y, chosen, 60, 3, number) for number in range(1 if paper else SEEDS)]
    networks = yield Round(units, say("Training"), start=0.7)

    layer = np.hstack([each["hidden"] for each in networks])
    hidden = projection @ layer[:-1]
    predictor = Ensemble(
        features=features,
        hidden=hidden.T.tolist(),
        biases=layer[-1] - components.means @ hidden,
        output=spread * np.concatenate([each["output"][:-1] for each in networks]) / len(networks),
        intercept=mean + spread * np.mean([each["output"][-1] for each in networks]),
        logarithmic=origin is not None,
        origin=origin or 0.0,
        grades=len(training.grades or ()),
    )
    return Trained(predictor, components, chosen, tried, networks)
