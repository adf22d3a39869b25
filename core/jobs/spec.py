"""A job's request."""

from typing import Any

from pydantic import BaseModel, Field

from riskmill.core import methods
from riskmill.core.evaluation.folds import Validation


class JobSpec(BaseModel, extra="forbid"):
    """What to do with a table."""

    method: str = Field(examples=list(methods.REGISTRY))
    target: str | None = Field(None, description="The column to predict. Rows without a value are scored.")
    indicators: list[str] | None = Field(None, description="By default, all other indicator columns.")
    directions: str | dict[str, str] = Field(
        "auto",
        description="Where each indicator is riskiest: higher, lower, near 7, away 6.5..8.5, free or auto. "
        "One value applies to all, and the key * to all that are not named.",
    )
    params: dict[str, Any] = Field({}, description="The method's settings.")
    validation: Validation = Validation()
    seed: int = Field(0, ge=0, lt=2**32)
