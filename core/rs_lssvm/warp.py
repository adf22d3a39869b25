"""Features moved halfway to their ranks, so that a long tail does not set a kernel's width."""

from typing import Self

import numpy as np
from pydantic import model_validator

from riskmill.core.data.features import Features
from riskmill.core.data.parts import Part, require_length
from riskmill.core.numerics.curves import Curve, along, knots_at
from riskmill.core.result.messages import say

_SHARES = np.linspace(0, 1, 21)


class Warp(Part):
    """Feature j becomes `stretches[j]` times the sum of `slopes[j]` times its value, and its curve."""

    slopes: list[float]
    curves: list[Curve]
    stretches: list[float]

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_length(len(self.slopes), say("of the 'slopes'"), curves=self.curves, stretches=self.stretches)
        return self

    @classmethod
    def learn(cls, features: Features, Z: np.ndarray) -> Self:
        """Learn from standardised rows. Two categories, however rare, end up as far apart as two random readings."""
        slopes, curves, level = [], [], Curve(knots=[0], heights=[0])
        for ordered, category in zip(np.sort(Z, axis=0).T, features.categories, strict=True):
            if (span := np.ptp(ordered)) < 1:  # It is constant but for rounding.
                slopes.append(0.0)
                curves.append(level)
            elif np.count_nonzero(np.diff(ordered)) > 1:
                knots = knots_at(ordered, _SHARES)
                ranks = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * len(ordered))
                slopes.append(0.5)
                curves.append(Curve(knots=knots.tolist(), heights=((ranks - 0.5) * np.sqrt(12) / 2).tolist()))
            else:
                step = np.sqrt(2) if category is None else 1  # Unordered categories differ in two features.
                slopes.append(step / span)
                curves.append(level)
        return cls(slopes=slopes, curves=curves, stretches=[1] * len(slopes))

    def transform(self, Z: np.ndarray) -> np.ndarray:
        return (along(self.curves, Z) + Z * self.slopes) * self.stretches
