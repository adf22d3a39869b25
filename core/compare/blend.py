"""A weighted mean of the best entrants, with weights from their held-out answers (Caruana et al. 2004)."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, SerializeAsAny, ValidationInfo, field_validator

from riskmill.core import methods
from riskmill.core.compare.ridge import NoSettings
from riskmill.core.data.encoder import Encoder
from riskmill.core.data.parts import Part
from riskmill.core.data.targets import Grades, Target
from riskmill.core.data.training import Training
from riskmill.core.methods import Fit, HeldOut, Method, Predictor, Scores, Variant
from riskmill.core.result import Result, Sheet
from riskmill.core.result.messages import joined, say

NAME = "blend"
_VOTES, _FIRST, _NEAR_THE_BEST = 12, 3, 1.15


class Member(Part):
    """An entrant's predictor, which reads the first `width` indicators. With `utilities`, it predicts on those."""

    method: str
    weight: PositiveFloat
    width: PositiveInt
    utilities: list[float] | None = None
    predictor: SerializeAsAny[Predictor]

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_method(cls, value: Any, info: ValidationInfo) -> Predictor:
        return methods.find(info.data.get("method", ""), references=True).parse_predictor(value)

    @classmethod
    def of(cls, name: str, variant: Variant, weight: float) -> Self:
        width = len(variant.training.encoder.indicators)
        return cls(method=name, weight=weight, width=width, utilities=_utilities(variant), predictor=variant.predictor)


class Blend(Predictor):
    members: list[Member] = Field(min_length=1)
    grades: int

    def check_against(self, encoder: Encoder, target: Target) -> None:
        target.require_grades(self.grades, "grades")
        for member in self.members:
            if member.utilities is not None:
                target.require_grades(len(member.utilities), "utilities")
            member.predictor.check_against(Encoder(indicators=encoder.indicators[: member.width]), target)

    def score(self, X: np.ndarray) -> Scores:
        own = [_as_y(each.predictor.score(X[:, : each.width]), each.utilities, self.grades) for each in self.members]
        # Offsets from the first keep the digits of a target that lies far from 0.
        return Scores(own[0] + np.add.reduce([w * (y - own[0]) for w, y in zip(self._weights, own, strict=True)]))

    def effects(self, X: np.ndarray, typical: np.ndarray) -> np.ndarray:
        effects = np.zeros(X.shape)
        for weight, each in zip(self._weights, self.members, strict=True):
            step = np.diff(each.utilities).mean() if each.utilities else 1
            effects[:, : each.width] += (
                weight / step * each.predictor.effects(X[:, : each.width], typical[: each.width])
            )
        return effects

    @property
    def _weights(self) -> np.ndarray:
        weights = np.array([member.weight for member in self.members])
        return weights / weights.sum()


def blend_of(entrants: Mapping[str, Variant], training: Training) -> Fit | None:
    """Blend validated entrants, unless one alone is best. A fold's answers use weights from the other folds."""
    assert training.target
    grades, held_out = len(training.grades or ()), [each.held_out for each in entrants.values() if each.held_out]
    answers = [
        _as_y(own.scores, _utilities(each), grades) for own, each in zip(held_out, entrants.values(), strict=True)
    ]
    errors, folds = np.subtract(answers, training.y) / np.ptp(training.y), held_out[0].folds
    weights = _weights(errors)
    if np.count_nonzero(weights) < 2:
        return None
    unseen = np.empty(len(folds))
    for own in (folds == fold for fold in np.unique(folds)):
        unseen[own] = training.y[own] + np.ptp(training.y) * (_weights(errors[:, ~own]) @ errors[:, own])

    members = [Member.of(*each, weight) for each, weight in zip(entrants.items(), weights, strict=True) if weight]
    blend = Blend(members=sorted(members, key=lambda member: -member.weight), grades=grades)
    validation = HeldOut(folds, Scores(unseen), held_out[0].baselines)
    variant = Variant(
        NAME, NAME, blend, training.target, lambda _: _describe(blend), training.with_gaps, held_out=validation
    )
    return Fit.among([variant], NAME)


def _weights(errors: np.ndarray) -> np.ndarray:
    """Give the best few a vote each, and every further vote to whoever lowers the blend's error most."""
    products = errors @ errors.T
    own = np.sqrt(products.diagonal())
    votes, first = np.zeros(len(errors)), np.argsort(own, kind="stable")[:_FIRST]
    votes[first] = own[first] <= _NEAR_THE_BEST * own.min()
    while votes.sum() < _VOTES:
        votes[(2 * products @ votes + products.diagonal()).argmin()] += 1
    return votes / _VOTES


def _utilities(variant: Variant) -> list[float] | None:
    return variant.target.utilities if isinstance(variant.target, Grades) else None


def _as_y(scores: Scores, utilities: list[float] | None, grades: int) -> np.ndarray:
    if utilities:
        return np.interp(scores.prediction, utilities, np.arange(1, grades + 1))
    return np.clip(scores.prediction, 1, grades) if grades else scores.prediction


def _describe(blend: Blend) -> Result:
    shares = joined(say("{name} {weight:.0%}", name=each.method, weight=each.weight) for each in blend.members)
    sheet = Sheet(
        key="blend",
        title=say("The blend"),
        columns={"method": say("method"), "weight": say("weight")},
        rows=[[each.method, each.weight] for each in blend.members],
    )
    return Result(summary=[say("The blend is {shares}.", shares=shares)], tables=[sheet])


def _never_alone(training: Training, settings: NoSettings, seed: int) -> Any:
    raise NotImplementedError("A blend is made of a comparison's entrants.")


METHOD = Method(
    name=NAME,
    title=say("Blend"),
    task="",
    about=say("A weighted mean of the best methods."),
    source=say("Caruana, Niculescu-Mizil, Crew and Ksikes 2004."),
    settings=NoSettings,
    predictor=Blend,
    seconds=lambda training, settings: 0.0,
    plan=_never_alone,
    suits=lambda training: False,
)
