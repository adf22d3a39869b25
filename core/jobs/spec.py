"""A job's request."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from riskmill.core import methods
from riskmill.core.evaluation.folds import Validation


class JobSpec(BaseModel, extra="forbid"):
    """What to do with a table."""

    method: str = Field(examples=list(methods.REGISTRY))
    target: str | None = Field(None, description="The column to predict. Rows without a value are scored.")
    target_kind: Literal["auto", "number", "grades"] = Field(
        "auto",
        title="Kind of target",
        description="auto: a target with two values, or a few whole numbers, is graded.",
    )
    miss_cost: float | None = Field(
        None,
        gt=0,
        le=1e6,
        title="Price of a miss",
        description="For grades: how many false alarms one miss is worth. By default every grade counts alike.",
    )
    indicators: list[str] | None = Field(None, description="By default, all other indicator columns.")
    directions: str | dict[str, str] = Field(
        "auto",
        description="Where each indicator is riskiest: higher, lower, near 7, away 6.5..8.5, free or auto. "
        "One value applies to all, and the key * to all that are not named.",
    )
    period: str | None = Field(None, description="The column that names a row's year or month.")
    rater: str | None = Field(None, description="The column that names who scored a row.")
    params: dict[str, Any] = Field({}, description="The method's settings.")
    validation: Validation = Validation()
    seed: int = Field(0, ge=0, lt=2**32)
