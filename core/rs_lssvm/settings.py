"""The settings of the `rs-lssvm` method."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from riskmill.core.methods.typed import TypedNumbers
from riskmill.core.rs_lssvm.search import LANDMARKS, LARGEST_C, MOST_EXACT_ROWS
from riskmill.core.weighting.settings import Grading

_GRID_FOLDS = 10


class GridSettings(BaseModel, extra="forbid", allow_inf_nan=False):
    """The coarse grid, and whether a fine one follows."""

    Cs: Annotated[list[Annotated[float, Field(gt=0, le=LARGEST_C)]] | None, TypedNumbers] = Field(
        None, min_length=1, max_length=100, title="Values of C", description="By default 10 from 0.1 to 10,000."
    )
    sig2s: Annotated[list[Annotated[float, Field(gt=0)]] | None, TypedNumbers] = Field(
        None,
        min_length=1,
        max_length=100,
        title="Kernel widths",
        description="By default 10 from 0.03 to 100 times the number of inputs.",
    )
    refine: bool = Field(True, description="Search a fine grid around the best coarse point.")


class Settings(Grading, GridSettings, title="RsLssvmSettings"):
    """Settings of a rough-set and LS-SVM job. Those of set pair analysis apply if no target is given."""

    reduce: Literal["auto", "always", "never"] = Field(
        "auto", description="auto: use the reduct only if validation supports it. The paper always uses it."
    )
    discretise: Literal["equal_width", "mdlp"] = Field(
        "equal_width", description="How numbers are cut for the reduction."
    )
    bins: int = Field(5, ge=2, le=100, description="Bins of equal width.")
    search: Literal["auto", "grid"] = Field(
        "auto",
        description="auto: a width for each indicator, unless a setting of the grid is changed. "
        "grid: the paper's one Gaussian width.",
    )
    cv: int = Field(_GRID_FOLDS, ge=2, le=100, title="Search folds", description="Folds of the grid search.")
    landmarks: int | None = Field(
        None,
        ge=10,
        le=2_000,
        description="The size of the Nystrom model. By default 500 to 1,000. "
        f"The grid uses it above {MOST_EXACT_ROWS:,} rows, by default with {LANDMARKS}.",
    )

    @property
    def on_grid(self) -> bool:
        """Whether the grid was asked for: by name, by the paper's preset, or by a setting that only it has."""
        shaped = bool(self.Cs or self.sig2s) or not self.refine or self.cv != _GRID_FOLDS
        return self.search == "grid" or self.preset == "paper" or shaped
