"""The `topsis` method."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from riskmill.core.assessment import examples
from riskmill.core.assessment.index import ByIndex
from riskmill.core.assessment.method import assessing
from riskmill.core.assessment.settings import IndexSettings
from riskmill.core.data.parts import require_length
from riskmill.core.data.training import Training
from riskmill.core.errors import InputError
from riskmill.core.result.messages import say
from riskmill.core.weighting.system import System
from riskmill.core.weighting.unused import unused_in_system


class Settings(IndexSettings, title="TopsisSettings"):
    """Settings of a TOPSIS job."""

    scaling: Literal["auto", "minmax", "vector"] = Field(
        "auto", description="Of the table's columns, without boundaries. auto: minmax, but vector in the paper."
    )


class Topsis(ByIndex):
    """The index is D(safest) / (D(safest) + D(riskiest)). `lengths` are those of the indicators' scaled ranges."""

    power = 2

    lengths: list[Annotated[float, Field(ge=0, le=10)]]

    @model_validator(mode="after")
    def _one_length_each(self) -> Self:
        require_length(len(self.indicators), say("of the 'indicators'"), lengths=self.lengths)
        return self

    def by_indicator(self) -> list[str]:
        return [*super().by_indicator(), "lengths"]

    @property
    def factors(self) -> np.ndarray:
        return super().factors * self.array("lengths") ** 2

    def terms_of(self, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return risk**2, (1 - risk) ** 2

    def score_of(self, shares: np.ndarray) -> np.ndarray:
        from_safest, from_riskiest = np.sqrt(shares)
        return from_safest / (from_safest + from_riskiest)


def _lengths(training: Training, system: System, settings: Settings) -> dict[str, Any]:
    """A constant column has no length, since the safest and the riskiest row are alike in it."""
    if not system.relative:
        if settings.scaling != "auto":
            fault = say("With boundaries or votes, the grades are the scale. Leave the scaling out.")
            raise InputError(fault, "params.scaling")
        return {"lengths": np.ones(len(system.indicators))}
    ranges = np.array([each.high - each.low for each in training.encoder.indicators])
    if settings.scaling == "vector" or (settings.scaling == "auto" and settings.preset == "paper"):
        values = np.nan_to_num(training.X) / np.where(ranges > 0, ranges, 1)
        return {"lengths": (ranges > 0) / np.where(ranges > 0, np.linalg.norm(values, axis=0), 1)}
    return {"lengths": np.where(ranges > 0, 1.0, 0.0)}


METHOD = assessing(
    Topsis,
    _lengths,
    name="topsis",
    title=say("TOPSIS"),
    task=say("Rank by distance from the worst case"),
    about=say(
        "Ranks rows by how near they are to the riskiest row imaginable, and how far from the safest. Weights may "
        "come from the table (entropy, CRITIC), from experts, or from both."
    ),
    source=say("Hwang and Yoon 1981."),
    settings=Settings,
    unused=unused_in_system,
    example=examples.TUNNELS_UNBOUNDED,
    situations=("indicators",),
)
