"""The settings of the `brb` method."""

import re
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, Field, field_validator

MOST_RULES = 30


class Settings(BaseModel, extra="forbid", allow_inf_nan=False):
    """Settings of a belief rule base job."""

    preset: Literal["default", "paper"] = Field(
        "default", description="paper: one mixed population and repeated runs, as published."
    )
    n_rules: Literal["auto"] | int | tuple[int, int] = Field(
        "auto", title="Rules", description="The rule counts to try: auto, one count, or a range such as 3..8."
    )
    n_grades: int = Field(5, ge=2, le=20, title="Grades", description="Grades spread over a numeric target.")
    utilities: list[float] | None = Field(
        None,
        min_length=2,
        max_length=20,
        description="The value of each grade, rising, such as 0, 2, 4, 6, 8. By default from the target's range.",
    )
    bounds: dict[str, tuple[float, float]] = Field(
        {}, description="Ranges of indicators, such as flow=-10..2; pressure=0..1. By default from the rows."
    )
    population: int = Field(100, ge=4, le=2_000, description="Individuals, over all rule counts.")
    generations: int = Field(1_000, ge=1, le=100_000, description="Generations of one run.")
    runs: int = Field(30, ge=1, le=200, description="Repeated runs of the paper's search.")
    mutation: float = Field(0.8, gt=0, le=2, description="F, the step of differential evolution.")
    crossover: float = Field(0.8, ge=0, le=1, description="CR, the share of genes taken from the mutant.")

    @field_validator("n_rules", mode="before")
    @classmethod
    def _rule_counts(cls, value: Any) -> Any:
        if isinstance(value, str) and value == "auto":
            return value
        parts = re.split(r"\s*(?:\.\.|[-,~])\s*", value) if isinstance(value, str) else np.ravel(value).tolist()
        counts = [int(part) for part in parts if str(part).isdecimal()]
        if not 1 <= len(counts) == len(parts) <= 2 or not 2 <= counts[0] <= counts[-1] <= MOST_RULES:
            raise ValueError(f"Give auto, a count from 2 to {MOST_RULES}, or a rising range such as 3..8")
        return counts[0] if len(counts) == 1 else tuple(counts)

    @field_validator("utilities", mode="before")
    @classmethod
    def _typed_list(cls, value: Any) -> Any:
        return re.split(r"[,，;\s]+", value.strip()) if isinstance(value, str) else value

    @field_validator("utilities")
    @classmethod
    def _rising(cls, utilities: list[float] | None) -> list[float] | None:
        if utilities and (np.diff(utilities) <= 0).any():
            raise ValueError("Utilities must rise from the first grade to the last")
        return utilities

    @field_validator("bounds", mode="before")
    @classmethod
    def _typed_bounds(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value or {}
        pairs = [part.rpartition("=") for part in re.split("[;；]", value) if part.strip()]
        if not all(name and ".." in ends for name, _, ends in pairs):
            raise ValueError("Write each range as name=low..high, with ; between them")
        return {name.strip(): ends.strip().split("..") for name, _, ends in pairs}

    @field_validator("bounds")
    @classmethod
    def _low_before_high(cls, bounds: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
        for name, (low, high) in bounds.items():
            if low >= high:
                raise ValueError(f"The lower bound of '{name}' must be below its upper bound")
        return bounds

    def rule_counts(self, rows: int, indicators: int) -> range:
        """Return the rule counts to search on a table of this shape."""
        if isinstance(self.n_rules, int):
            return range(self.n_rules, self.n_rules + 1)
        if self.n_rules != "auto":
            return range(self.n_rules[0], self.n_rules[1] + 1)
        return range(3, 9)
