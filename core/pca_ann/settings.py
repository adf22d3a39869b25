"""The settings of the `pca-ann` method."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from riskmill.core.methods.typed import TypedNumbers


class Settings(BaseModel, extra="forbid", allow_inf_nan=False, title="PcaAnnSettings"):
    """Settings of a PCA and network job."""

    preset: Literal["default", "paper"] = Field(
        "default", description="paper: 85% of the variance, no penalty, and the hidden size with the best OAA."
    )
    effort: Literal["default", "thorough"] = Field(
        "default", description="thorough: also search hidden size and penalty."
    )
    variance: float | None = Field(
        None, gt=0, le=1, description="The share of variance to keep. By default the best of 0.85, 0.99 and 1."
    )
    hidden: Annotated[list[Annotated[int, Field(ge=1, le=40)]] | None, TypedNumbers] = Field(
        None,
        min_length=1,
        max_length=2,
        title="Hidden units",
        description="A count, or a range to search such as 6..16.",
    )
    log_target: bool | None = Field(
        None, description="Fit the target's logarithm. By default if it is skewed, from an origin that suits it."
    )
