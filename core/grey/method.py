"""The `grey` method."""

import numpy as np
from pydantic import Field

from riskmill.core.assessment import examples
from riskmill.core.assessment.index import ByIndex
from riskmill.core.assessment.method import assessing
from riskmill.core.assessment.settings import IndexSettings
from riskmill.core.result.messages import say
from riskmill.core.weighting.unused import unused_in_system


class Settings(IndexSettings, title="GreySettings"):
    """Settings of a grey relational analysis."""

    rho: float = Field(0.5, gt=0, le=1, title="Resolution", description="ρ: a smaller one stresses extreme scores.")


class Grey(ByIndex):
    """The index is the weighted mean of ρ / (d + ρ), where d is a scaled score's distance from the riskiest.

    That is Deng's coefficient, since the least and the greatest d are 0 and 1.
    """

    rho: float = Field(gt=0, le=1)

    def terms_of(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        coefficient = self.rho / (1 - risk + self.rho)
        return coefficient, np.maximum(1 - coefficient, 0)

    def score_of(self, shares: np.ndarray) -> np.ndarray:
        return shares[0]


METHOD = assessing(
    Grey,
    lambda training, system, settings: {"rho": settings.rho},
    name="grey",
    title=say("Grey relational analysis"),
    task=say("Rank by likeness to the worst case"),
    about=say(
        "Ranks rows by how closely each indicator follows that of the riskiest row imaginable. It gives more say "
        "to extreme scores than an average does."
    ),
    source=say("Deng 1982 and 1989, on grey systems."),
    settings=Settings,
    unused=unused_in_system,
    example=examples.TUNNELS_UNBOUNDED,
    situations=("indicators",),
)
