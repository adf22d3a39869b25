"""The settings of an indicator system, and of grading by it."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeFloat, field_validator, model_validator

from riskmill.core.methods.typed import TypedByName, TypedList, as_list, as_pairs
from riskmill.core.result.messages import say
from riskmill.core.tables.cells import CellsSetting, from_file
from riskmill.core.weighting.ahp import Priorities, RandomIndex, Triangle

PAPER_BOUNDARIES = [0.0, 50, 60, 70, 80, 100]
_Numbers = Annotated[list[float], TypedList]


class Grading(BaseModel, extra="forbid", allow_inf_nan=False):
    """How scores become grades. Part of the settings of each method that grades by boundaries and weights."""

    preset: Literal["default", "paper"] = Field("default", description="paper: as published.")
    boundaries: Annotated[dict[str, _Numbers], TypedByName] = Field(
        {},
        description="The ends of the grades, from the safest to the riskiest, for all indicators or for each. "
        "Falling numbers mean that low is risky.",
        json_schema_extra={"x-input": "by-indicator", "x-basic": True, "x-common": "0, 50, 60, 70, 80, 100"},
    )
    weights: Literal["auto", "equal", "entropy", "ahp"] | list[NonNegativeFloat] | dict[str, NonNegativeFloat] = Field(
        "auto",
        description="equal, entropy, ahp, or a number for each indicator. auto: ahp given judgements, else equal.",
        json_schema_extra={"x-input": "by-indicator", "x-basic": True, "x-words": ["auto", "equal", "entropy", "ahp"]},
    )
    judgements: CellsSetting | None = Field(
        None,
        description="AHP: how many times each row outweighs each column. Stack matrices for a hierarchy or a group.",
        json_schema_extra=from_file() | {"x-input": "pairwise", "x-basic": True},
    )
    triangle: Triangle = Field("both", description="Which judgements count, where a pair is not reciprocal.")
    experts: int | None = Field(None, ge=1, le=200, description="How many experts' matrices are stacked, if in doubt.")
    expert_weights: _Numbers | None = Field(None, description="The say of each expert. Equal by default.")
    combine: Literal["judgements", "weights"] = Field("judgements", description="What is averaged over the experts.")
    priorities: Priorities = Field("eigenvector", description="How a matrix gives weights.")
    random_index: RandomIndex = Field("classic", description="Saaty's table of random consistency.")
    rule: Literal["maximum", "confidence"] = Field(
        "maximum", description="The grade with the largest connection degree, or the first to reach the confidence."
    )
    confidence: float = Field(0.6, gt=0, le=1, description="For that rule; a larger one is more cautious.")
    ties: Literal["lower", "higher"] = Field("lower", description="Which grade a tie gets.")
    clip: bool = Field(
        False, description="Count a score beyond the boundaries as the nearer end, instead of refusing it."
    )
    grade_names: Annotated[list[str], TypedList] = Field(
        [], description="The safest first. By default I, II, III and so on."
    )

    @field_validator("boundaries", mode="before")
    @classmethod
    def _common_or_each(cls, value: Any) -> Any:
        """Accept one list for all, lists by name, or lists in the indicators' order."""
        if value is None or isinstance(value, dict) or (isinstance(value, str) and set(value) & set(":：=")):
            return value
        if isinstance(value, str | int | float) or not any(np.ndim(each) for each in value):
            return {"*": value}
        return {f"#{position}": each for position, each in enumerate(value)}

    @field_validator("boundaries")
    @classmethod
    def _in_order(cls, boundaries: dict[str, list[float]]) -> dict[str, list[float]]:
        for name, ends in boundaries.items():
            steps = np.diff(ends)
            one_way = (steps > 0).all() or (steps < 0).all()
            if not (3 <= len(ends) <= 21 and one_way):
                raise ValueError(_out_of_order(name))
        if len(set(map(len, boundaries.values()))) > 1:
            raise ValueError(say("Every indicator needs the same number of boundaries: one more than there are grades"))
        return boundaries

    @field_validator("weights", mode="wrap")
    @classmethod
    def _weights(cls, value: Any, handler: Any) -> Any:
        try:
            if isinstance(value, str) and any(character.isdigit() for character in value):
                value = as_pairs(value) if set(value) & set(":：=") else as_list(value)
            return handler("auto" if value is None else value.tolist() if isinstance(value, np.ndarray) else value)
        except ValueError:
            raise ValueError(say("Give equal, entropy, ahp, or numbers that are not below 0")) from None

    @model_validator(mode="after")
    def _judgements_are_used(self) -> Self:
        if self.weights != "auto" and (self.weights == "ahp") != (self.judgements is not None):
            raise ValueError(say("AHP weights and 'judgements' go together. Give both or neither"))
        return self


def _out_of_order(name: str) -> str:
    if name == "*":
        return say("The boundaries must be 3 to 21 numbers that all rise or all fall, with none repeated")
    return say(
        "The boundaries of '{name}' must be 3 to 21 numbers that all rise or all fall, with none repeated", name=name
    )
