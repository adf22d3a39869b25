"""The settings of the `projection-pursuit` method."""

from typing import Literal

from pydantic import BaseModel, Field

from riskmill.core.projection_pursuit.curve import Shape


class Settings(BaseModel, extra="forbid", allow_inf_nan=False, title="ProjectionPursuitSettings"):
    """Settings of a projection pursuit job."""

    preset: Literal["default", "paper"] = Field(
        "default",
        description="paper: the entropy index, no logarithms, and a curve from the lowest row to the highest.",
    )
    index: Literal[
        "auto", "joint", "entropy_density", "entropy", "entropy_share", "std", "std_corr", "friedman_tukey", "equal"
    ] = Field("auto", description="What the weights maximise. auto: joint with a target, else entropy_density.")
    radius: Literal["range", "sd"] = Field("range", description="Of friedman_tukey: a third of the range, or 0.1 sd.")
    log: Literal["auto", "none", "all"] = Field(
        "auto",
        title="Logarithms",
        description="auto: of skewed indicators, in their own spread. all: log(1 + v) of those never negative.",
    )
    shape: Shape = Field("quadratic", description="The S-shaped curve.")
    output: Literal["risk", "grades"] = Field(
        "risk", description="Without a target: a risk from 0 to 1, or a value from 1 to the top grade."
    )
    n_grades: int = Field(5, ge=2, le=20, title="Grades", description="The number of grades, without a target.")

    def chosen_index(self, labelled: bool) -> str:
        if self.index != "auto":
            return self.index
        return "entropy" if self.preset == "paper" else "joint" if labelled else "entropy_density"
